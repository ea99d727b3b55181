#include "lab/program/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <fstream>
#include <sstream>
#include <utility>

namespace lanewise::lab {
namespace {

using ticks = std::chrono::steady_clock;

volatile std::sig_atomic_t signalled = 0;

class pipe_ends {
 public:
  pipe_ends() {
    if (pipe2(ends_.data(), O_CLOEXEC) != 0) throw cannot_judge("cannot create a pipe");
  }
  ~pipe_ends() {
    close(ends_[0]);
    close_writer();
  }
  pipe_ends(const pipe_ends&) = delete;
  pipe_ends& operator=(const pipe_ends&) = delete;

  [[nodiscard]] int reader() const { return ends_[0]; }
  [[nodiscard]] int writer() const { return ends_[1]; }
  void close_writer() {
    if (ends_[1] >= 0) close(std::exchange(ends_[1], -1));
  }

 private:
  std::array<int, 2> ends_{};
};

// While it lives, orphans become our children and signals only set a flag. At its end, every child
// dies.
class guardian {
 public:
  guardian() {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    for (auto& [signal, before] : handlers_)
      before = std::signal(signal, [](int) { signalled = 1; });
  }
  ~guardian() {
    for (pid_t child = 0; std::ifstream(children_) >> child;) {
      kill(child, SIGKILL);
      waitpid(child, nullptr, 0);
    }
    for (const auto& [signal, before] : handlers_) std::signal(signal, before);
  }
  guardian(const guardian&) = delete;
  guardian& operator=(const guardian&) = delete;

 private:
  std::string children_ = fmt::format("/proc/self/task/{}/children", gettid());
  std::map<int, void (*)(int)> handlers_{{SIGINT, nullptr}, {SIGTERM, nullptr}, {SIGHUP, nullptr}};
};

[[noreturn]] void become(const command& what, int lines, int failures) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const auto& [name, value] : what.environment) setenv(name.c_str(), value.c_str(), 1);
  if (what.channel_variable.empty()) {
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(lines, STDOUT_FILENO);
    dup2(lines, STDERR_FILENO);
  } else {
    setenv(what.channel_variable.c_str(), std::to_string(dup(lines)).c_str(), 1);
  }
  std::vector<char*> arguments;
  for (const std::string& one : what.arguments) arguments.push_back(const_cast<char*>(one.c_str()));
  arguments.push_back(nullptr);
  if (what.folder.empty() || chdir(what.folder.c_str()) == 0)
    execvp(arguments[0], arguments.data());
  const int reason = errno;
  _exit(write(failures, &reason, sizeof(reason)) < 0 ? 126 : 127);
}

pid_t start(const command& what, pipe_ends& lines) {
  pipe_ends failures;
  const pid_t child = fork();
  if (child == 0) become(what, lines.writer(), failures.writer());
  int reason = errno;
  lines.close_writer();
  failures.close_writer();
  if (child < 0 || read(failures.reader(), &reason, sizeof(reason)) > 0) {
    throw cannot_judge(fmt::format("cannot run {}: {}", what.arguments[0], std::strerror(reason)));
  }
  return child;
}

// Returns whether anything came.
bool pass_lines(int from, int wait_ms, std::string& partial,
                const std::function<void(std::string_view)>& on_line) {
  pollfd waiting{from, POLLIN, 0};
  std::array<char, 1 << 16> bytes;
  const ssize_t count =
      poll(&waiting, 1, wait_ms) > 0 ? read(from, bytes.data(), bytes.size()) : -1;
  if (count == 0 && wait_ms > 0) usleep(1000);  // it has closed the pipe, and is presumably ending
  if (count <= 0) return false;
  partial.append(bytes.data(), static_cast<std::size_t>(count));
  std::size_t done = 0;
  for (std::size_t end = 0; (end = partial.find('\n', done)) != std::string::npos; done = end + 1) {
    on_line(std::string_view(partial).substr(done, end - done));
  }
  partial.erase(0, done);
  return true;
}

}  // namespace

ending run(const command& what, const std::function<void(std::string_view line)>& on_line) {
  const guardian of_children;
  pipe_ends lines;
  const pid_t child = start(what, lines);
  const ticks::time_point started = ticks::now();
  ticks::time_point last_heard = started;
  std::string partial;
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0 && signalled == 0) {
    if (pass_lines(lines.reader(), 100, partial, on_line)) last_heard = ticks::now();
    if (ticks::now() - started > what.time_limit) return {ending::how::out_of_time, 0};
    if (ticks::now() - last_heard > what.silence_limit) return {ending::how::silent_too_long, 0};
  }
  if (signalled != 0) throw interrupted();
  while (pass_lines(lines.reader(), 0, partial, on_line)) {
  }
  return WIFEXITED(status) ? ending{ending::how::exited, WEXITSTATUS(status)}
                           : ending{ending::how::signalled, WTERMSIG(status)};
}

std::vector<std::filesystem::path> all_on_path(const std::string& name) {
  const char* path = std::getenv("PATH");
  std::istringstream folders(path != nullptr ? path : "");
  std::vector<std::filesystem::path> found;
  for (std::string folder; std::getline(folders, folder, ':');) {
    const std::filesystem::path candidate = std::filesystem::path(folder) / name;
    if (access(candidate.c_str(), X_OK) == 0) found.push_back(absolute(candidate));
  }
  return found;
}

}  // namespace lanewise::lab

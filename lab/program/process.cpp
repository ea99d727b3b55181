#include "lab/program/process.hpp"

#include "lab/program/process_tree.hpp"
#include "sim/events/channel.hpp"
#include "sim/runtime/settings.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <sstream>
#include <thread>
#include <utility>

namespace lanewise::lab {
namespace {

using namespace std::chrono_literals;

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

bool is_readable(int descriptor, int wait_ms) {
  pollfd waiting{descriptor, POLLIN, 0};
  return poll(&waiting, 1, wait_ms) > 0;
}

// Returns whether anything came.
bool pass_lines(int from, std::string& partial,
                const std::function<void(std::string_view)>& on_line) {
  std::array<char, 1 << 16> bytes;
  const ssize_t count = is_readable(from, 0) ? read(from, bytes.data(), bytes.size()) : 0;
  if (count <= 0) return false;
  partial.append(bytes.data(), static_cast<std::size_t>(count));
  std::size_t done = 0;
  for (std::size_t end = 0; (end = partial.find('\n', done)) != std::string::npos; done = end + 1) {
    on_line(std::string_view(partial).substr(done, end - done));
  }
  partial.erase(0, done);
  return true;
}

// Waits and listens in turn, until the tree ends, reaches a limit, or we are interrupted. `listen`
// returns whether it heard anything. Only the waits count against the limits.
ending supervise(process_tree& tree, const command& what, const std::function<void()>& wait,
                 const std::function<bool()>& listen) {
  using ticks = std::chrono::steady_clock;
  constexpr ticks::duration longest_wait = 1s;  // any more, and we were suspended, as by Ctrl-Z
  ticks::duration total{};
  ticks::duration silence{};
  std::optional<ending> at_limit;
  while (!at_limit && !was_interrupted() && tree.is_running()) {
    const ticks::time_point before = ticks::now();
    wait();
    const ticks::duration waited = std::min(ticks::now() - before, longest_wait);
    total += waited;
    silence = listen() ? 0s : silence + waited;
    if (silence > what.silence_limit) at_limit = {ending::how::silent_too_long, 0};
    if (total > what.time_limit) at_limit = {ending::how::out_of_time, 0};
  }
  tree.kill_all();
  if (what.time_used) *what.time_used += total;
  return at_limit ? *at_limit : tree.how_it_ended();
}

}  // namespace

ending run(const command& what, const std::function<void(std::string_view line)>& on_line) {
  const interruption_guard guard;
  pipe_ends lines;
  process_tree tree(what, lines.writer());
  lines.close_writer();
  std::string partial;
  const auto listen = [&] { return pass_lines(lines.reader(), partial, on_line); };
  const ending end = supervise(tree, what, [&] { is_readable(lines.reader(), 100); }, listen);
  if (was_interrupted()) throw interrupted();
  while (listen()) {
  }
  return end;
}

ending run_program(const command& what, const program_listener& listener) {
  const interruption_guard guard;
  sim::event_receiver events;
  command with_channel = what;
  with_channel.environment[sim::setting::channel] = events.path();
  process_tree tree(with_channel, std::nullopt);

  const auto pass_on = [&](int sender, const sim::event::any& event) {
    listener.on_event(sender, event);
    const auto* wanted = std::get_if<sim::event::resources_wanted>(&event);
    if (wanted == nullptr || !tree.is_running()) return;
    events.answer(listener.find_resources ? listener.find_resources(wanted->architecture)
                                          : sim::event::resources());
  };
  const auto listen = [&] {
    if (events.overflowed()) tree.kill_all();
    const bool heard = events.receive(pass_on, false);
    if (listener.on_tick) listener.on_tick();
    return heard;
  };
  const ending end = supervise(tree, what, [] { std::this_thread::sleep_for(5ms); }, listen);
  events.receive(pass_on, true);
  if (was_interrupted()) throw interrupted();
  if (events.overflowed())
    throw cannot_judge("the program was stopped, since it had more to report than can be kept");
  return end;
}

std::string address_space_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return "";
  return fmt::format("`ulimit -v` allows only {} MiB of address space", limit.rlim_cur >> 20);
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

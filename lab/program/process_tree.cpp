#include "lab/program/process_tree.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <fstream>

namespace lanewise::lab {

// In memory that the keeper shares with us.
struct process_tree::outcome {
  int start_error = 0;
  int status = SIGKILL;  // as from waitpid; it stays so if the keeper itself is killed
};

namespace {

constexpr int kill_request = SIGUSR1;

std::shared_ptr<process_tree::outcome> new_shared_outcome() {
  constexpr std::size_t bytes = sizeof(process_tree::outcome);
  void* page = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) throw std::bad_alloc();
  return {new (page) process_tree::outcome, [](void* mapped) { munmap(mapped, bytes); }};
}

void redirect(const char* input, int output) {
  dup2(open(input, O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
}

// Returns only if it fails.
void become(const command& what, std::optional<int> output) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const auto& [name, value] : what.environment) setenv(name.c_str(), value.c_str(), 1);
  if (output) {
    redirect("/dev/null", *output);
  } else if (!what.output_file.empty()) {
    const int file =
        open(what.output_file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (file < 0) return;
    std::error_code closed;
    redirect(std::filesystem::is_regular_file("/dev/stdin", closed) ? "/dev/stdin" : "/dev/null",
             file);
  }
  std::vector<char*> arguments;
  for (const std::string& one : what.arguments) arguments.push_back(const_cast<char*>(one.c_str()));
  arguments.push_back(nullptr);
  if (what.folder.empty() || chdir(what.folder.c_str()) == 0)
    execvp(arguments[0], arguments.data());
}

bool is_crash(int status) {
  constexpr std::array signals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
  return WIFSIGNALED(status) && std::ranges::count(signals, WTERMSIG(status)) != 0;
}

// Returns when there is nothing more to wait for, or at a request to kill. Only we can see an
// orphan crash, so that counts as the program's own ending.
void wait_for_children(pid_t program, bool waits_for_orphans, int& program_status) {
  sigset_t awaited;
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGCHLD);
  sigaddset(&awaited, kill_request);
  while (sigwaitinfo(&awaited, nullptr) != kill_request) {
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) != 0;) {
      if (ended < 0) return;
      if (ended != program && !is_crash(status)) continue;
      program_status = status;
      if (!waits_for_orphans || WIFSIGNALED(status)) return;
    }
  }
}

// Each death hands us the next generation.
void kill_children() {
  const std::string list = fmt::format("/proc/self/task/{}/children", getpid());
  for (bool any = true; any;) {
    std::vector<pid_t> children;
    std::ifstream listed(list);
    for (pid_t child = 0; listed >> child;) {
      if (kill(child, SIGKILL) == 0) children.push_back(child);
    }
    for (const pid_t child : children) waitpid(child, nullptr, 0);
    any = !children.empty();
  }
}

// It starts with every signal blocked. `usual_mask` is for the program.
[[noreturn]] void keep(const command& what, std::optional<int> output, pid_t parent,
                       const sigset_t& usual_mask, process_tree::outcome& outcome) noexcept {
  prctl(PR_SET_NAME, "keeper");
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_PDEATHSIG, kill_request);
  if (getppid() != parent) _exit(0);
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t program = fork();
  if (program == 0) {
    sigprocmask(SIG_SETMASK, &usual_mask, nullptr);
    become(what, output);
  }
  if (program <= 0) {
    outcome.start_error = errno;
    _exit(0);
  }
  // The program stays in the terminal's group. We leave it, to survive a kill of the whole group.
  setpgid(0, 0);
  wait_for_children(program, !output, outcome.status);
  kill_children();
  _exit(0);
}

}  // namespace

process_tree::process_tree(const command& what, std::optional<int> output)
    : name_(what.arguments.front()), outcome_(new_shared_outcome()) {
  sigset_t all;
  sigset_t usual_mask;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &usual_mask);
  const pid_t parent = getpid();
  const pid_t keeper = fork();
  if (keeper == 0) keep(what, output, parent, usual_mask, *outcome_);
  if (keeper < 0) outcome_->start_error = errno;
  if (keeper > 0) keeper_ = keeper;
  pthread_sigmask(SIG_SETMASK, &usual_mask, nullptr);
}

bool process_tree::is_running() {
  if (keeper_ != 0 && waitpid(keeper_, nullptr, WNOHANG) != 0) keeper_ = 0;
  return keeper_ != 0;
}

void process_tree::kill_all() {
  if (!is_running()) return;
  kill(keeper_, kill_request);
  waitpid(keeper_, nullptr, 0);
  keeper_ = 0;
}

ending process_tree::how_it_ended() const {
  if (outcome_->start_error != 0)
    throw cannot_judge(fmt::format("cannot run {}: {}", name_, strerror(outcome_->start_error)));
  const int status = outcome_->status;
  return WIFEXITED(status) ? ending{ending::how::exited, WEXITSTATUS(status)}
                           : ending{ending::how::signalled, WTERMSIG(status)};
}

}  // namespace lanewise::lab

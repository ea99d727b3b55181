#include "tests/host/recorder.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

namespace lanewise::sim {
namespace {

using HostProcess = observed_test;

int exit_code_of(pid_t child) {
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

TEST_F(HostProcess, AChildMayAllocateThoughAnotherThreadWasDoingSo) {
  constexpr std::size_t bytes = 100'000;
  std::atomic<bool> is_over = false;
  std::thread busy([&is_over] {
    host_hooks& found_once = hooks();
    while (!is_over.load(std::memory_order_relaxed)) static_cast<void>(found_once.heap_block_at(0));
  });
  host_hooks& found_before = hooks();
  for (int round = 0; round < 20; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(10);
      _exit(found_before.heap_block_at(address_of(std::malloc(bytes))) ? 0 : 1);
    }
    EXPECT_EQ(exit_code_of(child), 0);
  }
  is_over = true;
  busy.join();
}

// It runs after every static destructor of the program.
void (*last_words)() = nullptr;
[[gnu::destructor]] void say_last_words() {
  if (last_words != nullptr) last_words();
}

TEST_F(HostProcess, HooksGoOnThroughExit) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    static char* watched = page;
    last_words = [] {
      *watched = 1;
      _exit(take_events() == std::vector<std::string>{"write 0+1"} ? 7 : 1);
    };
    std::exit(0);
  }
  EXPECT_EQ(exit_code_of(child), 7);
}

}  // namespace
}  // namespace lanewise::sim

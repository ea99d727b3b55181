#include "lab/report/console.hpp"

#include "lab/engine/machine.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

namespace lanewise::lab {

console::console(output use) : on_terminal_(use == output::own && isatty(STDERR_FILENO) != 0) {}

void console::print(std::string_view text) {
  erase_progress();
  fmt::print("{}", text);
  if (std::fflush(stdout) != 0) throw cannot_judge("cannot write to standard output");
  last_output_ = std::chrono::steady_clock::now();
}

void console::progress(const std::string& activity) {
  using namespace std::chrono_literals;
  const auto now = std::chrono::steady_clock::now();
  if (!last_output_) last_output_ = now;
  if (now - *last_output_ < (on_terminal_ ? 200ms : 5000ms)) return;
  last_output_ = now;
  erase_progress();
  // A line that wraps cannot be erased. Progress that nobody reads is no reason to stop.
  const std::string line =
      on_terminal_ ? fmt::format("{:.79}", activity) : fmt::format("... {}\n", activity);
  std::fputs(line.c_str(), stderr);
  progress_shown_ = on_terminal_;
}

void console::erase_progress() noexcept {
  if (progress_shown_) std::fputs("\r\x1b[K", stderr);
  progress_shown_ = false;
}

}  // namespace lanewise::lab

#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace lanewise::lab {

// Results go to standard output. When they are slow to come, progress goes to standard error: as
// one changing line on a terminal, and otherwise as a line every few seconds.
class console {
 public:
  // Where another program writes to the terminal too, a line of ours cannot be taken back.
  enum class output : bool { own, shared };

  explicit console(output use = output::own);
  ~console() { erase_progress(); }
  console(const console&) = delete;
  console& operator=(const console&) = delete;

  void print(std::string_view text);
  void progress(const std::string& activity);

 private:
  void erase_progress() noexcept;

  bool on_terminal_;
  bool progress_shown_ = false;
  std::optional<std::chrono::steady_clock::time_point> last_output_;  // or the first progress
};

}  // namespace lanewise::lab

// Runs other programs, never through a shell, and leaves none of them running.
#pragma once

#include "lab/engine/machine.hpp"

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace lanewise::lab {

struct command {
  std::vector<std::string> arguments;                   // the first is looked for on the PATH
  std::map<std::string, std::string> environment = {};  // on top of ours
  std::filesystem::path folder = {};
  std::chrono::seconds time_limit = std::chrono::minutes(10);
  std::chrono::seconds silence_limit = std::chrono::hours(24);
  // If set, it keeps our standard streams, and this variable names a descriptor for its lines.
  // Otherwise its lines are its output and its errors.
  std::string channel_variable = {};
};

struct ending {
  enum class how : std::uint8_t { exited, signalled, out_of_time, silent_too_long };

  how way;
  int number;  // the exit code or the signal

  [[nodiscard]] bool succeeded() const { return way == how::exited && number == 0; }
};

struct interrupted : cannot_judge {
  interrupted() : cannot_judge("interrupted") {}
};

// Throws cannot_judge if it cannot be started.
ending run(const command& what, const std::function<void(std::string_view line)>& on_line);

std::vector<std::filesystem::path> all_on_path(const std::string& name);

}  // namespace lanewise::lab

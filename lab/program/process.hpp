// Runs other programs, never through a shell, and leaves none of them running.
#pragma once

#include "lab/program/interruption.hpp"
#include "sim/events/events.hpp"

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace lanewise::lab {

struct command {
  std::vector<std::string> arguments;                   // the first is looked for on the PATH
  std::map<std::string, std::string> environment = {};  // on top of ours
  std::filesystem::path folder = {};
  std::chrono::seconds time_limit = std::chrono::minutes(10);
  std::chrono::seconds silence_limit = std::chrono::hours(24);
  // If there is one, a user's program appends its output and errors to this file. It then reads our
  // input only if that is a file, which every run can read from the start.
  std::filesystem::path output_file = {};
  // If there is one, the time that counted against `time_limit` is added to it.
  std::shared_ptr<std::chrono::duration<double>> time_used = {};
};

struct ending {
  enum class how : std::uint8_t { exited, signalled, out_of_time, silent_too_long };

  how way;
  int number;  // the exit code or the signal

  [[nodiscard]] bool succeeded() const { return way == how::exited && number == 0; }
};

// Runs a tool, whose lines are its output and its errors. Throws cannot_judge if it cannot be
// started, and `interrupted` after Ctrl-C or the like.
ending run(const command& what, const std::function<void(std::string_view line)>& on_line);

// The time that these take does not count against the program's limits.
struct program_listener {
  std::function<void(int process, const sim::event::any&)> on_event;
  // Answers the simulator's `resources_wanted`. If it is not set, the answer is empty.
  std::function<sim::event::resources(unsigned architecture)> find_resources = {};
  std::function<void()> on_tick = {};  // many times a second
};

// Runs a user's program with our standard streams, until all of its descendants have ended too.
// sim::setting::channel tells it where to send events, and each one counts as a sign of life.
// It throws as `run` does, and also if events were lost, but only after passing on all that came.
ending run_program(const command& what, const program_listener& listener);

// As in "`ulimit -v` allows only 512 MiB of address space". Empty if there is no such limit.
std::string address_space_limit();

std::vector<std::filesystem::path> all_on_path(const std::string& name);

}  // namespace lanewise::lab

// What `lanewise check` found.
#pragma once

#include "sim/counts.hpp"

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace lanewise::lab {

struct location {
  std::filesystem::path file;
  std::uint64_t line = 0;
  std::string role = {};
};

struct buffer_facts {
  std::string name;
  std::uint64_t bytes = 0;
  std::optional<location> allocated = {};
  std::optional<location> freed = {};
};

struct check_finding {
  std::string kind;
  std::string message;
  std::vector<location> locations = {};
  std::uint64_t count = 1;
  std::string kernel = {};
  std::optional<std::array<unsigned, 3>> block = {};
  std::optional<std::array<unsigned, 3>> thread = {};
  std::optional<buffer_facts> buffer = {};
};

struct check_note {
  std::string message;
  std::optional<location> at = {};
};

struct line_counts {
  location at;
  sim::counts counted;
};

struct check_report {
  std::vector<check_finding> findings;
  std::vector<check_note> notes;
  std::string why_not_judged;  // empty if the whole run was checked
  std::vector<line_counts> lines;
  bool profiled = false;
  std::size_t kernels_launched = 0;

  [[nodiscard]] std::uint64_t thread_instructions() const {
    std::uint64_t total = 0;
    for (const line_counts& one : lines) total += one.counted.thread_instructions;
    return total;
  }
};

}  // namespace lanewise::lab

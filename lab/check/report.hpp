// What `lanewise check` found.
#pragma once

#include "sim/counts.hpp"
#include "sim/events/kinds.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace lanewise::lab {

struct location {
  std::filesystem::path file;
  std::uint64_t line = 0;
  std::string role = {};

  auto operator<=>(const location&) const = default;
};

struct buffer_facts {
  std::string name;
  std::uint64_t bytes = 0;
  std::optional<location> allocated = {};
  std::optional<location> freed = {};
};

struct check_finding {
  sim::finding_kind kind;
  std::string message;
  std::vector<location> locations = {};
  std::uint64_t count = 1;
  std::string kernel = {};
  std::optional<sim::thread_name> by = {};
  std::optional<buffer_facts> buffer = {};
};

struct check_note {
  std::string message;
  std::optional<location> at = {};

  bool operator==(const check_note&) const = default;
};

struct line_counts {
  location at;
  sim::counts counted;
};

struct check_report {
  std::vector<check_finding> findings = {};
  std::vector<check_note> notes = {};
  std::map<sim::blind_spot, std::set<location>> blind_spots = {};  // those that were met, and where
  std::string why_not_judged = {};  // empty if the whole run was checked
  std::vector<line_counts> lines = {};
  bool profiled = false;
  std::size_t kernels_launched = 0;

  void add_note(check_note note) {
    if (std::ranges::find(notes, note) == notes.end()) notes.push_back(std::move(note));
  }

  void add_blind_spot(sim::blind_spot which, const std::optional<location>& at) {
    std::set<location>& places = blind_spots[which];
    if (at) places.insert({at->file, at->line});
  }

  [[nodiscard]] std::uint64_t thread_instructions() const {
    std::uint64_t total = 0;
    for (const line_counts& one : lines) total += one.counted.thread_instructions;
    return total;
  }
};

}  // namespace lanewise::lab

#pragma once

#include "sim/ptx/names.hpp"

#include <fmt/format.h>

#include <set>
#include <vector>

namespace lanewise::lab {

inline std::vector<std::string> notes_on_idle_kernels(const std::set<std::string>& compiled,
                                                      const std::set<std::string>& launched) {
  constexpr std::size_t most_named = 10;
  std::vector<std::string> notes;
  for (const std::string& name : compiled) {
    const bool is_users =
        !sim::ptx::is_library_kernel(name) && !name.starts_with("lanewise::detail::");
    if (is_users && !launched.contains(name))
      notes.push_back(fmt::format("kernel {} was never launched", name));
  }
  if (const std::size_t idle = notes.size(); idle > most_named) {
    notes.resize(most_named);
    notes.push_back(fmt::format("{} more kernels were never launched", idle - most_named));
  }
  return notes;
}

}  // namespace lanewise::lab

#include "lab/check/parameters.hpp"

#include "lab/program/kernel_source.hpp"
#include "lab/program/source_text.hpp"

#include <fmt/format.h>

#include <charconv>

namespace lanewise::lab {

void kernel_parameters::rename_in(sim::event::any& event, const staged_paths& paths) {
  if (const auto* kernel = std::get_if<sim::event::kernel_first_launched>(&event)) {
    learn(*kernel, paths);
  } else if (auto* slow = std::get_if<sim::event::long_launch>(&event)) {
    rename_in(slow->launch);
  } else if (auto* line = std::get_if<sim::event::line_counts>(&event)) {
    for (sim::event::traffic& one : line->traffic) rename(one.kernel, one.array);
  } else if (auto* found = std::get_if<sim::event::finding>(&event); found && found->launch) {
    rename_in(*found->launch);
    if (found->buffer && found->buffer->item)
      rename(found->launch->kernel, found->buffer->item->array);
  }
}

void kernel_parameters::learn(const sim::event::kernel_first_launched& kernel,
                              const staged_paths& paths) {
  const std::vector<std::string> names =
      parameter_names(contents_of(paths.original(kernel.file)), kernel.line, kernel.name);
  // Events do not tell overloads apart, so only the names that they share are kept.
  std::vector<std::string>& known = names_by_kernel_.try_emplace(kernel.name, names).first->second;
  for (std::size_t i = 0; i < std::min(known.size(), names.size()); ++i) {
    if (known[i] != names[i]) known[i].clear();
  }
}

void kernel_parameters::rename_in(sim::event::launch& launch) const {
  for (sim::event::argument& one : launch.scalars) rename(launch.kernel, one.name);
}

// The name may go on to a member, as in "__cuda_1.rows".
void kernel_parameters::rename(const std::string& kernel, std::string& name) const {
  constexpr std::string_view prefix = "__cuda_";
  if (!name.starts_with(prefix)) return;
  std::size_t index = 0;
  const auto [rest, error] =
      std::from_chars(name.data() + prefix.size(), name.data() + name.size(), index);
  if (error != std::errc()) return;
  const auto known = names_by_kernel_.find(kernel);
  const bool is_named = known != names_by_kernel_.end() && index < known->second.size() &&
                        !known->second[index].empty();
  name = (is_named ? known->second[index] : fmt::format("argument {}", index + 1)) + rest;
}

}  // namespace lanewise::lab

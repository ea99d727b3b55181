#include "lab/compare/named_pairing.hpp"

#include "lab/compare/relations.hpp"
#include "lab/compare/shapes.hpp"
#include "lab/engine/machine.hpp"
#include "lab/program/kernel_source.hpp"

#include <fmt/format.h>

#include <ranges>

namespace lanewise::lab {
namespace {

// A name may leave out its scopes where that is unambiguous.
std::size_t lead_named(const recording& made, std::span<const std::size_t> leads,
                       const std::string& name, const std::string& run_label) {
  std::vector<std::size_t> in_a_scope;
  std::vector<std::string> launched;
  for (const std::size_t lead : leads) {
    const std::string full = kernel_names_in(made.launches[lead].name).front();
    if (full == name) return lead;
    if (full.ends_with("::" + name)) in_a_scope.push_back(lead);
    launched.push_back(made.launches[lead].name);
  }
  if (in_a_scope.size() == 1) return in_a_scope.front();
  throw cannot_judge(
      fmt::format("--kernels names `{}`, but {} launched {}", name, run_label,
                  launched.empty() ? "none" : fmt::format("`{}`", fmt::join(launched, "`, `"))));
}

planned_variant variant_named(const recording& made, std::span<const std::size_t> leads,
                              const std::string& name, const std::string& run_label) {
  const std::string why = "--kernels names them";
  if (name.find('+') == std::string::npos)
    return {invocations_like(made, lead_named(made, leads, name, run_label)), why};
  std::set<std::size_t> kernels;
  for (const auto part : std::views::split(name, '+')) {
    const std::size_t lead = lead_named(made, leads, {part.begin(), part.end()}, run_label);
    kernels.insert(made.launches[lead].kernel);
  }
  return {passes_through(made, kernels), why};
}

}  // namespace

planned_group pair_by_name(const recording& made, std::span<const std::string> names,
                           std::span<const std::string> run_labels) {
  const bool one_run = run_labels.size() == 1;
  const std::vector<std::size_t> all_leads = leads_in(made);
  planned_group group;
  for (std::size_t i = 0; i < std::max(names.size(), run_labels.size()); ++i) {
    const std::size_t run = one_run ? 0 : i;
    std::vector<std::size_t> leads = all_leads;
    std::erase_if(leads, [&](std::size_t lead) { return made.launches[lead].record.run != run; });
    group.variants.push_back(
        variant_named(made, leads, names[names.size() == 1 ? 0 : i], run_labels[run]));
    const std::size_t baseline = group.variants.front().invocations.front().launches.front();
    const std::vector<std::size_t>& steps = group.variants.back().invocations.front().launches;
    if (!one_run || steps.size() > 1 ||
        !same_parameters(made.launches[baseline], made.launches[steps.front()]))
      group.arguments = arguments_from::each_variant;
  }
  return group;
}

}  // namespace lanewise::lab

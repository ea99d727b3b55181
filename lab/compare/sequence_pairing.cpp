#include "lab/compare/sequence_pairing.hpp"

#include "lab/compare/buffer_matching.hpp"
#include "lab/compare/relations.hpp"

namespace lanewise::lab {
namespace {

using kernel_set = std::set<std::size_t>;

// Runs of launches in which each reads what the one before it wrote, and the kernels in no such
// run.
std::vector<kernel_set> chains_in(const recording& made) {
  std::vector<kernel_set> chains;
  const captured_launch* previous = nullptr;
  for (const ordered_launch& next : made.order) {
    const captured_launch* launch = next.launch ? &made.launches[*next.launch] : nullptr;
    if (launch != nullptr && !has_inputs(*launch)) launch = nullptr;
    if (launch != nullptr) {
      if (previous == nullptr || !hands_on(*previous, *launch)) chains.emplace_back();
      chains.back().insert(launch->kernel);
    }
    previous = launch;
  }
  const std::set<kernel_set> distinct(chains.begin(), chains.end());
  chains.clear();
  for (const kernel_set& one : distinct) {
    const auto holds_it = [&](const kernel_set& other) {
      return std::ranges::includes(other, one);
    };
    if (std::ranges::count_if(distinct, holds_it) == 1) chains.push_back(one);
  }
  return chains;
}

enum class agreement : std::uint8_t { none, same_inputs, same_inputs_and_outputs };

agreement agreement_of(const captured_launch& baseline, captured_launch candidate) {
  if (!match_buffers(baseline, candidate).empty()) return agreement::none;
  for (const reach& one : baseline.reaches) {
    if (one.use.needs_contents && !one.use.writes && candidate.reach_by(one.way) == nullptr)
      return agreement::none;
  }
  bool any_result = false;
  bool same_outputs = true;
  for (const reach& own : candidate.reaches) {
    const reach* twin = baseline.reach_by(own.way);
    if (twin == nullptr && (is_result(candidate, own) || !own.use.writes)) return agreement::none;
    if (twin == nullptr || !is_result(candidate, own)) continue;
    any_result |= is_result(baseline, *twin);
    same_outputs &= candidate.buffer_of(own).serial == baseline.buffer_of(*twin).serial &&
                    own.offset == twin->offset;
  }
  if (!any_result || !differing_inputs(baseline, candidate).empty()) return agreement::none;
  return same_outputs ? agreement::same_inputs_and_outputs : agreement::same_inputs;
}

// Such sequences are better compared a kernel at a time.
bool go_step_for_step(const recording& made, const planned_group& group) {
  const std::vector<std::size_t>& first = group.variants.front().invocations.front().launches;
  return std::ranges::all_of(group.variants, [&](const planned_variant& one) {
    return std::ranges::equal(first, one.invocations.front().launches,
                              [&](std::size_t step, std::size_t other) {
                                return same_parameters(made.launches[step], made.launches[other]);
                              });
  });
}

bool is_single(const planned_variant& one) { return one.invocations.front().launches.size() == 1; }

// Each is one kernel in several passes, and their first passes alone would be variants.
bool start_alike(const recording& made, const planned_variant& first,
                 const planned_variant& second) {
  const auto lead = [&](const planned_variant& one) -> const captured_launch& {
    return made.launches[one.invocations.front().launches.front()];
  };
  const auto repeats_one_kernel = [&](const planned_variant& one) {
    return !is_single(one) && std::ranges::all_of(one.invocations.front().launches, [&](auto step) {
      return made.launches[step].kernel == lead(one).kernel;
    });
  };
  return repeats_one_kernel(first) && repeats_one_kernel(second) &&
         likeness_of(lead(first), lead(second)) == likeness::exact;
}

// A lone kernel is a sequence too if it reads its own output, as in the passes of a reduction.
std::vector<invocation> invocations_of(const recording& made, const kernel_set& kernels) {
  std::vector<invocation> passes = passes_through(made, kernels);
  if (kernels.size() > 1) return passes;
  const invocation& first = passes.front();
  const bool has_passes =
      first.launches.size() > 1 && first.not_replayed_because.empty() &&
      hands_on(made.launches[first.launches[0]], made.launches[first.launches[1]]);
  return has_passes ? passes : invocations_like(made, *kernels.begin());
}

// Returns whether it belongs there, even if it was not added.
bool offer(const recording& made, planned_group& group, planned_variant candidate) {
  const agreement seen =
      agreement_of(joined(made.launches, group.variants.front().invocations.front().launches),
                   joined(made.launches, candidate.invocations.front().launches));
  if (seen == agreement::none) return false;
  if (is_single(candidate) && std::ranges::any_of(group.variants, is_single)) return true;
  candidate.why = "they read the same inputs, and write the same buffers";
  if (seen == agreement::same_inputs && start_alike(made, group.variants.front(), candidate)) {
    candidate.why = "their first passes took the same parameters, values and inputs";
  } else if (seen == agreement::same_inputs) {
    candidate.why = "they read the same inputs, and agree";
    candidate.doubt = "they only read the same inputs";
  }
  group.variants.push_back(std::move(candidate));
  return true;
}

}  // namespace

std::vector<planned_group> pair_sequences(const recording& made) {
  std::vector<planned_group> groups;
  for (const kernel_set& kernels : chains_in(made)) {
    const planned_variant candidate{invocations_of(made, kernels)};
    if (!candidate.invocations.front().not_replayed_because.empty()) continue;
    auto group = groups.begin();
    while (group != groups.end() && !offer(made, *group, candidate)) ++group;
    if (group == groups.end()) groups.push_back({{candidate}, arguments_from::each_variant});
  }
  std::erase_if(groups, [&](const planned_group& one) { return go_step_for_step(made, one); });
  return groups;
}

}  // namespace lanewise::lab

#include "lab/compare/pairing.hpp"

#include "lab/compare/kernel_source.hpp"
#include "lab/compare/name_hints.hpp"
#include "lab/compare/relations.hpp"
#include "lab/engine/machine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace lanewise::lab {
namespace {

using launch = captured_launch;
using std::ranges::any_of;

std::string quoted_list(const std::vector<std::string>& names) {
  return fmt::format("`{}`", fmt::join(names, "`, `"));
}

// Empty if a difference between their outputs would be the candidate's fault.
std::string doubt_about(const launch& baseline, const launch& candidate, likeness seen) {
  const kinship names = kinship_of(baseline.name, candidate.name);
  if (write_separate_variables(baseline, candidate)) return "they write different variables";
  if (seen != likeness::other_data) {
    const bool ignores_input = has_inputs(baseline) && !has_inputs(candidate);
    return ignores_input && names == kinship::none ? "it reads nothing" : "";
  }
  if (const auto values = differing_values(baseline, candidate); !values.empty())
    return "it was given another " + quoted_list(values);
  const feeding fed = feeding_of(baseline, candidate);
  if (names >= (fed == feeding::by_another_parameter ? kinship::versions : kinship::related))
    return "";
  return fed == feeding::none ? "it met other data"
                              : fmt::format("it read what {} wrote", baseline.name);
}

class matcher {
 public:
  explicit matcher(std::span<const launch> launches) : launches_(launches) {}

  pairing match(std::span<const std::size_t> chosen) {
    std::vector<kernel_group> firm;
    for (const std::size_t index : chosen) {
      if (!launches_[index].not_replayed_because.empty()) continue;
      if (const std::string why = why_only_helps(index); !why.empty()) {
        made_.set_up.push_back({index, why});
      } else if (!join(firm, index, likeness::exact) &&
                 !join(firm, index, likeness::shared_input)) {
        firm.push_back({{index}});
      }
    }
    std::vector<kernel_group> loose;
    for (const std::size_t index : keep_pairs(firm)) {
      if (!join(made_.groups, index, likeness::other_data) &&
          !join(loose, index, likeness::other_data))
        loose.push_back({{index}});
    }
    made_.alone = keep_pairs(loose);
    for (kernel_group& one : made_.groups) doubt_if_preparing(one);
    return std::move(made_);
  }

 private:
  [[nodiscard]] bool has_namesake(const launch& one, std::span<const launch> among) const {
    return any_of(among, [&](const launch& other) {
      return &other != &one && same_parameters(one, other) &&
             has_inputs(one) == has_inputs(other) &&
             named_as_warm_up(one.name) == named_as_warm_up(other.name) &&
             kinship_of(one.name, other.name) != kinship::none;
    });
  }

  // Empty if it may be a variant. One with no inputs may be, as a kernel that draws a fractal is.
  [[nodiscard]] std::string why_only_helps(std::size_t index) const {
    const launch& one = launches_[index];
    const bool has_twin = has_namesake(one, launches_);
    if (named_as_warm_up(one.name) && !has_twin) return "it is named as a warm-up";
    const auto is_like = [&](const launch& other) { return same_parameters(one, other); };
    if (!has_outputs(one) && !has_twin && !any_of(launches_.first(index), is_like))
      return "it writes nothing";
    if (has_inputs(one) || (has_twin && !named_as_set_up(one.name))) return "";
    for (const launch& next : launches_.subspan(index + 1)) {
      const bool may_be_variant =
          is_like(next) && !has_inputs(next) && (has_twin || !named_as_set_up(one.name));
      if (reads_output_of(one, next) || (touches_output_of(one, next) && !may_be_variant))
        return fmt::format("it only fills what {} uses", next.name);
    }
    return "";
  }

  // Two kernels that make the inputs of a later pair need not agree with each other.
  void doubt_if_preparing(kernel_group& members) const {
    const launch& baseline = launches_[members.front().launch];
    for (member& one : std::span(members).subspan(1)) {
      const launch& candidate = launches_[one.launch];
      if (!one.doubt.empty() || kinship_of(baseline.name, candidate.name) == kinship::versions)
        continue;
      for (const kernel_group& later : made_.groups) {
        const launch& user = launches_[later.front().launch];
        if (later.front().launch > one.launch && reads_output_of(baseline, user) &&
            reads_output_of(candidate, user) && !touches_output_of(baseline, candidate))
          one.doubt = fmt::format("both prepare what {} reads", user.name);
      }
    }
  }

  // Returns the kernels that are in a group of their own.
  std::vector<std::size_t> keep_pairs(std::vector<kernel_group>& groups) {
    std::vector<std::size_t> single;
    for (kernel_group& one : groups) {
      if (one.size() == 1) single.push_back(one.front().launch);
      if (one.size() > 1) made_.groups.push_back(std::move(one));
    }
    return single;
  }

  // Of the groups that it could join, it takes the first whose baseline has the closest name.
  bool join(std::vector<kernel_group>& groups, std::size_t index, likeness least) const {
    const launch& candidate = launches_[index];
    const auto closeness = [&](const kernel_group& one) -> std::optional<kinship> {
      const launch& baseline = launches_[one.front().launch];
      if (one.front().launch >= index || likeness_of(baseline, candidate) > least)
        return std::nullopt;
      return kinship_of(baseline.name, candidate.name);
    };
    const auto found = std::ranges::max_element(groups, {}, closeness);
    if (found == groups.end() || !closeness(*found)) return false;
    const std::string doubt = doubt_about(launches_[found->front().launch], candidate, least);
    std::string why = "they took the same parameters, values and inputs";
    if (least == likeness::other_data) {
      why = fmt::format(
          "they took the same parameters and buffers of the same sizes, and {}, though they met "
          "other data",
          doubt.empty() ? "are named alike" : "agree");
    }
    found->push_back({index, why, doubt});
    return true;
  }

  std::span<const launch> launches_;
  pairing made_;
};

// A name may leave out its scopes where that is unambiguous.
const launch& launch_named(std::span<const launch> launches, const std::string& name) {
  std::vector<const launch*> in_a_scope;
  std::vector<std::string> launched;
  for (const launch& one : launches) {
    const std::string full = kernel_names_in(one.name).front();
    if (full == name) return one;
    if (full.ends_with("::" + name)) in_a_scope.push_back(&one);
    launched.push_back(one.name);
  }
  if (in_a_scope.size() == 1) return *in_a_scope.front();
  throw cannot_judge(fmt::format("--kernels names `{}`, but the program launched {}", name,
                                 launched.empty() ? "none" : quoted_list(launched)));
}

}  // namespace

pairing pair_by_parameters(std::span<const launch> launches) {
  std::vector<std::size_t> all(launches.size());
  std::iota(all.begin(), all.end(), 0);
  return matcher(launches).match(all);
}

pairing pair_again(std::span<const launch> launches, std::span<const std::size_t> released) {
  return matcher(launches).match(released);
}

pairing pair_by_name(std::span<const launch> launches, std::span<const std::string> names) {
  kernel_group chosen;
  for (const std::string& name : names) {
    const launch& found = launch_named(launches, name);
    if (!found.not_replayed_because.empty())
      throw cannot_judge(
          fmt::format("{} cannot be replayed: {}", found.name, found.not_replayed_because));
    chosen.push_back({static_cast<std::size_t>(&found - launches.data()), "--kernels names them"});
    if (const launch& baseline = launches[chosen.front().launch]; !same_parameters(baseline, found))
      throw cannot_judge(fmt::format("{} cannot take the arguments of {}: their parameters differ",
                                     found.name, baseline.name));
  }
  return chosen.size() > 1 ? pairing{{chosen}, {}, {}} : pairing{{}, {}, {chosen.front().launch}};
}

std::string why_it_prepares(std::span<const launch> launches, std::size_t index) {
  const launch& one = launches[index];
  if (any_of(one.reaches,
             [](const reach& own) { return own.use.writes && own.use.needs_contents; }))
    return "";
  for (const launch& next : launches.subspan(index + 1)) {
    if (reads_output_of(one, next)) return fmt::format("{} reads what it wrote", next.name);
  }
  return "";
}

std::string why_alone(std::span<const launch> launches, std::size_t index) {
  const launch& one = launches[index];
  for (const launch& other : launches) {
    if (&other == &one || !other.not_replayed_because.empty() ||
        kinship_of(one.name, other.name) == kinship::none)
      continue;
    if (!same_parameters(one, other)) return fmt::format("{} takes other parameters", other.name);
    if (likeness_of(one, other) == likeness::none)
      return fmt::format("{} took buffers of other sizes or types", other.name);
  }
  return "no other kernel took the same parameters and data";
}

}  // namespace lanewise::lab

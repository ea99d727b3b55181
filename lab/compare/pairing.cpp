#include "lab/compare/pairing.hpp"

#include "lab/compare/name_hints.hpp"
#include "lab/compare/relations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace lanewise::lab {
namespace {

using std::ranges::any_of;

std::string quoted_list(const std::vector<std::string>& names) {
  return fmt::format("`{}`", fmt::join(names, "`, `"));
}

// Empty if a difference between their outputs would be the candidate's fault.
std::string doubt_about(const captured_launch& baseline, const captured_launch& candidate,
                        likeness seen, kinship names) {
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

enum class naming : std::uint8_t { as_given, unrelated, versions };

class matcher {
 public:
  matcher(std::span<const captured_launch> launches, naming names)
      : launches_(launches), names_(names) {}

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
  [[nodiscard]] kinship kin(const captured_launch& first, const captured_launch& second) const {
    if (names_ == naming::as_given) return kinship_of(first.name, second.name);
    return names_ == naming::versions ? kinship::versions : kinship::none;
  }

  [[nodiscard]] bool seems_warm_up(const captured_launch& one) const {
    return names_ == naming::as_given && named_as_warm_up(one.name);
  }

  [[nodiscard]] bool seems_set_up(const captured_launch& one) const {
    return names_ == naming::as_given && named_as_set_up(one.name);
  }

  [[nodiscard]] bool has_namesake(const captured_launch& one,
                                  std::span<const captured_launch> among) const {
    return any_of(among, [&](const captured_launch& other) {
      return &other != &one && same_parameters(one, other) &&
             has_inputs(one) == has_inputs(other) && seems_warm_up(one) == seems_warm_up(other) &&
             kin(one, other) != kinship::none;
    });
  }

  // Empty if it may be a variant. One with no inputs may be, as a kernel that draws a fractal is.
  [[nodiscard]] std::string why_only_helps(std::size_t index) const {
    const captured_launch& one = launches_[index];
    const bool has_twin = has_namesake(one, launches_);
    if (seems_warm_up(one) && !has_twin) return "it is named as a warm-up";
    const auto is_like = [&](const captured_launch& other) { return same_parameters(one, other); };
    if (!has_outputs(one) && !has_twin && !any_of(launches_.first(index), is_like))
      return "it writes nothing";
    if (has_inputs(one) || (has_twin && !seems_set_up(one))) return "";
    for (const captured_launch& next : launches_.subspan(index + 1)) {
      const bool may_be_variant =
          is_like(next) && !has_inputs(next) && (has_twin || !seems_set_up(one));
      if (reads_output_of(one, next) || (touches_output_of(one, next) && !may_be_variant))
        return fmt::format("it only fills what {} uses", next.name);
    }
    return "";
  }

  // Two kernels that make the inputs of a later pair need not agree with each other.
  void doubt_if_preparing(kernel_group& members) const {
    const captured_launch& baseline = launches_[members.front().launch];
    for (member& one : std::span(members).subspan(1)) {
      const captured_launch& candidate = launches_[one.launch];
      if (!one.doubt.empty() || kin(baseline, candidate) == kinship::versions) continue;
      for (const kernel_group& later : made_.groups) {
        const captured_launch& user = launches_[later.front().launch];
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
    const captured_launch& candidate = launches_[index];
    const auto closeness = [&](const kernel_group& one) -> std::optional<kinship> {
      const captured_launch& baseline = launches_[one.front().launch];
      if (one.front().launch >= index || likeness_of(baseline, candidate) > least)
        return std::nullopt;
      return kin(baseline, candidate);
    };
    const auto found = std::ranges::max_element(groups, {}, closeness);
    if (found == groups.end() || !closeness(*found)) return false;
    const captured_launch& baseline = launches_[found->front().launch];
    const std::string doubt = doubt_about(baseline, candidate, least, kin(baseline, candidate));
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

  std::span<const captured_launch> launches_;
  naming names_;
  pairing made_;
};

// Whether a difference from this baseline would make the kernel wrong.
bool is_firm(const pairing& paired, std::size_t baseline, std::size_t kernel) {
  return any_of(paired.groups, [&](const kernel_group& members) {
    const auto found = std::ranges::find(members, kernel, &member::launch);
    return found != members.end() && found->doubt.empty() &&
           std::ranges::count(members, baseline, &member::launch) > 0;
  });
}

// To see what names decided, it pairs the kernels twice more: as if no two names were related, and
// as if all were.
pairing match_and_explain(std::span<const captured_launch> launches,
                          std::span<const std::size_t> chosen) {
  pairing paired = matcher(launches, naming::as_given).match(chosen);
  const pairing as_strangers = matcher(launches, naming::unrelated).match(chosen);
  const pairing as_versions = matcher(launches, naming::versions).match(chosen);
  for (kernel_group& members : paired.groups) {
    const std::size_t baseline = members.front().launch;
    for (member& one : std::span(members).subspan(1)) {
      one.by_name = one.doubt.empty() ? !is_firm(as_strangers, baseline, one.launch)
                                      : is_firm(as_versions, baseline, one.launch);
    }
  }
  for (member& one : paired.set_up) {
    const auto is_set_up = [&](const pairing& other) {
      return std::ranges::count(other.set_up, one.launch, &member::launch) > 0;
    };
    if (!is_set_up(as_strangers) || !is_set_up(as_versions))
      one.why += ". Its name decided this, so use --kernels if it is a variant";
  }
  return paired;
}

}  // namespace

pairing pair_by_parameters(std::span<const captured_launch> launches) {
  std::vector<std::size_t> all(launches.size());
  std::iota(all.begin(), all.end(), 0);
  return match_and_explain(launches, all);
}

pairing pair_again(std::span<const captured_launch> launches,
                   std::span<const std::size_t> released) {
  return match_and_explain(launches, released);
}

std::string why_it_prepares(std::span<const captured_launch> launches, std::size_t index) {
  const captured_launch& one = launches[index];
  if (any_of(one.reaches,
             [](const reach& own) { return own.use.writes && own.use.needs_contents; }))
    return "";
  for (const captured_launch& next : launches.subspan(index + 1)) {
    if (reads_output_of(one, next)) return fmt::format("{} reads what it wrote", next.name);
  }
  return "";
}

std::string why_alone(std::span<const captured_launch> launches, std::size_t index) {
  const captured_launch& one = launches[index];
  for (const captured_launch& other : launches) {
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

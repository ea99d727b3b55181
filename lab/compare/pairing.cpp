#include "lab/compare/pairing.hpp"

#include "lab/compare/kernel_source.hpp"
#include "lab/compare/mapped_file.hpp"
#include "lab/engine/machine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <numeric>

namespace lanewise::lab {
namespace {

using launch = captured_launch;
using std::ranges::any_of;

bool same_parameters(const launch& first, const launch& second) {
  const auto layout = [](const argument& one) {
    return std::tie(one.parameter, one.offset, one.bytes, one.kind);
  };
  const auto bytes = [](const auto& value) { return value.size(); };
  return std::ranges::equal(first.record.parameters, second.record.parameters, {}, bytes, bytes) &&
         std::ranges::equal(first.arguments, second.arguments, {}, layout, layout);
}

// Any two pointers into buffers count as equal.
std::vector<std::string> differing_values(const launch& first, const launch& second) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < first.arguments.size(); ++i) {
    const argument& one = first.arguments[i];
    const argument& other = second.arguments[i];
    if (!(one.buffer && other.buffer) && one.bits != other.bits) names.push_back(one.name);
  }
  return names;
}

bool is_input(const reach& one) { return one.use.needs_contents; }

// Whether the test holds for any memory that both get to in the same way.
template <class Test>
bool any_twins(const launch& first, const launch& second, Test test) {
  return any_of(first.reaches, [&](const reach& one) {
    const reach* twin = second.reach_by(one.way);
    return twin != nullptr && test(one, *twin);
  });
}

// One allocation may hold several arrays, of which a launch shows only where its own begin.
bool same_array(const launch& earlier, const reach& written, const launch& later,
                const reach& met) {
  if (earlier.buffer_of(written).serial != later.buffer_of(met).serial) return false;
  if (met.offset >= written.offset) return met.offset < written.offset + written.bytes;
  return written.offset < met.offset + met.bytes && !any_of(
                                                        earlier.reaches,
                                                        [&](const reach& own) {
                                                          return own.buffer == written.buffer &&
                                                                 own.offset == met.offset;
                                                        });
}

// Whether the test holds for any memory that the earlier writes and the later gets to, in any way.
template <class Test>
bool any_handed_on(const launch& earlier, const launch& later, Test test) {
  return any_of(earlier.reaches, [&](const reach& written) {
    return written.use.writes && any_of(later.reaches, [&](const reach& met) {
             return same_array(earlier, written, later, met) && test(written, met);
           });
  });
}

bool same_contents(const launch& first, const reach& one, const launch& second, const reach& twin) {
  const capture::saved_buffer& own = first.buffer_of(one);
  const capture::saved_buffer& other = second.buffer_of(twin);
  if (one.offset == twin.offset && own.met == other.met) return true;
  if (own.bytes != other.bytes || (one.bytes == own.bytes && twin.bytes == own.bytes)) return false;
  return std::memcmp(mapped_contents(first.folder / own.met).bytes().data() + one.offset,
                     mapped_contents(second.folder / other.met).bytes().data() + twin.offset,
                     std::min(one.bytes, twin.bytes)) == 0;
}

bool met_the_same(const launch& first, const reach& one, const launch& second, const reach& twin) {
  return one.holds_pointers() || same_contents(first, one, second, twin);
}

// The later reads what the earlier wrote, and nobody has put back what was there before.
bool may_feed(const launch& earlier, const launch& later) {
  return any_handed_on(earlier, later, [&](const reach& written, const reach& met) {
    return is_input(met) && written.offset == met.offset &&
           !same_contents(earlier, written, later, met);
  });
}

bool has_inputs(const launch& one) { return any_of(one.reaches, is_input); }

// With no inputs it may still be a variant, as a kernel that draws a fractal is.
bool only_fills(const launch& one, std::span<const launch> later) {
  return !has_inputs(one) && any_of(later, [&](const launch& next) {
    return any_handed_on(one, next, [&](const reach& written, const reach& met) {
      return is_input(met) || one.buffer_of(written).left_uniform || has_inputs(next) ||
             !same_parameters(one, next);
    });
  });
}

bool only_prepares(const launch& one, std::span<const launch> later) {
  return !any_of(one.reaches, [](const reach& own) {
    return own.use.writes && is_input(own);
  }) && any_of(later, [&](const launch& next) {
    return any_handed_on(one, next, [](const reach&, const reach& met) { return is_input(met); });
  });
}

enum class likeness : std::uint8_t {
  exact,         // whatever either reads was the same for both
  shared_input,  // whatever both read was, and there is some
  other_data,    // the buffers had the same sizes and types
  none,
};

likeness likeness_of(const launch& baseline, const launch& candidate) {
  if (!same_parameters(baseline, candidate)) return likeness::none;
  const auto differs_where = [&](auto reads) {
    return any_twins(baseline, candidate, [&](const reach& one, const reach& twin) {
      return reads(is_input(one), is_input(twin)) && !met_the_same(baseline, one, candidate, twin);
    });
  };
  const bool share_an_input = any_twins(
      baseline, candidate,
      [](const reach& one, const reach& twin) { return is_input(one) && is_input(twin); });
  if (differing_values(baseline, candidate).empty()) {
    if (!differs_where(std::logical_or{})) return likeness::exact;
    if (share_an_input && !differs_where(std::logical_and{}) && !may_feed(baseline, candidate))
      return likeness::shared_input;
  }
  const bool shaped_otherwise =
      any_twins(baseline, candidate, [&](const reach& one, const reach& twin) {
        return baseline.buffer_of(one).bytes != candidate.buffer_of(twin).bytes ||
               one.items->bytes != twin.items->bytes;
      });
  return shaped_otherwise ? likeness::none : likeness::other_data;
}

std::string quoted_list(const std::vector<std::string>& names) {
  return fmt::format("`{}`", fmt::join(names, "`, `"));
}

class matcher {
 public:
  explicit matcher(std::span<const launch> launches) : launches_(launches) {}

  pairing match(std::span<const std::size_t> chosen, bool all_in_doubt) {
    std::vector<group> firm;
    for (const std::size_t index : chosen) {
      if (!launches_[index].not_replayed_because.empty()) continue;
      if (only_fills(launches_[index], launches_.subspan(index + 1))) {
        made_.set_up.push_back(index);
      } else if (!join(firm, index, likeness::exact, false) &&
                 !join(firm, index, likeness::shared_input, false)) {
        firm.push_back({{index}});
      }
    }
    std::vector<group> loose;
    const std::vector<std::size_t> left_over = keep_pairs(firm);
    all_in_doubt |= !made_.groups.empty();
    for (const std::size_t index : left_over) {
      if (only_prepares(launches_[index], launches_.subspan(index + 1))) {
        made_.set_up.push_back(index);
      } else if (!join(made_.groups, index, likeness::other_data, true) &&
                 !join(loose, index, likeness::other_data, all_in_doubt)) {
        loose.push_back({{index}});
      }
    }
    made_.alone = keep_pairs(loose);
    return std::move(made_);
  }

 private:
  // Returns the kernels that are in a group of their own.
  std::vector<std::size_t> keep_pairs(std::vector<group>& groups) {
    std::vector<std::size_t> single;
    for (group& one : groups) {
      if (one.size() == 1) single.push_back(one.front().launch);
      if (one.size() > 1) made_.groups.push_back(std::move(one));
    }
    return single;
  }

  bool join(std::vector<group>& groups, std::size_t index, likeness least, bool in_doubt) const {
    const launch& candidate = launches_[index];
    const auto found = std::ranges::find_if(groups, [&](const group& one) {
      return one.front().launch < index &&
             likeness_of(launches_[one.front().launch], candidate) <= least;
    });
    if (found == groups.end()) return false;
    const launch& baseline = launches_[found->front().launch];
    member& added = found->emplace_back(index, "they took the same parameters, values and inputs");
    if (least != likeness::other_data) return true;
    const std::vector<std::string> values = differing_values(baseline, candidate);
    added.why =
        "they took the same parameters and buffers of the same sizes, though not the same data";
    if (in_doubt) added.doubt = "it met other data";
    if (may_feed(baseline, candidate))
      added.doubt = fmt::format("it read what {} wrote", baseline.name);
    if (!values.empty()) added.doubt = "it was given another " + quoted_list(values);
    return true;
  }

  std::span<const launch> launches_;
  pairing made_;
};

}  // namespace

pairing pair_by_parameters(std::span<const launch> launches) {
  std::vector<std::size_t> all(launches.size());
  std::iota(all.begin(), all.end(), 0);
  return matcher(launches).match(all, false);
}

pairing pair_again(std::span<const launch> launches, std::span<const std::size_t> released) {
  return matcher(launches).match(released, true);
}

pairing pair_by_name(std::span<const launch> launches, std::span<const std::string> names) {
  group chosen;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(
        launches, name, [](const launch& one) { return kernel_names_in(one.name).front(); });
    if (found == launches.end()) {
      std::vector<std::string> launched;
      std::ranges::transform(launches, std::back_inserter(launched), &launch::name);
      throw cannot_judge(fmt::format("--kernels names `{}`, but the program launched {}", name,
                                     launched.empty() ? "none" : quoted_list(launched)));
    }
    if (!found->not_replayed_because.empty())
      throw cannot_judge(
          fmt::format("{} cannot be replayed: {}", found->name, found->not_replayed_because));
    chosen.push_back({static_cast<std::size_t>(found - launches.begin()), "--kernels names them"});
    if (const launch& baseline = launches[chosen.front().launch];
        !same_parameters(baseline, *found))
      throw cannot_judge(fmt::format("{} cannot take the arguments of {}: their parameters differ",
                                     found->name, baseline.name));
  }
  return chosen.size() > 1 ? pairing{{chosen}, {}, {}} : pairing{{}, {}, {chosen.front().launch}};
}

std::vector<std::string> differing_inputs(const launch& baseline, const launch& candidate) {
  std::vector<std::string> names;
  any_twins(baseline, candidate, [&](const reach& one, const reach& twin) {
    if (is_input(twin) && !met_the_same(baseline, one, candidate, twin)) names.push_back(one.name);
    return false;
  });
  return names;
}

}  // namespace lanewise::lab

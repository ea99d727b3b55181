// Shuffles, votes, matches, reductions and __syncwarp. Lanes meet at any instruction of the same
// kind.
#include "sim/exec/step.hpp"

#include <fmt/format.h>

namespace lanewise::sim {
namespace {

// What the lanes waiting at one kind of collective have brought.
struct meeting {
  lane_mask present = 0;
  lane_mask truths = 0;  // of the values, as predicates
  lane_mask with_undefined = 0;
  std::array<lane_mask, warp_size> members{};
  lane_values values{};
  std::array<undefined_bits, warp_size> undefined;

  void join(const step& now) {
    present |= now.lanes;
    for (const unsigned lane : lanes_in(now.lanes)) {
      members[lane] = static_cast<lane_mask>(now.read(now.code.selector).values[lane]);
      values[lane] = now.read(now.code.in[0]).values[lane] & low_bits(now.code.how.from.bits);
      undefined[lane] = now.undefined_in(now.code.in[0], lane);
      truths |= static_cast<lane_mask>(values[lane] & 1) << lane;
      with_undefined |= (undefined[lane].mask != 0 ? 1U : 0U) << lane;
    }
  }

  [[nodiscard]] lane_mask missed_by(unsigned lane, lane_mask live) const {
    return has_lane(members[lane], lane) ? members[lane] & live & ~present : 0;
  }
};

struct outcome {
  std::uint64_t value = 0;
  bool predicate = false;
  undefined_bits undefined = {};
};

outcome shuffle(const step& now, const meeting& met, unsigned lane) {
  const auto self = static_cast<int>(lane);
  const auto amount = static_cast<int>(now.read(now.code.in[1]).values[lane] % warp_size);
  const std::uint64_t limits = now.read(now.code.in[2]).values[lane];
  const auto segment = static_cast<int>(limits >> 8 & 31);
  const int bound = (self & segment) | (static_cast<int>(limits & 31) & ~segment);
  const collective kind = now.code.together;
  const int wanted = kind == collective::shuffle_up     ? self - amount
                     : kind == collective::shuffle_down ? self + amount
                     : kind == collective::shuffle_xor  ? self ^ amount
                                                        : (self & segment) | (amount & ~segment);
  const bool in_range = kind == collective::shuffle_up ? wanted >= bound : wanted <= bound;
  const unsigned source = in_range ? static_cast<unsigned>(wanted) : lane;
  if (const undefined_bits chooser = now.undefined_in(now.code.in[1], lane); chooser.mask != 0) {
    return {0, in_range, {low_bits(32), chooser.origin}};
  }
  if (!has_lane(met.present & met.members[lane], source)) {
    return {0, in_range, {low_bits(32), now.origin_here(origin::source::absent_lane)}};
  }
  return {met.values[source], in_range, met.undefined[source]};
}

std::uint64_t reduced(const step& now, const meeting& met, lane_mask group) {
  lane_values total{met.values[first_lane(group)]};
  for (const unsigned other : lanes_in(group & (group - 1))) {
    const lane_values next{met.values[other]};
    now.code.compute(total, {&total, &next, &next, &next}, 1, {});
  }
  return total[0];
}

outcome outcome_for(const step& now, const meeting& met, unsigned lane) {
  const lane_mask group = met.members[lane] & met.present;
  const lane_mask truths = met.truths & group;
  const auto matching = [&] {
    lane_mask same = 0;
    for (const unsigned other : lanes_in(group))
      same |= (met.values[other] == met.values[lane] ? 1U : 0U) << other;
    return same;
  };
  const lane_mask spoiled = met.with_undefined & group;
  outcome result;
  if (spoiled != 0) result.undefined = {low_bits(32), met.undefined[first_lane(spoiled)].origin};
  switch (now.code.together) {
    case collective::vote_all: result.value = truths == group ? 1 : 0; break;
    case collective::vote_any: result.value = truths != 0 ? 1 : 0; break;
    case collective::vote_uniform: result.value = truths == group || truths == 0 ? 1 : 0; break;
    case collective::ballot: return {truths, false, {spoiled, result.undefined.origin}};
    case collective::match_any: result.value = matching(); break;
    case collective::match_all:
      return {matching() == group ? group : 0, matching() == group, result.undefined};
    case collective::reduce: result.value = group != 0 ? reduced(now, met, group) : 0; break;
    default: return shuffle(now, met, lane);
  }
  return result;
}

void give_outcomes(const step& now, const meeting& met) {
  std::array<outcome, warp_size> outcomes;
  for (const unsigned lane : lanes_in(now.lanes)) outcomes[lane] = outcome_for(now, met, lane);
  lane_values& values = now.write(now.code.out[0]);
  lane_values* predicates = now.code.out[1].is_register() ? &now.write(now.code.out[1]) : nullptr;
  for (const unsigned lane : lanes_in(now.lanes)) {
    values[lane] = outcomes[lane].value;
    now.set_undefined(now.code.out[0], lane, outcomes[lane].undefined);
    if (predicates != nullptr) (*predicates)[lane] = outcomes[lane].predicate ? 1 : 0;
  }
}

void synchronize(block& in_block, const warp& in_warp, const meeting& met, lane_mask ready) {
  for (lane_mask rest = ready; rest != 0;) {
    const unsigned lane = first_lane(rest);
    const lane_mask group = (met.members[lane] & ready) | 1U << lane;
    in_block.order.synchronize_lanes(in_warp.index, group);
    rest &= ~group;
  }
}

void report_absentees(const step& now, const meeting& met) {
  for (const unsigned lane : lanes_in(now.lanes)) {
    const lane_mask missed = met.missed_by(lane, now.in_warp.live);
    if (missed == 0) continue;
    now.report(finding_kind::warp_mask, lane, 0, [&] {
      return finding{
          fmt::format("the mask names lanes that are waiting elsewhere and never arrive: {:#010x}",
                      missed),
          {{"here", now.site()}}};
    });
  }
}

bool complete(worker& self, block& in_block, warp& in_warp, collective kind, bool forced) {
  const auto is_here = [kind](const split& one) {
    return one.waits == waiting_for::other_lanes && one.instruction_at().together == kind;
  };
  meeting met;
  for (const split& one : in_warp.splits) {
    if (is_here(one)) met.join(step_of(self, in_block, in_warp, one));
  }
  lane_mask ready = 0;
  for (const unsigned lane : lanes_in(met.present)) {
    if (forced || met.missed_by(lane, in_warp.live) == 0) ready |= 1U << lane;
  }
  if (ready == 0) return false;
  if (kind == collective::synchronize) synchronize(in_block, in_warp, met, ready);
  // Adding may grow the list, but only by splits that do not wait.
  for (std::size_t i = 0; i < in_warp.splits.size(); ++i) {
    split leaving = in_warp.splits[i];
    leaving.lanes &= ready;
    if (!is_here(leaving) || leaving.lanes == 0) continue;
    const step now = step_of(self, in_block, in_warp, leaving);
    if (forced) report_absentees(now, met);
    if (kind != collective::synchronize) give_outcomes(now, met);
    in_warp.splits[i].lanes &= ~ready;
    in_warp.add({leaving.in, leaving.next + 1, leaving.lanes});
  }
  std::erase_if(in_warp.splits, [](const split& one) { return one.lanes == 0; });
  return true;
}

}  // namespace

bool complete_collectives(worker& self, block& in_block, warp& in_warp, bool forced) {
  unsigned kinds = 0;
  for (const split& one : in_warp.splits) {
    if (one.waits == waiting_for::other_lanes)
      kinds |= 1U << static_cast<unsigned>(one.instruction_at().together);
  }
  bool any = false;
  for (const unsigned kind : lanes_in(kinds))
    any |= complete(self, in_block, in_warp, static_cast<collective>(kind), forced);
  return any;
}

}  // namespace lanewise::sim

// Shuffles, votes, matches, reductions and __syncwarp. exec/meetings.cpp brings their lanes
// together.
#include "sim/exec/meetings.hpp"
#include "sim/instructions/opcodes.hpp"

namespace lanewise::sim {
namespace {

struct outcome {
  tracked_value result;
  bool predicate = false;  // for the second result, if there is one
};

using outcome_function = outcome (*)(const step& now, const meeting& met, unsigned lane);

enum class shuffle_mode : std::uint8_t { index, up, down, butterfly };

template <shuffle_mode Mode>
outcome shuffle(const step& now, const meeting& met, unsigned lane) {
  const auto self = static_cast<int>(lane);
  const auto amount = static_cast<int>(now.read(now.code.in[1]).values[lane] % warp_size);
  const std::uint64_t limits = now.read(now.code.in[2]).values[lane];
  const auto segment = static_cast<int>(limits >> 8 & 31);
  const int bound = (self & segment) | (static_cast<int>(limits & 31) & ~segment);
  const int wanted = Mode == shuffle_mode::up          ? self - amount
                     : Mode == shuffle_mode::down      ? self + amount
                     : Mode == shuffle_mode::butterfly ? self ^ amount
                                                       : (self & segment) | (amount & ~segment);
  const bool in_range = Mode == shuffle_mode::up ? wanted >= bound : wanted <= bound;
  const unsigned source = in_range ? static_cast<unsigned>(wanted) : lane;
  if (const undefined_bits chooser = now.undefined_in(now.code.in[1], lane); chooser.mask != 0)
    return {{0, {low_bits(32), chooser.origin}}, in_range};
  if (!has_lane(met.group_of(lane), source))
    return {{0, {low_bits(32), now.origin_here(origin::source::absent_lane)}}, in_range};
  return {met.values[source], in_range};
}

// A result that depends on the values of the lane's whole group.
tracked_value of_group(const meeting& met, unsigned lane, std::uint64_t value) {
  const lane_mask spoiled = met.with_undefined & met.group_of(lane);
  if (spoiled == 0) return {value};
  return {value, {low_bits(32), met.values[first_lane(spoiled)].undefined.origin}};
}

template <bool IfAll, bool IfSome, bool IfNone>
outcome vote(const step&, const meeting& met, unsigned lane) {
  const lane_mask truths = met.truths & met.group_of(lane);
  const bool holds = truths == met.group_of(lane) ? IfAll : truths != 0 ? IfSome : IfNone;
  return {of_group(met, lane, holds ? 1 : 0)};
}

outcome ballot(const step&, const meeting& met, unsigned lane) {
  tracked_value votes = of_group(met, lane, met.truths & met.group_of(lane));
  votes.undefined.mask &= met.with_undefined & met.group_of(lane);
  return {votes};
}

outcome match_any(const step&, const meeting& met, unsigned lane) {
  lane_mask same = 0;
  for (const unsigned other : lanes_in(met.group_of(lane)))
    same |= (met.values[other].value == met.values[lane].value ? 1U : 0U) << other;
  return {of_group(met, lane, same)};
}

outcome match_all(const step& now, const meeting& met, unsigned lane) {
  const bool all = match_any(now, met, lane).result.value == met.group_of(lane);
  return {of_group(met, lane, all ? met.group_of(lane) : 0), all};
}

outcome reduce(const step& now, const meeting& met, unsigned lane) {
  const lane_mask group = met.group_of(lane);
  lane_values total{met.values[first_lane(group)].value};
  for (const unsigned other : lanes_in(group & (group - 1))) {
    const lane_values next{met.values[other].value};
    now.code.compute(total, {&total, &next, &next, &next}, 1, {});
  }
  return {of_group(met, lane, total[0])};
}

outcome elect(const step&, const meeting& met, unsigned lane) {
  const unsigned leader = first_lane(met.group_of(lane));
  return {{leader}, lane == leader};
}

template <outcome_function Outcome>
void give_outcomes(const step& now, const meeting& met) {
  for (const unsigned lane : lanes_in(now.lanes)) {
    const outcome own = Outcome(now, met, lane);
    now.set(now.code.out[0], lane, own.result);
    if (now.code.out.size() > 1) now.set(now.code.out[1], lane, {own.predicate ? 1U : 0U});
  }
}

void synchronize(const step& now, const meeting& met) {
  for (lane_mask rest = now.lanes; rest != 0;) {
    const lane_mask group = met.group_of(first_lane(rest));
    now.in_block.order.synchronize_lanes(now.in_warp.index, group);
    rest &= ~group;
  }
}

// The operands are the results, `Sources` values and the member mask.
template <outcome_function Outcome, std::size_t Sources = 1>
void decode_collective(builder& out, ptx::opcode& code, const ptx_operands& given) {
  if (!code.take("sync") || given.size() != Sources + 2) throw ptx::unknown_instruction{};
  const ptx::type type = code.name == "vote" ? predicate_type
                         : Sources == 0      ? word_type
                                             : code.type_at(0);
  instruction made{.what = action::collective,
                   .selector = out.source(given.back(), word_type),
                   .how = {.from = type},
                   .on_meeting = give_outcomes<Outcome>};
  if (code.name == "redux") made.compute = atomic_update(code).function;
  for (std::size_t i = 0; i < Sources; ++i) made.in.push_back(out.source(given[i + 1], type));
  for (const ptx::operand& result : items_of(given[0])) made.out.push_back(out.destination(result));
  if (made.out.empty() || made.out.size() > 2) throw ptx::unknown_instruction{};
  out.emit(std::move(made));
}

// The mode may come before `.sync` or after it.
void decode_by_mode(builder& out, ptx::opcode& code, const ptx_operands& given,
                    std::initializer_list<opcode_entry> modes) {
  for (const opcode_entry& mode : modes) {
    if (code.take(mode.start)) return mode.decode(out, code, given);
  }
  throw ptx::unknown_instruction{};
}

void decode_shuffle(builder& out, ptx::opcode& code, const ptx_operands& given) {
  decode_by_mode(out, code, given,
                 {{"idx", decode_collective<shuffle<shuffle_mode::index>, 3>},
                  {"up", decode_collective<shuffle<shuffle_mode::up>, 3>},
                  {"down", decode_collective<shuffle<shuffle_mode::down>, 3>},
                  {"bfly", decode_collective<shuffle<shuffle_mode::butterfly>, 3>}});
}

void decode_vote(builder& out, ptx::opcode& code, const ptx_operands& given) {
  decode_by_mode(out, code, given,
                 {{"all", decode_collective<vote<true, false, false>>},
                  {"any", decode_collective<vote<true, true, false>>},
                  {"uni", decode_collective<vote<true, false, true>>},
                  {"ballot", decode_collective<ballot>}});
}

void decode_match(builder& out, ptx::opcode& code, const ptx_operands& given) {
  decode_by_mode(out, code, given,
                 {{"any", decode_collective<match_any>}, {"all", decode_collective<match_all>}});
}

void decode_syncwarp(builder& out, ptx::opcode&, const ptx_operands& given) {
  out.emit({.what = action::collective,
            .selector = out.source(operand_at(given, 0), word_type),
            .on_meeting = synchronize});
}

void decode_active_mask(builder& out, ptx::opcode&, const ptx_operands& given) {
  out.emit({.out = {out.destination(operand_at(given, 0))}, .run = [](const step& now) {
              for (const unsigned lane : lanes_in(now.lanes))
                now.set(now.code.out[0], lane, {now.lanes});
            }});
}

}  // namespace

opcode_family collective_opcodes() {
  return {{"shfl", decode_shuffle},
          {"vote", decode_vote},
          {"match", decode_match},
          {"redux", decode_collective<reduce>},
          {"elect", decode_collective<elect, 0>},
          {"bar.warp.sync", decode_syncwarp},
          {"activemask", decode_active_mask}};
}

}  // namespace lanewise::sim

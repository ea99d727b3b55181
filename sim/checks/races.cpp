#include "sim/checks/races.hpp"

#include "sim/failure.hpp"

#include <utility>

namespace lanewise::sim {
namespace {

// A record is a set top bit, then the time, the thread and the site. The more blocks a launch has,
// the fewer bits are left for the time, and the fewer barriers each block can have had time for.
constexpr unsigned site_bits = 16;
constexpr access_record present = access_record{1} << 63;

constexpr unsigned bit(access_kind kind) { return 1U << static_cast<unsigned>(kind); }

// A plain read may look at what atomicCAS will then confirm.
constexpr std::array<unsigned, access_kinds> conflicts_with = [] {
  using enum access_kind;
  return std::array{bit(write) | bit(atomic_write), (1U << access_kinds) - 1, bit(write),
                    bit(read) | bit(write), bit(write)};
}();

int distance(const moment& other, std::uint64_t block, unsigned thread) {
  if (other.block != block) return 2;
  return other.thread / warp_size != thread / warp_size ? 1 : 0;
}

}  // namespace

race_checker::race_checker(std::uint64_t blocks, bool blocks_in_parallel)
    : thread_bits_(thread_bits_in_block + static_cast<unsigned>(std::bit_width(blocks))),
      blocks_in_parallel_(blocks_in_parallel) {
  if (thread_bits_ > 42) throw cannot_simulate("a launch has 2^32 blocks or more");
}

moment race_checker::moment_of(access_record record) const {
  const std::uint64_t thread = record >> site_bits & low_bits(thread_bits_);
  return {thread >> thread_bits_in_block,
          static_cast<unsigned>(thread & low_bits(thread_bits_in_block)),
          static_cast<tick>((record & ~present) >> (site_bits + thread_bits_))};
}

std::optional<past_access> race_checker::check(access_history& history, const block_order& order,
                                               const access& now) const {
  if (std::uint64_t{order.now()} >> (63 - site_bits - thread_bits_) != 0) {
    throw cannot_simulate("a block synchronises too often for a grid of this size");
  }
  if (now.bytes < 4 && history.cell_shift != 0) history.split_into_bytes();
  const std::uint64_t thread = order.block() << thread_bits_in_block | now.thread;
  const access_record record =
      present | (std::uint64_t{order.now()} << thread_bits_ | thread) << site_bits | now.site;
  const unsigned rival_kinds =
      conflicts_with[static_cast<std::size_t>(now.kind)] & history.kinds_present;

  std::optional<past_access> rival;
  const std::size_t end = (now.offset + now.bytes) >> history.cell_shift;
  for (std::size_t cell = now.offset >> history.cell_shift; cell < end; ++cell) {
    for (const unsigned kind : lanes_in(rival_kinds)) {
      const auto consider = [&](access_record past) {
        if (past == 0) return;
        const moment when = moment_of(past);
        if (order.precedes(when, now.thread)) return;
        const std::uint64_t changed =
            ~now.same_bytes >> ((cell << history.cell_shift) - now.offset) &
            low_bits(1U << history.cell_shift);
        const bool both_store =
            changed == 0 &&
            (1U << kind & (bit(access_kind::write) | bit(access_kind::atomic_write))) != 0;
        if (both_store && !(blocks_in_parallel_ && when.block != order.block())) return;
        rival = {static_cast<access_kind>(kind), when, static_cast<site_id>(past)};
      };
      consider(history.latest[kind][cell]);
      if (!history.earlier[kind].empty()) consider(history.earlier[kind][cell]);
    }
    remember(history, cell, order, now, record);
  }
  return rival;
}

// Of the accesses that the new one does not supersede, keeps the one farthest from it: whatever
// later is ordered after both is then most likely ordered after all the rest.
void race_checker::remember(access_history& history, std::size_t cell, const block_order& order,
                            const access& now, access_record record) const {
  const auto kind = static_cast<std::size_t>(now.kind);
  std::vector<access_record>& latest = history.latest[kind];
  if (latest.empty()) {
    latest.resize(history.cells());
    history.kinds_present |= bit(now.kind);
  }
  const access_record displaced = std::exchange(latest[cell], record);
  if (displaced == 0) return;
  const moment when = moment_of(displaced);
  if (order.precedes(when, now.thread)) return;
  std::vector<access_record>& earlier = history.earlier[kind];
  if (earlier.empty()) earlier.resize(history.cells());
  const moment kept = moment_of(earlier[cell]);
  if (earlier[cell] == 0 ||
      distance(when, order.block(), now.thread) >= distance(kept, order.block(), now.thread) ||
      order.precedes(kept, now.thread)) {
    earlier[cell] = displaced;
  }
}

}  // namespace lanewise::sim

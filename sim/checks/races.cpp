#include "sim/checks/races.hpp"

#include "sim/failure.hpp"

#include <utility>

namespace lanewise::sim {
namespace {

constexpr unsigned bit(access_kind kind) { return 1U << static_cast<unsigned>(kind); }

constexpr unsigned atomic_kinds = bit(access_kind::atomic_read) | bit(access_kind::atomic_write) |
                                  bit(access_kind::compare_and_swap);

// A plain read may look at what atomicCAS will then confirm.
constexpr std::array<unsigned, access_kinds> conflicts_with = [] {
  using enum access_kind;
  return std::array{bit(write) | bit(atomic_write), (1U << access_kinds) - 1, bit(write),
                    bit(read) | bit(write), bit(write)};
}();

// Atomics conflict with each other too, if one's scope does not reach the other.
constexpr unsigned conflicts_out_of_scope(access_kind kind) {
  if ((bit(kind) & atomic_kinds) == 0) return 0;
  return writes(kind) ? atomic_kinds : atomic_kinds & ~bit(access_kind::atomic_read);
}

// A volatile read may watch what an atomic changes.
constexpr bool is_signal(const access_type& type) {
  return (bit(type.kind) & atomic_kinds) != 0 ||
         type == access_type{access_kind::read, strength::is_volatile};
}

class race_check {
 public:
  race_check(access_history& history, const block_order& order, const page_access& now,
             bool blocks_in_parallel, race_listener& listener)
      : history_(history),
        order_(order),
        now_(now),
        blocks_in_parallel_(blocks_in_parallel),
        listener_(listener),
        format_(history.format),
        block_start_(format_.pack({order.block(), 0, 0}, strength::weak, 0)),
        before_barrier_(std::uint64_t{order.last_barrier()} << record_format::time_shift),
        identity_bits_(~low_bits(format_.block_shift) |
                       (low_bits(record_format::time_shift) & ~low_bits(record_format::agent_shift))) {}

  void run() {
    const auto kind = static_cast<std::size_t>(now_.type.kind);
    const unsigned by_scope = history_.has_block_scope ? conflicts_out_of_scope(now_.type.kind) : 0;
    std::vector<access_record>& latest = history_.latest[kind];
    if (latest.empty()) latest.resize(history_.cells());
    history_.kinds_present |= bit(now_.type.kind);
    const unsigned rival_kinds = (conflicts_with[kind] | by_scope) & history_.kinds_present;
    const access_record of_warp =
        format_.pack({order_.block(), now_.thread(0), order_.now()}, now_.type.how, now_.site);
    const unsigned shift = history_.cell_shift;

    for (const unsigned lane : lanes_in(now_.lanes)) {
      const access_record record = of_warp + (access_record{lane} << record_format::agent_shift);
      const std::size_t end = (now_.offset(lane) + now_.bytes) >> shift;
      for (std::size_t cell = now_.offset(lane) >> shift; cell < end; ++cell) {
        for (const unsigned other : lanes_in(rival_kinds)) {
          if (!plainly_precedes(history_.latest[other][cell], record) ||
              (!history_.earlier[other].empty() &&
               !plainly_precedes(history_.earlier[other][cell], record)))
            compare(lane, cell, static_cast<access_kind>(other));
        }
        const access_record displaced = std::exchange(latest[cell], record);
        if (!plainly_precedes(displaced, record)) keep(lane, cell, displaced);
      }
      if (rival_) listener_.on_race(lane, *std::exchange(rival_, std::nullopt));
    }
  }

 private:
  // The common cases, which need no unpacking: no access, the same thread's, or one before a barrier.
  [[nodiscard]] bool plainly_precedes(access_record past, access_record record) const {
    if (past == 0) return true;
    constexpr access_record by_copy = access_record{first_copy_agent} << record_format::agent_shift;
    return (((past ^ record) & identity_bits_) == 0 ||
            (past - block_start_ < before_barrier_ && (past & by_copy) == 0)) &&
           record_format::strength_in(past) != strength::in_flight;
  }

  [[nodiscard]] ordering order_of(access_record past, unsigned lane) const {
    if (record_format::strength_in(past) == strength::in_flight) return ordering::none;
    return order_.order_of(format_.epoch_in(past), now_.thread(lane));
  }

  [[nodiscard]] distance distance_to(access_record past, unsigned lane) const {
    return distance_between(format_.epoch_in(past), order_.block(), now_.thread(lane));
  }

  // Whether the two may do this with nothing to order them.
  [[nodiscard]] bool is_allowed(const past_access& past, unsigned lane, std::size_t cell) const {
    const bool same_block = past.when.block == order_.block();
    const bool past_is_atomic = (bit(past.type.kind) & atomic_kinds) != 0;
    if (is_signal(past.type) && is_signal(now_.type)) {
      return same_block ||
             (past.type.how != strength::block_scope && now_.type.how != strength::block_scope);
    }
    // A signal comes after its fence, so nothing covers it but having been read, as when the last
    // block resets the counter.
    if (past_is_atomic &&
        order_.has_observed(now_.addresses[lane], past.when.block, now_.thread(lane)))
      return true;
    if (now_.unchanged_bytes == nullptr ||
        (past.type.kind != access_kind::write && past.type.kind != access_kind::atomic_write))
      return false;
    const std::size_t first_byte = (cell << history_.cell_shift) - now_.offset(lane);
    const bool same_value =
        (~now_.unchanged_bytes[lane] >> first_byte & low_bits(1U << history_.cell_shift)) == 0;
    return same_value && (same_block || !blocks_in_parallel_);
  }

  void compare(unsigned lane, std::size_t cell, access_kind kind) {
    const auto plane = static_cast<std::size_t>(kind);
    const access_record earlier = history_.earlier[plane].empty() ? 0 : history_.earlier[plane][cell];
    unsigned ordered_from_afar = 0;
    for (const access_record record : {history_.latest[plane][cell], earlier}) {
      if (record == 0) continue;
      const past_access past{{kind, record_format::strength_in(record)},
                             format_.epoch_in(record),
                             static_cast<site_id>(record)};
      const ordering found = order_of(record, lane);
      const distance apart = distance_to(record, lane);
      if (found == ordering::certain && (apart == distance::lanes || kind != access_kind::read))
        continue;
      if (is_allowed(past, lane, cell)) continue;
      if (found == ordering::assumed) listener_.on_blind_spot(blind_spot::unfenced_atomic);
      if (found != ordering::none) {
        ++ordered_from_afar;
      } else if (!rival_ ||
                 apart >= distance_between(rival_->when, order_.block(), now_.thread(lane))) {
        rival_ = past;
      }
    }
    if (ordered_from_afar > 0 && earlier != 0 && history_.has_forgotten && !rival_)
      listener_.on_blind_spot(blind_spot::third_reader);
  }

  // Of the accesses that the new one does not supersede, keeps the one farthest from it: whatever
  // later is ordered after both is then most likely ordered after all the rest.
  void keep(unsigned lane, std::size_t cell, access_record displaced) {
    if (order_of(displaced, lane) != ordering::none) return;
    std::vector<access_record>& earlier = history_.earlier[static_cast<std::size_t>(now_.type.kind)];
    if (earlier.empty()) earlier.resize(history_.cells());
    const access_record kept = earlier[cell];
    if (kept != 0 && distance_to(displaced, lane) < distance_to(kept, lane) &&
        order_of(kept, lane) == ordering::none) {
      history_.has_forgotten = true;
      return;
    }
    if (kept != 0 && !history_.has_forgotten)
      history_.has_forgotten = order_of(kept, lane) == ordering::none;
    earlier[cell] = displaced;
  }

  access_history& history_;
  const block_order& order_;
  const page_access& now_;
  const bool blocks_in_parallel_;
  race_listener& listener_;
  const record_format format_;
  const access_record block_start_;
  const access_record before_barrier_;
  const access_record identity_bits_;  // the block and the agent
  std::optional<past_access> rival_;
};

}  // namespace

std::string name_of(const access_type& type) {
  constexpr std::array names{"read", "write", "atomic read", "atomic update", "compare-and-swap"};
  const char* name = names[static_cast<std::size_t>(type.kind)];
  if (type.how == strength::is_volatile) return writes(type.kind) ? "write" : "read";
  if (type.how == strength::in_flight) return std::string("asynchronous ") + name;
  return type.how == strength::block_scope ? std::string("block-scoped ") + name : name;
}

distance distance_between(const agent_epoch& other, std::uint64_t block, unsigned thread) {
  if (other.block != block) return distance::blocks;
  return other.agent / warp_size != thread / warp_size ? distance::warps : distance::lanes;
}

record_format format_for(std::uint64_t first_block, std::uint64_t blocks) {
  const auto block_bits = static_cast<unsigned>(std::bit_width(blocks));
  if (block_bits > 32) throw cannot_simulate("a launch has 2^32 blocks or more");
  return {first_block, std::min(64 - block_bits, record_format::time_shift + 32)};
}

void check_for_races(access_history& history, const block_order& order, const page_access& now,
                     bool blocks_in_parallel, race_listener& listener) {
  if (std::uint64_t{order.now()} >> (history.format.block_shift - record_format::time_shift) != 0)
    throw cannot_simulate("a block synchronises too often for a grid of this size");
  if (now.bytes % 4 != 0 && history.cell_shift != 0) history.split_into_bytes();
  history.has_block_scope |= now.type.how == strength::block_scope;
  race_check(history, order, now, blocks_in_parallel, listener).run();
}

void record_constant_read(access_history& history, const block_order& order, const page_access& now) {
  if (now.bytes % 4 != 0 && history.cell_shift != 0) history.split_into_bytes();
  std::vector<access_record>& reads = history.latest[static_cast<std::size_t>(access_kind::read)];
  reads.resize(history.cells());
  history.kinds_present |= bit(access_kind::read);
  const access_record record =
      history.format.pack({order.block(), now.thread(0), order.now()}, strength::weak, now.site);
  for (const unsigned lane : lanes_in(now.lanes)) {
    std::fill_n(&reads[now.offset(lane) >> history.cell_shift], now.bytes >> history.cell_shift,
                record);
  }
}

void complete_in_flight(access_history& history, access_kind kind, std::size_t offset,
                        unsigned bytes, const agent_epoch& issued, const agent_epoch& done) {
  const access_record in_flight = history.format.pack(issued, strength::in_flight, 0);
  const access_record complete = history.format.pack(done, strength::weak, 0);
  const std::size_t end = (offset + bytes) >> history.cell_shift;
  for (auto* planes : {&history.latest, &history.earlier}) {
    std::vector<access_record>& plane = (*planes)[static_cast<std::size_t>(kind)];
    for (std::size_t cell = offset >> history.cell_shift; cell < std::min(end, plane.size()); ++cell) {
      const auto site = static_cast<site_id>(plane[cell]);
      if (plane[cell] == (in_flight | site)) plane[cell] = complete | site;
    }
  }
}

bool has_unordered_updates(const access_history& history, std::size_t offset) {
  const auto& plane = history.earlier[static_cast<std::size_t>(access_kind::atomic_write)];
  return !plane.empty() && plane[offset >> history.cell_shift] != 0;
}

}  // namespace lanewise::sim

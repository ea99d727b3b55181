// A bounded_sum for each of some adjacent slots of a table.
//
// An update is one plain addition of doubles, which notes the total that it found. Vectors then
// work out what a batch of those additions rounded away. For floats and halves that is nearly
// always nothing, so only the totals take room in the caches.
#pragma once

#include "cpu/scratch.hpp"
#include "cpu/workers.hpp"
#include "exact/cpu_total.hpp"

#include <vector>

namespace lanewise::detail::on_cpu {

// At most index_batch of them.
struct item_updates {
  const std::int64_t* slots;
  const std::byte* values;
  std::int64_t count;
};

// A source is a function that may be called again: `source(visit)` passes all its item_updates to
// `visit`. Threads may share a slot_sums where their ranges of slots start at whole blocks.
class slot_sums {
 public:
  static constexpr std::int64_t block_slots = 256;

  static std::int64_t hot_bytes_per_slot(item_type type) { return type.bytes == 8 ? 16 : 8; }

  slot_sums(item_type type, std::int64_t most_slots);

  // Adds `count` updates to `out`, which has `slots`. The time follows the lesser of the two.
  template <class Source>
  void add_all(const Source& source, std::int64_t count, std::byte* out, std::int64_t slots) {
    std::vector<std::int64_t> doubts;
    const bool is_sparse = count < slots / 8;
    if (is_sparse) {
      forget_errors(slots);
      source([&](const item_updates& batch) { start_named(batch, out); });
    } else {
      start(out, slots);
    }
    source([&](const item_updates& batch) { add(batch); });
    if (is_sparse) {
      source([&](const item_updates& batch) { round_named(batch, out, doubts); });
    } else {
      round({0, slots}, out, doubts);
    }
    settle(source, std::move(doubts), out);
  }

  // With no old values they start from -0, which changes no sum.
  void start(const std::byte* old, std::int64_t slots);
  void add(const item_updates& batch);
  void merge(const slot_sums& other, range slots);
  void merge_old(const std::byte* old, range slots);

  // `out` holds the old values. Slots in doubt keep them, and are added to `doubts`.
  void round(range slots, std::byte* out, std::vector<std::int64_t>& doubts) const;

  // Adds up the slots that are in doubt again, in exact_totals.
  template <class Source>
  void settle(const Source& source, std::vector<std::int64_t> doubts, std::byte* out) {
    std::ranges::sort(doubts);
    doubts.erase(std::ranges::unique(doubts).begin(), doubts.end());
    for (std::size_t first = 0; first < doubts.size(); first += most_settled_at_once) {
      const std::size_t count = std::min(most_settled_at_once, doubts.size() - first);
      std::vector<recount> recounts = start_recounts({doubts.data() + first, count});
      source([&](const item_updates& batch) { add_to_recounts(batch, recounts); });
      finish_recounts(recounts, out);
    }
  }

 private:
  static constexpr std::size_t most_settled_at_once = 1 << 16;

  struct recount {
    std::int64_t slot;
    std::int64_t updates = 0;
    exact_total total{};
  };

  void forget_errors(std::int64_t slots);
  [[nodiscard]] double error_of(std::int64_t slot) const;
  double& error_to_write(std::int64_t slot);

  const double* widened(const std::byte* values, std::int64_t count, double* buffer) const;
  void add_doubles(const std::int64_t* slots, const double* items, std::int64_t count, double* sums,
                   const std::byte* stream);
  void add_adjacent(range slots, const double* items, double* sums);

  void start_named(const item_updates& batch, const std::byte* old);
  void round_named(const item_updates& batch, std::byte* out,
                   std::vector<std::int64_t>& doubts) const;
  void round_slot(std::int64_t slot, std::byte* out, std::vector<std::int64_t>& doubts) const;

  std::vector<recount> start_recounts(std::span<const std::int64_t> slots);
  void add_to_recounts(const item_updates& batch, std::vector<recount>& recounts) const;
  void finish_recounts(std::vector<recount>& recounts, std::byte* out);

  item_type type_;
  bool outgrows_caches_;
  scratch<double> totals_;
  scratch<double> excesses_;  // only for doubles
  // A block of errors is zeroed when the first is written. That of a slot which is being recounted
  // is -1 - i, for recount i.
  scratch<double> errors_;
  std::vector<std::uint8_t> block_has_errors_;
};

}  // namespace lanewise::detail::on_cpu

#include "scatter/cpu_slot_sums.hpp"

#include "core/widths.hpp"
#include "cpu/index_reader.hpp"
#include "exact/cpu_bounded_sum.hpp"
#include "scatter/cpu_slot_vectors.hpp"

#include <array>
#include <numeric>

namespace lanewise::detail::on_cpu {
namespace {

constexpr std::int64_t cached_bytes = std::int64_t{1} << 20;
constexpr std::int64_t slots_ahead = 32;

// Notes in `found` the sum that each item met. `stream` is where later values will be read from.
template <bool PrefetchesSums>
void add_noting(const std::int64_t* slots, const double* items, std::int64_t count, double* sums,
                double* found, const std::byte* stream, std::int64_t item_bytes) {
  constexpr std::int64_t sum_bytes = sizeof(*sums);
  for (std::int64_t i = 0; PrefetchesSums && i < std::min(slots_ahead, count); ++i)
    prefetch(sums, slots[i] * sum_bytes);
  for_each_row(slots, count, [=](std::int64_t i, bool may_prefetch) {
    if (may_prefetch) prefetch(stream, (i + 2 * index_batch) * item_bytes);
    if (PrefetchesSums && i + slots_ahead < count)
      prefetch(sums, slots[i + slots_ahead] * sum_bytes);
    double& sum = sums[slots[i]];
    const double before = sum;
    sum = before + items[i];
    found[i] = before;
  });
}

}  // namespace

slot_sums::slot_sums(item_type type, std::int64_t most_slots)
    : type_(type),
      outgrows_caches_(most_slots * hot_bytes_per_slot(type) > cached_bytes),
      totals_(make_scratch<double>(most_slots)),
      excesses_(type == item_type_of<double> ? make_scratch<double>(most_slots) : nullptr),
      errors_(make_scratch<double>(most_slots + block_slots)),
      block_has_errors_(static_cast<std::size_t>(divide_up(most_slots, block_slots))) {}

void slot_sums::forget_errors(std::int64_t slots) {
  std::fill_n(block_has_errors_.begin(), divide_up(slots, block_slots), 0);
}

inline double slot_sums::error_of(std::int64_t slot) const {
  return block_has_errors_[static_cast<std::size_t>(slot) / block_slots] != 0 ? errors_.get()[slot]
                                                                              : 0;
}

inline double& slot_sums::error_to_write(std::int64_t slot) {
  const std::size_t block = static_cast<std::size_t>(slot) / block_slots;
  if (block_has_errors_[block] == 0) {
    std::fill_n(errors_.get() + block * block_slots, block_slots, 0);
    block_has_errors_[block] = 1;
  }
  return errors_.get()[slot];
}

void slot_sums::start(const std::byte* old, std::int64_t slots) {
  forget_errors(slots);
  if (old != nullptr) {
    widen_floats(type_, old, slots, totals_.get());
  } else {
    std::fill_n(totals_.get(), slots, -0.0);
  }
  if (excesses_) std::fill_n(excesses_.get(), slots, 0);
}

void slot_sums::start_named(const item_updates& batch, const std::byte* old) {
  with_float(type_, [&]<class Float>(Float) {
    for (const std::int64_t slot : std::span(batch.slots, batch.slots + batch.count)) {
      totals_.get()[slot] = reinterpret_cast<const Float*>(old)[slot];
      if (excesses_) excesses_.get()[slot] = 0;
    }
  });
}

const double* slot_sums::widened(const std::byte* values, std::int64_t count,
                                 double* buffer) const {
  if (type_ == item_type_of<double>) return reinterpret_cast<const double*>(values);
  widen_floats(type_, values, count, buffer);
  return buffer;
}

void slot_sums::add(const item_updates& batch) {
  alignas(line_bytes) double buffer[index_batch];
  add_doubles(batch.slots, widened(batch.values, batch.count, buffer), batch.count, totals_.get(),
              batch.values);
}

// What the totals round away goes to the excesses, if there are any, and otherwise to the errors.
void slot_sums::add_doubles(const std::int64_t* slots, const double* items, std::int64_t count,
                            double* sums, const std::byte* stream) {
  alignas(line_bytes) double lost[index_batch];
  (outgrows_caches_ ? add_noting<true> : add_noting<false>)(slots, items, count, sums, lost, stream,
                                                            static_cast<std::int64_t>(type_.bytes));
  if (find_roundings(lost, items, count)) return;
  if (excesses_ && sums != excesses_.get())
    return add_doubles(slots, lost, count, excesses_.get(), stream);
  std::int16_t inexact[index_batch];
  std::int64_t inexact_count = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    inexact[inexact_count] = static_cast<std::int16_t>(i);
    inexact_count += lost[i] != 0 ? 1 : 0;
  }
  for (const std::int16_t i : std::span(inexact, inexact + inexact_count))
    error_to_write(slots[i]) += std::abs(lost[i]);
}

void slot_sums::add_adjacent(range slots, const double* items, double* sums) {
  std::int64_t numbers[block_slots];
  std::iota(numbers, numbers + slots.size(), slots.first);
  add_doubles(numbers, items, slots.size(), sums, reinterpret_cast<const std::byte*>(items));
}

void slot_sums::merge(const slot_sums& other, range slots) {
  for (std::int64_t first = slots.first; first < slots.end; first += block_slots) {
    const range block{first, std::min(first + block_slots, slots.end)};
    add_adjacent(block, other.totals_.get() + first, totals_.get());
    if (excesses_) add_adjacent(block, other.excesses_.get() + first, excesses_.get());
    if (other.block_has_errors_.data()[first / block_slots] == 0) continue;
    for (std::int64_t slot = first; slot < block.end; ++slot)
      error_to_write(slot) += other.errors_.get()[slot];
  }
}

void slot_sums::merge_old(const std::byte* old, range slots) {
  double buffer[block_slots];
  for (std::int64_t first = slots.first; first < slots.end; first += block_slots) {
    const range block{first, std::min(first + block_slots, slots.end)};
    const std::byte* values = old + first * static_cast<std::int64_t>(type_.bytes);
    add_adjacent(block, widened(values, block.size(), buffer), totals_.get());
  }
}

void slot_sums::round(range slots, std::byte* out, std::vector<std::int64_t>& doubts) const {
  constexpr std::int64_t widest_vector = 8;
  for (std::int64_t slot = slots.first; slot < slots.end;) {
    const std::int64_t block = slot / block_slots;
    const std::int64_t block_end = std::min((block + 1) * block_slots, slots.end);
    const double* errors = block_has_errors_.data()[block] != 0 ? errors_.get() : nullptr;
    slot = round_vectors(type_, {totals_.get(), errors, excesses_.get()}, slot, block_end, out);
    for (const std::int64_t end = std::min(slot + widest_vector, block_end); slot < end; ++slot)
      round_slot(slot, out, doubts);
  }
}

void slot_sums::round_named(const item_updates& batch, std::byte* out,
                            std::vector<std::int64_t>& doubts) const {
  for (std::int64_t i = 0; i < batch.count; ++i) round_slot(batch.slots[i], out, doubts);
}

// A slot that no index names must keep its bits. Rounding would change only those of a NaN, and any
// addition to a NaN leaves an error. Merging leaves one too, so a recount decides about such a NaN.
void slot_sums::round_slot(std::int64_t slot, std::byte* out,
                           std::vector<std::int64_t>& doubts) const {
  with_float(type_, [&]<class Float>(Float) {
    using bytes = std::array<std::byte, sizeof(Float)>;
    Float& kept = reinterpret_cast<Float*>(out)[slot];
    bounded_sum<Float> sum{totals_.get()[slot], error_of(slot)};
    if constexpr (std::is_same_v<Float, double>) sum.excess = excesses_.get()[slot];
    if (std::isnan(sum.total) && sum.error == 0) return;
    const auto rounded = sum.template round<Float>();
    if (rounded && !std::isnan(static_cast<double>(kept))) {
      kept = *rounded;
    } else if (!rounded || bit_cast<bytes>(kept) != bit_cast<bytes>(*rounded)) {
      doubts.push_back(slot);
    }
  });
}

std::vector<slot_sums::recount> slot_sums::start_recounts(std::span<const std::int64_t> slots) {
  std::vector<recount> recounts(slots.size());
  for (std::size_t i = 0; i < slots.size(); ++i) {
    recounts[i].slot = slots[i];
    error_to_write(slots[i]) = -1 - static_cast<double>(i);
  }
  return recounts;
}

void slot_sums::add_to_recounts(const item_updates& batch, std::vector<recount>& recounts) const {
  with_float(type_, [&]<class Float>(Float) {
    for (std::int64_t i = 0; i < batch.count; ++i) {
      if (const double mark = error_of(batch.slots[i]); mark < 0) {
        recount& one = recounts[static_cast<std::size_t>(-1 - mark)];
        one.total.add(reinterpret_cast<const Float*>(batch.values) + i, 1);
        ++one.updates;
      }
    }
  });
}

void slot_sums::finish_recounts(std::vector<recount>& recounts, std::byte* out) {
  const float_format format = float_format::of(type_);
  for (recount& one : recounts) {
    error_to_write(one.slot) = 0;
    if (one.updates == 0) continue;
    with_float(type_, [&]<class Float>(Float) {
      one.total.add(reinterpret_cast<const Float*>(out) + one.slot, 1);
    });
    format.store(out, one.slot, one.total.round(one.updates + 1, format));
  }
}

}  // namespace lanewise::detail::on_cpu

// scatter_add of rows of floats. The indices are sorted by slot, and then each slot's run of rows
// is summed in one go, so the table needs no accumulators.
#include "cpu/index_reader.hpp"
#include "cpu/scratch.hpp"
#include "exact/cpu_column_sums.hpp"
#include "scatter/cpu_partition.hpp"
#include "scatter/cpu_updates.hpp"

#include <array>
#include <bit>
#include <mutex>

namespace lanewise::detail::on_cpu {
namespace {

constexpr int most_digit_bits = 11;
constexpr std::int64_t least_radix_sorted = 128;
constexpr std::int64_t batch = 512;
constexpr std::int64_t least_shared_run_pieces = 8;

int bits_to_number(std::int64_t count) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count - 1)));
}

// The indices that name a slot, as keys of (slot, position) in ascending order.
class sorted_indices {
 public:
  sorted_indices(cpu on, const updates& all)
      : position_bits_(bits_to_number(all.indices.count)),
        keys_(make_scratch<std::uint64_t>(all.indices.count)) {
    if (all.indices.count >= least_radix_sorted) {
      radix_sort(on, all);
      return;
    }
    for_each_key(all.indices, {0, all.indices.count},
                 [&](std::uint64_t key) { keys_.get()[count_++] = key; });
    std::sort(keys_.get(), keys_.get() + count_);
  }

  [[nodiscard]] std::int64_t count() const { return count_; }
  [[nodiscard]] std::int64_t slot(std::int64_t rank) const {
    return static_cast<std::int64_t>(keys_.get()[rank] >> position_bits_);
  }
  [[nodiscard]] std::int64_t position(std::int64_t rank) const {
    return static_cast<std::int64_t>(keys_.get()[rank] & position_mask());
  }

  // The ranks that have the same slot as this one.
  [[nodiscard]] range run_at(std::int64_t rank) const {
    const std::uint64_t* keys = keys_.get();
    return {std::lower_bound(keys, keys + rank, keys[rank] & ~position_mask()) - keys,
            std::upper_bound(keys + rank, keys + count_, keys[rank] | position_mask()) - keys};
  }

 private:
  [[nodiscard]] std::uint64_t position_mask() const {
    return (std::uint64_t{1} << position_bits_) - 1;
  }

  template <class Visit>
  void for_each_key(const index_list& indices, range positions, const Visit visit) const {
    const int bits = position_bits_;
    std::array<std::int64_t, index_batch> buffer;
    for (std::int64_t first = positions.first; first < positions.end; first += index_batch) {
      const std::int64_t count = std::min(index_batch, positions.end - first);
      const std::int64_t* rows = read_rows(indices, first, count, buffer.data()).rows;
      for (std::int64_t i = 0; i < count; ++i) {
        if (rows[i] != index_rule::no_row)
          visit(static_cast<std::uint64_t>(rows[i] << bits | (first + i)));
      }
    }
  }

  // From the least significant digit of the slot.
  void radix_sort(cpu on, const updates& all) {
    const std::int64_t count = all.indices.count;
    const std::int64_t workers = workers_for(on, count * 32);
    const int slot_bits = std::max(bits_to_number(all.split.length), 1);
    const auto passes =
        static_cast<int>(divide_up(slot_bits, std::min(most_digit_bits, bits_to_number(count))));
    const auto digit_bits = static_cast<int>(divide_up(slot_bits, passes));
    const std::int64_t digits = std::int64_t{1} << digit_bits;
    const auto by_digit = [&](int pass, auto emit) {
      return [emit, digits, shift = position_bits_ + pass * digit_bits](std::uint64_t key) {
        emit(static_cast<std::int64_t>(key >> shift) & (digits - 1), key);
      };
    };
    const auto from_indices = [&](range positions, auto emit) {
      for_each_key(all.indices, positions, by_digit(0, emit));
    };
    count_ = partition(on, workers, count, digits, from_indices, keys_.get()).back();

    auto spare = passes > 1 ? make_scratch<std::uint64_t>(count_) : nullptr;
    for (int pass = 1; pass < passes; ++pass) {
      const auto from_keys = [&](range ranks, auto emit) {
        std::for_each(keys_.get() + ranks.first, keys_.get() + ranks.end, by_digit(pass, emit));
      };
      partition(on, workers, count_, digits, from_keys, spare.get());
      keys_.swap(spare);
    }
  }

  int position_bits_;
  scratch<std::uint64_t> keys_;
  std::int64_t count_ = 0;
};

// One thread's work on one strip of columns of one slab.
class strip_adder {
 public:
  strip_adder(const updates& all, const sorted_indices& sorted)
      : all_(all), sorted_(sorted), sums_(column_sums::make(all.type, all.type)) {}

  // It will be given no rank from `end_rank` on. It prefetches none of those, since they are
  // another thread's.
  void select(std::int64_t slab, range columns, std::int64_t end_rank) {
    end_rank_ = end_rank;
    out_ = all_.out_of(slab) + columns.first * all_.item_bytes();
    values_ = all_.values_of(slab) + columns.first * all_.item_bytes();
    columns_ = columns.size();
    rows_ahead_ = std::min(rows_ahead_bytes / (columns_ * all_.item_bytes()), most_ahead);
    listed_ = {0, 0};
  }

  // The ranks are whole runs.
  void add_runs(range ranks) {
    for (std::int64_t first = ranks.first; first < ranks.end;) {
      const std::int64_t slot = sorted_.slot(first);
      std::int64_t end = first + 1;
      while (end < ranks.end && sorted_.slot(end) == slot) ++end;
      add_part({first, end});
      finish({first, end});
      first = end;
    }
  }

  // Starts new sums. The part that starts its run brings the slot's old row.
  void add_part(range ranks) {
    sums_->start(columns_);
    for_each_group(ranks, [&](const addressed_rows& group) { sums_->add(group); });
  }

  void merge(const strip_adder& other) { sums_->merge(*other.sums_); }

  void finish(range run) {
    sums_->finish(out_ + sorted_.slot(run.first) * all_.row_bytes(),
                  [&](const auto& visit) { for_each_group(run, visit); });
  }

 private:
  static constexpr std::int64_t most_ahead = 32;
  static constexpr std::int64_t rows_ahead_bytes = 8192;  // from 4 to 16 KiB measured alike

  template <class Visit>
  void for_each_group(range ranks, const Visit& visit) {
    while (ranks.size() > 0) {
      const std::int64_t end = std::min(ranks.first + addressed_rows::most - 1, ranks.end);
      if (ranks.first < listed_.first || end > listed_.end) list_rows(ranks.first);
      const std::int64_t first_row = first_rows_.data()[ranks.first - listed_.first];
      const std::int64_t count = first_rows_.data()[end - listed_.first] - first_row;
      const std::byte* const* rows = rows_.data() + first_row;
      // A group is read column by column, so what it prefetches must lie past all its own rows.
      visit(addressed_rows{rows, count, rows + std::max(rows_ahead_, count)});
      ranks.first = end;
    }
  }

  // The addresses of a batch of ranks' values, with each slot's old row before its first.
  void list_rows(std::int64_t first) {
    listed_ = {first, std::min(first + batch, end_rank_)};
    const std::int64_t end = std::min(listed_.end + most_ahead, end_rank_);
    const std::int64_t row_bytes = all_.row_bytes();
    const std::int64_t pitch_bytes = all_.value_pitch_bytes;
    std::int64_t previous = first > 0 ? sorted_.slot(first - 1) : index_rule::no_row;
    std::int64_t count = 0;
    for (std::int64_t rank = first; rank < end; ++rank) {
      const std::int64_t slot = sorted_.slot(rank);
      first_rows_.data()[rank - first] = static_cast<std::int16_t>(count);
      rows_.data()[count] = out_ + slot * row_bytes;
      count += slot != previous ? 1 : 0;
      rows_.data()[count++] = values_ + sorted_.position(rank) * pitch_bytes;
      previous = slot;
    }
    first_rows_.data()[end - first] = static_cast<std::int16_t>(count);
    std::fill_n(rows_.data() + count, most_ahead, rows_[0]);
  }

  const updates& all_;
  const sorted_indices& sorted_;
  const std::unique_ptr<column_sums> sums_;
  std::byte* out_ = nullptr;
  const std::byte* values_ = nullptr;
  std::int64_t columns_ = 0;
  std::int64_t rows_ahead_ = 0;
  std::int64_t end_rank_ = 0;
  range listed_{0, 0};
  std::array<std::int16_t, batch + most_ahead + 1> first_rows_;  // of each rank that is listed
  std::array<const std::byte*, 2 * batch + 3 * most_ahead> rows_;
};

// Each run goes to the piece in which it starts, unless it is so long that threads should share it.
struct run_pieces {
  std::vector<range> pieces;
  std::vector<range> shared_runs;

  run_pieces(const sorted_indices& sorted, std::int64_t piece_ranks) {
    for (std::int64_t first = 0; first < sorted.count();) {
      const range last = sorted.run_at(std::min(first + piece_ranks, sorted.count()) - 1);
      const bool is_shared = last.size() >= least_shared_run_pieces * piece_ranks;
      if (is_shared) shared_runs.push_back(last);
      pieces.push_back({first, is_shared ? last.first : last.end});
      first = last.end;
    }
    // A long piece that began last would leave the other threads waiting.
    const auto is_long = [&](const range& piece) { return piece.size() >= 2 * piece_ranks; };
    std::ranges::stable_partition(pieces, is_long);
  }
};

// The order of merging may change a bound, but never the correctly rounded result.
void add_shared_run(cpu on, const updates& all, const sorted_indices& sorted, std::int64_t slab,
                    range columns, range run) {
  const std::int64_t parts =
      std::min(workers_for(on, run.size() * columns.size() * all.item_bytes()), run.size());
  std::unique_ptr<strip_adder> whole;
  std::mutex merging;
  for_each_share(on, parts, [&](std::int64_t part) {
    auto own = std::make_unique<strip_adder>(all, sorted);
    own->select(slab, columns, run.end);
    own->add_part(run.share(part, parts));
    const std::scoped_lock lock(merging);
    whole ? whole->merge(*own) : whole.swap(own);
  });
  whole->finish(run);
}

}  // namespace

bool can_add_rows(const updates& all) {
  return all.split.inner >= column_sums::least_columns &&
         bits_to_number(all.split.length) + bits_to_number(all.indices.count) < 64;
}

void add_rows_exactly(cpu on, const updates& all, write_gate& gate) {
  const sorted_indices sorted(on, all);
  if (!gate.open(sorted.count() == all.indices.count) || sorted.count() == 0) return;
  const strip_cut strips(all.split.inner, column_sums::most_columns);
  const std::int64_t piece_ranks = piece_bytes / (strips[0].size() * all.item_bytes());
  const run_pieces runs(sorted, piece_ranks);
  const range all_strips{0, all.split.outer * strips.count()};
  const std::int64_t groups = divide_up(all_strips.size(), divide_up(piece_ranks, sorted.count()));
  for_each_piece(on, std::ssize(runs.pieces) * groups, [&](std::int64_t piece) {
    strip_adder adder(all, sorted);
    const range ranks = runs.pieces.data()[piece / groups];
    const range own = all_strips.share(piece % groups, groups);
    for (std::int64_t strip = own.first; strip < own.end; ++strip) {
      adder.select(strip / strips.count(), strips[strip % strips.count()], ranks.end);
      adder.add_runs(ranks);
    }
  });
  for (const range& run : runs.shared_runs) {
    for (std::int64_t strip = 0; strip < all_strips.end; ++strip)
      add_shared_run(on, all, sorted, strip / strips.count(), strips[strip % strips.count()], run);
  }
}

}  // namespace lanewise::detail::on_cpu

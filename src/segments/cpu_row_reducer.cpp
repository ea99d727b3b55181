#include "segments/cpu_row_reducer.hpp"

#include "core/long_chain.hpp"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "segments/cpu_row_reducer.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "cpu/vector_reducers.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::detail::on_cpu::HWY_NAMESPACE {
namespace {

// For a list with an entry for each row. Asking for as much as the longest group needs takes no
// branch, and asking with each group hides the wait behind the rows' work.
template <class Entry>
HWY_INLINE void prefetch_list(const std::byte* entries) {
  prefetch(entries, 2 * prefetch_distance, row_group::most_rows * std::int64_t{sizeof(Entry)});
}

// A group of rows is combined in registers, and a leaf of a few groups in L1. Leaves go to a chain,
// which keeps the error of a float sum from growing with its length.
template <class Reducer>
class typed_row_reducer final : public row_reducer {
  using item = typename Reducer::item;
  using partial = typename Reducer::partial;
  using vectors = vector_reducer<Reducer>;
  using lane = typename vectors::lane;
  using tag = hn::CappedTag<lane, overshoot_bytes / sizeof(lane)>;
  static constexpr auto lanes = static_cast<std::int64_t>(hn::MaxLanes(tag()));
  static constexpr std::int64_t most_leaf_rows = 256;
  // On Ice Lake, rows of one or two lines gain a tenth from 48 ahead, and rows of eight lose as
  // much.
  static constexpr std::int64_t rows_ahead_bytes = 6144;
  static constexpr std::int64_t least_rows_ahead = 12;
  static constexpr std::int64_t results_ahead_bytes = 1024;
  static constexpr bool has_floats = std::is_floating_point_v<lane> && !std::is_integral_v<item>;
  static constexpr bool is_sum = !std::is_same_v<Reducer, extreme_value<item>>;
  static_assert(sizeof(partial) <= partial_bytes);

 public:
  typed_row_reducer(const Reducer& reducer, const reduction_problem& problem, std::int64_t columns)
      : scalar_(reducer),
        vectors_(reducer),
        columns_(columns),
        rows_ahead_(std::clamp(rows_ahead_bytes / (columns * std::int64_t{sizeof(item)}),
                               least_rows_ahead, row_group::rows_ahead)),
        divides_(problem.operation == reduction::mean),
        has_final_lanes_(has_floats && problem.out_type.bytes == sizeof(lane) && !divides_ &&
                         columns % lanes == 0) {}

  void fill_neutral(std::byte* row) const override {
    std::fill_n(reinterpret_cast<item*>(row), columns_, scalar_.neutral());
  }

  void add(const row_group& group) override {
    if (leaf_rows_ + group.count > most_leaf_rows) end_leaf();
    const auto count = static_cast<std::uint8_t>(group.count);
    add_groups({group, {&count, 1}, 0, 0}, false);
  }

  void reduce_each(const short_segments& segments) override { add_groups(segments, true); }

  void add_partials(const std::byte* partials) override {
    start_chains();
    for (std::int64_t i = 0; i < columns_; ++i)
      chains_.data()[i].add(scalar_, reinterpret_cast<const partial*>(partials)[i]);
  }

  HWY_NOINLINE void store(std::int64_t first_slot, std::int64_t members) override {
    const std::int64_t divisor = std::max<std::int64_t>(members, 1);
    if constexpr (std::is_floating_point_v<lane>) {
      if (has_chains_ || leaf_rows_ == 0)
        store_partials(reinterpret_cast<std::byte*>(leaf_.data()));
      leaf_rows_ = 0;
      store_floats(first_slot, static_cast<lane>(divisor));
    } else if (has_chains_ || leaf_rows_ == 0) {
      std::array<partial, most_columns> totals;
      store_partials(reinterpret_cast<std::byte*>(totals.data()));
      store_integers(first_slot, divisor, [&](std::int64_t i) { return totals.data()[i]; });
    } else {
      leaf_rows_ = 0;
      store_integers(first_slot, divisor, [leaf = leaf_.data()](std::int64_t i) HWY_ATTR {
        return vectors::partial_of(leaf[i], 0);
      });
    }
  }

  HWY_NOINLINE void store_partials(std::byte* partials) override {
    auto* totals = reinterpret_cast<partial*>(partials);
    if (!has_chains_ && leaf_rows_ == 0) {
      std::fill_n(totals, columns_, scalar_.identity());
      return;
    }
    if (leaf_rows_ > 0) end_leaf();
    for (std::int64_t i = 0; i < columns_; ++i) totals[i] = chains_.data()[i].value();
    has_chains_ = false;
  }

 private:
  // Unless it `stores_each`, the groups stay in the leaf.
  HWY_INLINE void add_groups(const short_segments& groups, bool stores_each) {
    if constexpr (has_floats) {
      if (groups.first.weights != nullptr) return add_each<true>(groups, stores_each);
    }
    add_each<false>(groups, stores_each);
  }

  template <bool Weighs>
  HWY_NOINLINE void add_each(const short_segments& given, bool stores_each) {
    const short_segments groups = given;
    const bool skips_leaf = has_floats && stores_each && has_final_lanes_;
    row_group group = groups.first;
    std::int64_t slot = groups.first_slot;
    std::array<lane, row_group::most_rows> buffer;
    for (const std::uint8_t count : groups.counts) {
      group.count = count;
      if (group.indices != nullptr) prefetch_list<std::int64_t>(group.indices);
      const lane* weights = nullptr;
      if constexpr (Weighs) weights = weights_of(group, buffer.data());
      lane* target = leaf_.data();
      if constexpr (has_floats) {
        if (skips_leaf) target = static_cast<lane*>(scalar_.out) + slot;
      }
      add_group<Weighs>(group, weights, target);
      if (!skips_leaf) {
        leaf_rows_ += count;
        if (stores_each) store(slot, divides_ ? group.members() : 1);
      }
      group.rows += count;
      group.indices += count * group.index_bytes;
      if constexpr (Weighs) group.weights += count * sizeof(item);
      slot += groups.slot_pitch;
    }
  }

  HWY_INLINE static const lane* weights_of(const row_group& group, lane* buffer) {
    const auto* weights = reinterpret_cast<const item*>(group.weights);
    prefetch_list<item>(group.weights);
    if constexpr (std::is_same_v<item, lane>) {
      if (group.left_out == nullptr) return weights;
    }
    for (std::int64_t k = 0; k < group.count; ++k) {
      const lane weight = weights[k];
      buffer[k] = group.rows[k] != group.left_out ? weight : 0;
    }
    return buffer;
  }

  // `target` gets the totals of the group and the leaf.
  template <bool Weighs>
  HWY_INLINE void add_group(const row_group& group, const lane* weights, lane* target) {
    const std::int64_t columns = columns_;
    std::int64_t column = 0;
    if constexpr (has_floats) {
      for (; column + 7 * lanes < columns; column += 8 * lanes)
        add_vectors<8, Weighs>(group, weights, column, target);
    }
    for (; column + 3 * lanes < columns; column += 4 * lanes)
      add_vectors<4, Weighs>(group, weights, column, target);
    if (column + lanes < columns) {
      add_vectors<2, Weighs>(group, weights, column, target);
      column += 2 * lanes;
    }
    if (column < columns) add_vectors<1, Weighs>(group, weights, column, target);
  }

  template <int Vectors, bool Weighs>
  HWY_INLINE void add_vectors(const row_group& group, const lane* weights, std::int64_t column,
                              lane* target) {
    constexpr std::int64_t item_bytes = sizeof(item);
    const tag d;
    const vectors loader = vectors_;
    const std::int64_t rows_ahead = rows_ahead_;
    const std::int64_t last_byte = std::min(column + Vectors * lanes, columns_) * item_bytes - 1;
    hn::Vec<tag> totals[Vectors];
    for (auto& total : totals) total = hn::Set(d, vectors::identity);
    for (std::int64_t k = 0; k < group.count; ++k) {
      const std::byte* upcoming = group.rows[k + rows_ahead];
      for (std::int64_t done = 0; done < Vectors * lanes * item_bytes; done += line_bytes)
        __builtin_prefetch(upcoming + column * item_bytes + done);
      __builtin_prefetch(upcoming + last_byte);  // a row that is not aligned ends in one more line
      // Asking for a long row's first line earlier still measured 5% faster on Ice Lake.
      if constexpr (Vectors >= 4)
        prefetch(group.rows[k + row_group::rows_ahead], column * item_bytes);
      const item* items = reinterpret_cast<const item*>(group.rows[k]) + column;
      for (int v = 0; v < Vectors; ++v) {
        const auto loaded = loader.load(d, items + v * lanes);
        if constexpr (Weighs) {
          totals[v] = hn::MulAdd(loaded, hn::Set(d, weights[k]), totals[v]);
        } else {
          totals[v] = vectors::combine(totals[v], loaded);
        }
      }
    }
    const bool starts_leaf = leaf_rows_ == 0;
    for (int v = 0; v < Vectors; ++v) {
      const std::int64_t first = column + v * lanes;
      if (!starts_leaf) totals[v] = vectors::combine(hn::LoadU(d, leaf_.data() + first), totals[v]);
      if constexpr (has_floats) prefetch(target + first, results_ahead_bytes);
      hn::StoreU(totals[v], d, target + first);
    }
  }

  void start_chains() {
    if (!has_chains_) std::fill_n(chains_.begin(), columns_, long_chain<Reducer>(scalar_));
    has_chains_ = true;
  }

  HWY_NOINLINE void end_leaf() {
    start_chains();
    for (std::int64_t i = 0, end = columns_; i < end; ++i)
      chains_.data()[i].add(scalar_, vectors::partial_of(leaf_.data()[i], 0));
    leaf_rows_ = 0;
  }

  // From the leaf.
  HWY_INLINE void store_floats(std::int64_t first_slot, lane divisor) {
    const tag d;
    const Reducer reducer = scalar_;
    const std::int64_t columns = columns_;
    lane* const leaf = leaf_.data();
    for (std::int64_t i = 0; divides_ && i < columns; i += lanes)
      hn::StoreU(hn::Div(hn::LoadU(d, leaf + i), hn::Set(d, divisor)), d, leaf + i);
    if (columns < lanes) {
      for (std::int64_t i = 0; i < columns; ++i) reducer.store(first_slot + i, leaf[i]);
      return;
    }
    for (std::int64_t i = 0; i < columns; i += lanes) {
      const std::int64_t column = std::min(i, columns - lanes);
      const auto totals = hn::LoadU(d, leaf + column);
      if constexpr (sizeof(item) == sizeof(float16)) {
        if (reducer.narrows) {
          store_halves(nearest_halves<item>(d, totals), d,
                       static_cast<item*>(reducer.out) + first_slot + column);
          continue;
        }
      }
      hn::StoreU(totals, d, static_cast<lane*>(reducer.out) + first_slot + column);
    }
  }

  template <class Totals>
  HWY_INLINE void store_integers(std::int64_t first_slot, std::int64_t divisor,
                                 const Totals total_of) const {
    const Reducer reducer = scalar_;
    const std::int64_t columns = columns_;
    if constexpr (is_sum && sizeof(item) < sizeof(std::uint32_t)) {
      if (divides_) {
        for (std::int64_t i = 0; i < columns; ++i) {
          const auto sum = static_cast<double>(static_cast<std::int64_t>(total_of(i)));
          reducer.store(first_slot + i, bit_cast<partial>(sum / static_cast<double>(divisor)));
        }
        return;
      }
    }
    for (std::int64_t i = 0; i < columns; ++i) reducer.store(first_slot + i, total_of(i));
  }

  const Reducer scalar_;
  const vectors vectors_;
  const std::int64_t columns_;
  const std::int64_t rows_ahead_;
  const bool divides_;
  const bool has_final_lanes_;  // whole vectors of totals are the results, with no further step
  bool has_chains_ = false;
  std::int64_t leaf_rows_ = 0;
  alignas(line_bytes) std::array<lane, most_columns> leaf_;
  std::array<long_chain<Reducer>, most_columns> chains_;
};

row_reducer* new_row_reducer(const reduction_problem& problem, std::int64_t columns) {
  row_reducer* made = nullptr;
  with_value_reducer(problem, [&]<class Reducer>(const Reducer& reducer) HWY_ATTR {
    made = new typed_row_reducer<Reducer>(reducer, problem, columns);
  });
  return made;
}

}  // namespace
}  // namespace lanewise::detail::on_cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lanewise::detail::on_cpu {

HWY_EXPORT(new_row_reducer);

std::unique_ptr<row_reducer> row_reducer::make(const reduction_problem& problem,
                                               std::int64_t columns) {
  return std::unique_ptr<row_reducer>(HWY_DYNAMIC_DISPATCH(new_row_reducer)(problem, columns));
}

}  // namespace lanewise::detail::on_cpu
#endif

#include "scatter/cpu_combine.hpp"

#include <lanewise/detail/prefetch.hpp>
#include "core/widths.hpp"
#include "cpu/index_reader.hpp"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "scatter/cpu_combine.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "cpu/vector_reducers.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::detail::on_cpu::HWY_NAMESPACE {
namespace {

constexpr std::int64_t least_prefetched_table_bytes = std::int64_t{1} << 20;
constexpr std::int64_t most_rows_ahead = 32;

// These call `update(row, values)` for each of the batch.
template <class Update>
HWY_INLINE void update_rows(const updates& all, const update_batch batch, const Update update) {
  const std::int64_t row_bytes = all.row_bytes();
  const std::int64_t pitch_bytes = all.value_pitch_bytes;
  const std::int64_t head_bytes = std::min(row_bytes, prefetch_distance / 2) + line_bytes - 1;
  const std::int64_t ahead = std::min(divide_up(prefetch_distance, head_bytes), most_rows_ahead);
  for (std::int64_t i = 0; i < batch.count; ++i) {
    const std::int64_t next = std::min(i + ahead, batch.count - 1);
    prefetch(batch.out, batch.rows[next] * row_bytes, head_bytes);
    prefetch(batch.values, batch.places[next] * pitch_bytes, head_bytes);
    update(batch.out + batch.rows[i] * row_bytes, batch.values + batch.places[i] * pitch_bytes);
  }
}

template <std::int64_t Bytes, class Update>
HWY_INLINE void update_items(const updates& all, const update_batch batch, const Update update) {
  const std::int64_t pitch_bytes = all.value_pitch_bytes;
  const auto apply = [&](std::int64_t i, bool may_prefetch) HWY_ATTR {
    const std::byte* value = batch.values + batch.places[i] * pitch_bytes;
    if (may_prefetch) prefetch(value, prefetch_distance);
    update(batch.out + batch.rows[i] * Bytes, value);
  };
  if (all.slab_bytes() < least_prefetched_table_bytes)
    return for_each_row(batch.rows, batch.count, apply);
  for (std::int64_t i = 0; i < batch.count; ++i) {
    prefetch(batch.out, batch.rows[std::min(i + most_rows_ahead, batch.count - 1)] * Bytes);
    apply(i, false);
  }
}

template <std::int64_t Bytes>
void assign_items(const updates& all, const update_batch& batch) {
  update_items<Bytes>(all, batch, [](std::byte* slot, const std::byte* value) HWY_ATTR {
    std::memcpy(slot, value, Bytes);
  });
}

void assign_rows(const updates& all, const update_batch& batch) {
  const auto row_bytes = static_cast<std::size_t>(all.row_bytes());
  update_rows(all, batch, [=](std::byte* row, const std::byte* values) HWY_ATTR {
    std::memcpy(row, values, row_bytes);
  });
}

template <class Bits>
struct wrapping_sum {
  using item = Bits;

  explicit wrapping_sum(const updates& /*all*/) {}

  HWY_INLINE void update(Bits* old, const Bits* value) const {
    *old = static_cast<Bits>(*old + *value);
  }
  template <class D>
  HWY_INLINE void update(D d, Bits* old, const Bits* values) const {
    hn::StoreU(hn::Add(hn::LoadU(d, old), hn::LoadU(d, values)), d, old);
  }
};

template <class Bits>
struct extreme {
  using item = Bits;

  ordering<Bits> order;
  vector_extreme<Bits, false> keys;

  explicit extreme(const updates& all)
      : order(all.type.kind, all.winner()), keys{order.narrowed()} {}

  HWY_INLINE void update(Bits* old, const Bits* value) const {
    const Bits kept = *old;
    const Bits offered = *value;
    *old = order.key(offered) < order.key(kept) ? offered : kept;
  }
  template <class D>
  HWY_INLINE void update(D d, Bits* old, const Bits* values) const {
    const auto wins = hn::Lt(keys.load(d, values), keys.load(d, old));
    hn::StoreU(hn::IfThenElse(wins, hn::LoadU(d, values), hn::LoadU(d, old)), d, old);
  }
};

template <class Rule>
void combine_items(const updates& all, const update_batch& batch) {
  using item = typename Rule::item;
  update_items<sizeof(item)>(
      all, batch, [rule = Rule(all)](std::byte* slot, const std::byte* value) HWY_ATTR {
        rule.update(reinterpret_cast<item*>(slot), reinterpret_cast<const item*>(value));
      });
}

template <class Rule>
void combine_rows(const updates& all, const update_batch& batch) {
  using item = typename Rule::item;
  const auto update = [rule = Rule(all), columns = all.split.inner](
                          std::byte* row, const std::byte* row_values) HWY_ATTR {
    auto* old = reinterpret_cast<item*>(row);
    const auto* values = reinterpret_cast<const item*>(row_values);
    std::int64_t column = 0;
    const auto take_vectors = [&](auto d) HWY_ATTR {
      const auto lanes = static_cast<std::int64_t>(hn::Lanes(d));
      for (; column + lanes <= columns; column += lanes)
        rule.update(d, old + column, values + column);
    };
    take_vectors(hn::ScalableTag<item>());
    take_vectors(hn::CappedTag<item, 16 / sizeof(item)>());
    for (; column < columns; ++column) rule.update(old + column, values + column);
  };
  update_rows(all, batch, update);
}

combiner choose_combiner(const updates& all) {
  if (all.rule == scatter_rule::assign) {
    switch (all.row_bytes()) {
      case 1: return assign_items<1>;
      case 2: return assign_items<2>;
      case 4: return assign_items<4>;
      case 8: return assign_items<8>;
      default: return assign_rows;
    }
  }
  return with_unsigned(all.type.bytes, [&]<class Bits>(Bits) -> combiner {
    const bool has_rows = all.split.inner > 1;
    if (all.rule == scatter_rule::add)
      return has_rows ? combine_rows<wrapping_sum<Bits>> : combine_items<wrapping_sum<Bits>>;
    return has_rows ? combine_rows<extreme<Bits>> : combine_items<extreme<Bits>>;
  });
}

}  // namespace
}  // namespace lanewise::detail::on_cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lanewise::detail::on_cpu {

HWY_EXPORT(choose_combiner);

combiner combiner_for(const updates& all) { return HWY_DYNAMIC_DISPATCH(choose_combiner)(all); }

}  // namespace lanewise::detail::on_cpu
#endif

// Reduces adjacent items: a row, a part of one, or a segment.
// Like all that depends on the instruction set, it is included once for each.
#if defined(LANEWISE_REDUCE_RUNS) == defined(HWY_TARGET_TOGGLE)
#ifdef LANEWISE_REDUCE_RUNS
#undef LANEWISE_REDUCE_RUNS
#else
#define LANEWISE_REDUCE_RUNS
#endif

#include <lanewise/detail/prefetch.hpp>
#include "core/long_chain.hpp"
#include "cpu/vector_reducers.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::detail::on_cpu::HWY_NAMESPACE {

template <class Vectors, class D>
HWY_INLINE auto fold_lanes(D /*d*/, hn::Vec<D> lanes) {
  if constexpr (hn::MaxLanes(D()) == 1) {
    return hn::GetLane(lanes);
  } else {
    const hn::Half<D> half;
    return fold_lanes<Vectors>(half,
                               Vectors::combine(LowerHalf(half, lanes), UpperHalf(half, lanes)));
  }
}

// Of at most one vector's worth.
template <class Reducer, class D>
HWY_INLINE auto load_first(const array_reducer<Reducer>& array, D d,
                           const typename Reducer::item* items, std::int64_t count) {
  return hn::IfThenElse(hn::FirstN(d, static_cast<std::size_t>(count)), array.load_within(d, items),
                        hn::Set(d, array.identity));
}

template <class Reducer>
using full_tag = hn::ScalableTag<typename vector_reducer<Reducer>::lane>;

// It loads 16 bytes or more: GCC 12 crashes on masking fewer that it has widened.
template <class Reducer>
using few_tag = hn::CappedTag<typename vector_reducer<Reducer>::lane,
                              std::max<std::size_t>(4, 16 / sizeof(typename Reducer::item))>;

// No float then passes through more than 80 additions.
template <class Reducer>
inline constexpr auto leaf_items =
    static_cast<std::int64_t>(256 * hn::MaxLanes(full_tag<Reducer>()));

template <class Reducer>
HWY_INLINE auto reduce_leaf(const array_reducer<Reducer>& array,
                            const typename Reducer::item* items, std::int64_t count) {
  using vectors = vector_reducer<Reducer>;
  const few_tag<Reducer> few;
  const full_tag<Reducer> d;
  constexpr auto lanes = static_cast<std::int64_t>(hn::MaxLanes(d));
  constexpr std::int64_t vector_bytes = lanes * std::int64_t{sizeof(*items)};
  prefetch_run(items, array.ahead);
  if (count <= static_cast<std::int64_t>(hn::MaxLanes(few)))
    return fold_lanes<vectors>(few, load_first(array, few, items, count));

  auto total = hn::Set(d, array.identity);
  if (count > 4 * lanes) {
    std::array<hn::Vec<decltype(d)>, 4> ways{total, total, total, total};
    for (; count > 4 * lanes; count -= 4 * lanes, items += 4 * lanes) {
      array.bypasses_caches ? prefetch_past_caches(items, 4 * vector_bytes)
                            : prefetch_run(items, array.ahead, 4 * vector_bytes);
      for (std::size_t way = 0; way < 4; ++way)
        ways[way] = vectors::combine(ways[way], array.load(d, items + way * lanes));
    }
    total =
        vectors::combine(vectors::combine(ways[0], ways[1]), vectors::combine(ways[2], ways[3]));
  }
  for (; count > lanes; count -= lanes, items += lanes) {
    prefetch_run(items, array.ahead + vector_bytes);
    total = vectors::combine(total, array.load(d, items));
  }
  return fold_lanes<vectors>(d, vectors::combine(total, load_first(array, d, items, count)));
}

// For a run that fits some vectors, all of which lie in the array. No branch depends on its length.
// Not for positions.
template <int Vectors, class Reducer, class D>
HWY_INLINE auto reduce_short_run(const array_reducer<Reducer>& array, D d,
                                 const typename Reducer::item* items, std::int64_t count) {
  using vectors = vector_reducer<Reducer>;
  constexpr auto lanes = static_cast<std::int64_t>(hn::MaxLanes(D()));
  prefetch_run(items, array.ahead, Vectors * lanes * std::int64_t{sizeof(*items)});
  const hn::RebindToSigned<D> di;
  using place = hn::TFromD<decltype(di)>;
  const auto part = [&](std::int64_t first) HWY_ATTR {
    const auto wanted = Vectors == 1
                            ? hn::FirstN(d, static_cast<std::size_t>(count))
                            : hn::RebindMask(d, hn::Lt(hn::Iota(di, static_cast<place>(first)),
                                                       hn::Set(di, static_cast<place>(count))));
    return hn::IfThenElse(wanted, array.load(d, items + first), hn::Set(d, array.identity));
  };
  auto total = part(0);
  for (int i = 1; i < Vectors; ++i) total = vectors::combine(total, part(i * lanes));
  return array.partial_of(fold_lanes<vectors>(d, total), 0);
}

// The first item with the candidate's rank lies at its position or soon after.
template <class Reducer>
HWY_INLINE candidate located(const array_reducer<Reducer>& array, const typename Reducer::item* row,
                             candidate best) {
  using bits = typename Reducer::item;
  const full_tag<Reducer> d;
  const auto rank = hn::Set(d, static_cast<bits>(best.rank >> ordering<bits>::spare_bits));
  for (;; best.position += static_cast<std::int64_t>(hn::Lanes(d))) {
    const std::intptr_t lane =
        hn::FindFirstTrue(d, hn::Eq(array.load_within(d, row + best.position), rank));
    if (lane >= 0) return {best.rank, best.position + lane};
  }
}

template <class Reducer>
HWY_NOINLINE auto reduce_leaves(const array_reducer<Reducer>& shared,
                                const typename Reducer::item* row, std::int64_t first,
                                std::int64_t end) {
  const array_reducer<Reducer> array = shared;
  long_chain<Reducer> total(array.scalar);
  for (; first < end; first += leaf_items<Reducer>)
    total.add(
        array.scalar,
        array.partial_of(
            reduce_leaf(array, row + first, std::min(end - first, leaf_items<Reducer>)), first));
  return total.value();
}

// Items [first, end) of a row. Only a sum or a segment can be empty.
template <class Reducer>
HWY_INLINE typename Reducer::partial reduce_run(const array_reducer<Reducer>& array,
                                                const typename Reducer::item* row,
                                                std::int64_t first, std::int64_t end) {
  const auto total = end - first <= leaf_items<Reducer>
                         ? array.partial_of(reduce_leaf(array, row + first, end - first), first)
                         : reduce_leaves(array, row, first, end);
  if constexpr (finds_positions<Reducer>) {
    return located(array, row, total);
  } else {
    return total;
  }
}

}  // namespace lanewise::detail::on_cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

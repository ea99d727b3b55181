// Reduces by halving, with short chains at the leaves. That bounds a float sum's rounding error by
// the logarithm of its length, down columns as well as along rows.
#include "core/offset_list.hpp"
#include "core/reducers.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace lanewise::detail::on_cpu {
namespace {

constexpr std::int64_t longest_chain = 32;
constexpr std::int64_t row_lanes = 16;  // independent chains, which the compiler can vectorise
constexpr std::int64_t columns_at_once = 128;

template <class Reducer, class Partial = typename Reducer::partial>
Partial reduce_row(const Reducer& reducer, const typename Reducer::item* row, std::int64_t first,
                   std::int64_t end) {
  if (end - first > longest_chain * row_lanes) {
    const std::int64_t middle = first + (end - first) / (2 * row_lanes) * row_lanes;
    return reducer(reduce_row(reducer, row, first, middle), reduce_row(reducer, row, middle, end));
  }
  Partial total = reducer.identity();
  if (end - first >= row_lanes) {
    std::array<Partial, row_lanes> lanes;
    lanes.fill(total);
    for (; end - first >= row_lanes; first += row_lanes) {
      for (std::int64_t position = first; Partial& lane : lanes) {
        lane = reducer(lane, reducer.lift(row[position], position));
        ++position;
      }
    }
    for (const Partial& lane : lanes) total = reducer(total, lane);
  }
  for (; first < end; ++first) total = reducer(total, reducer.lift(row[first], first));
  return total;
}

// Sets `totals` from rows [first, end) of as many adjacent columns.
template <class Reducer, class Partial = typename Reducer::partial>
void reduce_columns(const Reducer& reducer, const typename Reducer::item* columns,
                    std::int64_t row_items, std::int64_t first, std::int64_t end,
                    std::span<Partial> totals) {
  if (end - first > longest_chain) {
    const std::int64_t middle = first + (end - first) / 2;
    std::array<Partial, columns_at_once> lower;
    reduce_columns(reducer, columns, row_items, first, middle, totals);
    reduce_columns(reducer, columns, row_items, middle, end,
                   std::span(lower.data(), totals.size()));
    for (std::size_t i = 0; i < totals.size(); ++i) totals[i] = reducer(totals[i], lower[i]);
    return;
  }
  std::ranges::fill(totals, reducer.identity());
  for (std::int64_t row = first; row < end; ++row) {
    const auto* items = columns + row * row_items;
    for (std::size_t i = 0; i < totals.size(); ++i) {
      totals[i] = reducer(totals[i], reducer.lift(items[i], row));
    }
  }
}

template <class Reducer>
void reduce_slab(const Reducer& reducer, const typename Reducer::item* items,
                 const axis_split& split, std::int64_t slot) {
  if (split.inner == 1) return reducer.store(slot, reduce_row(reducer, items, 0, split.length));
  for (std::int64_t column = 0; column < split.inner; column += columns_at_once) {
    std::array<typename Reducer::partial, columns_at_once> storage;
    const std::span totals(
        storage.data(), static_cast<std::size_t>(std::min(columns_at_once, split.inner - column)));
    // An empty input may be a null pointer, which takes no offset.
    const auto* columns = split.length > 0 ? items + column : items;
    reduce_columns(reducer, columns, split.inner, 0, split.length, totals);
    for (const auto& total : totals) reducer.store(slot++, total);
  }
}

}  // namespace

void reduce(const reduction_problem& problem) {
  const axis_split split = problem.split;
  with_reducer(problem, [&]<class Reducer>(const Reducer& reducer) {
    const auto* items = static_cast<const typename Reducer::item*>(problem.in);
    for (std::int64_t slab = 0; slab < split.outer; ++slab) {
      reduce_slab(reducer, items + slab * split.length * split.inner, split, slab * split.inner);
    }
  });
}

std::optional<bad_index> reduce_segments(const segment_problem& problem) {
  const offset_list offsets(problem);
  for (std::int64_t i = 0; problem.raises && i <= problem.segments; ++i) {
    const std::uint64_t bits = offsets.bits(i);
    if (!offsets.in_range(bits) || (i > 0 && bits < offsets.bits(i - 1))) return bad_index{i, bits};
  }
  with_value_reducer(problem.reduce, [&]<class Reducer>(const Reducer& reducer) {
    const auto* items = static_cast<const typename Reducer::item*>(problem.reduce.in);
    for (std::int64_t i = 0; i < problem.segments; ++i) {
      reducer.store(i, reduce_row(reducer, items, offsets[i], offsets[i + 1]));
    }
  });
  return std::nullopt;
}

}  // namespace lanewise::detail::on_cpu

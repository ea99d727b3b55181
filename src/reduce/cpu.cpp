#include "core/long_chain.hpp"
#include "cpu/tiles.hpp"
#include "reduce/cpu_means.hpp"
#include "reduce/problem.hpp"

#include <memory>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reduce/cpu.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "reduce/cpu_columns.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::detail::on_cpu::HWY_NAMESPACE {
namespace {

// Many tiles let the threads finish together, but one of columns has a partial result for each.
constexpr std::int64_t enough_row_tiles = 2048;
constexpr std::int64_t enough_column_tiles = 256;

// Rows that fit one vector, where every instruction counts. Returns the first that is left.
template <class D, class Reducer>
HWY_NOINLINE std::int64_t reduce_short_rows(const array_reducer<Reducer>& shared,
                                            std::int64_t length, std::int64_t first,
                                            std::int64_t end) {
  const D d;
  const array_reducer<Reducer> array = shared;
  end = std::min(end, (array.end - array.items - static_cast<std::int64_t>(hn::Lanes(d))) / length);
  for (; first < end; ++first) {
    array.scalar.store(first, reduce_short_run<1>(array, d, array.items + first * length, length));
  }
  return first;
}

// Calls `emit(slot, partial)` for each of the tile's results.
template <class Reducer, class Emit>
HWY_NOINLINE void reduce_tile(const array_reducer<Reducer>& shared, const axis_split split,
                              const tile own, const Emit emit) {
  const array_reducer<Reducer> array = shared;
  if (split.inner == 1) {
    std::int64_t slab = own.first_slab;
    const std::int64_t end = slab + own.slabs;
    if constexpr (!finds_positions<Reducer>) {
      const auto length = static_cast<std::size_t>(split.length);
      if (length <= hn::MaxLanes(few_tag<Reducer>())) {
        slab = reduce_short_rows<few_tag<Reducer>>(array, split.length, slab, end);
      } else if (length <= hn::MaxLanes(full_tag<Reducer>())) {
        slab = reduce_short_rows<full_tag<Reducer>>(array, split.length, slab, end);
      }
    }
    for (; slab < end; ++slab)
      emit(slab, reduce_run(array, array.items + slab * split.length, own.first_row,
                            own.first_row + own.rows));
    return;
  }
  column_reducer<Reducer> columns(array, split, own);
  for (std::int64_t slab = own.first_slab; slab < own.first_slab + own.slabs; ++slab) {
    columns.reduce(array.items + slab * split.length * split.inner,
                   [&](std::int64_t column, const auto& total)
                       HWY_ATTR { emit(slab * split.inner + own.first_column + column, total); });
  }
}

// Of partial results laid out as [parts, results].
template <class Reducer>
void combine_parts(cpu on, const Reducer& reducer, const typename Reducer::partial* kept,
                   std::int64_t parts, std::int64_t results) {
  constexpr std::int64_t strip = 32;
  if (parts * results < piece_bytes / line_bytes) on.threads = 1;
  for_each_piece(on, divide_up(results, strip), [&](std::int64_t piece) {
    const std::int64_t first = piece * strip;
    const std::int64_t width = std::min(strip, results - first);
    std::array<long_chain<Reducer>, strip> totals;
    totals.fill(long_chain<Reducer>(reducer));
    for (std::int64_t part = 0; part < parts; ++part) {
      for (std::int64_t i = 0; i < width; ++i)
        totals.data()[i].add(reducer, kept[part * results + first + i]);
    }
    for (std::int64_t i = 0; i < width; ++i) reducer.store(first + i, totals.data()[i].value());
  });
}

template <class Reducer>
void reduce_with(cpu on, const Reducer& reducer, const reduction_problem& problem) {
  using partial = typename Reducer::partial;
  const axis_split split = problem.split;
  const std::int64_t results = split.outer * split.inner;
  if (split.length == 0) {
    for (std::int64_t slot = 0; slot < results; ++slot) reducer.store(slot, reducer.identity());
    return;
  }
  const array_reducer<Reducer> array(reducer, problem);
  const tiling tiles(split, sizeof(*array.items), most_columns,
                     split.inner == 1 ? enough_row_tiles : enough_column_tiles);
  const auto parts = tiles.parts() > 1 ? std::make_unique_for_overwrite<partial[]>(
                                             static_cast<std::size_t>(tiles.parts() * results))
                                       : nullptr;
  tiles.for_each(on, [&](const tile& own) {
    partial* kept = parts ? parts.get() + own.part * results : nullptr;
    reduce_tile(array, split, own, [reducer, kept](std::int64_t slot, const partial& total) {
      kept != nullptr ? void(kept[slot] = total) : reducer.store(slot, total);
    });
  });
  if (parts) combine_parts(on, reducer, parts.get(), tiles.parts(), results);
}

void reduce_tiles(cpu on, const reduction_problem& problem) {
  with_reducer(problem, [&](const auto& reducer) { reduce_with(on, reducer, problem); });
}

}  // namespace
}  // namespace lanewise::detail::on_cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lanewise::detail::on_cpu {

HWY_EXPORT(reduce_tiles);

void reduce_undivided(cpu on, const reduction_problem& problem) {
  HWY_DYNAMIC_DISPATCH(reduce_tiles)(on, problem);
}

void reduce(cpu on, const reduction_problem& problem) {
  const auto run = [on](const reduction_problem& given) { reduce_undivided(on, given); };
  if (problem.operation != reduction::mean) return run(problem);
  const axis_split split = problem.split;
  sum_and_divide(
      on, problem, split.outer * split.inner, [split](std::int64_t) { return split.length; }, run);
}

}  // namespace lanewise::detail::on_cpu
#endif

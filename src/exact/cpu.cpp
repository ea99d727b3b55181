#include <lanewise/detail/prefetch.hpp>
#include "core/widths.hpp"
#include "cpu/tiles.hpp"
#include "exact/cpu_short_axis.hpp"
#include "exact/cpu_total.hpp"
#include "exact/problem.hpp"

#include <cmath>
#include <mutex>
#include <utility>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "exact/cpu.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "cpu/vector_reducers.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::detail::on_cpu::HWY_NAMESPACE {
namespace {

constexpr int chunk_bits = 10;
constexpr std::int64_t chunk_items = 1 << chunk_bits;
constexpr std::int64_t step_items = 32;  // a multiple of every vector
template <class Float>
constexpr std::int64_t strip_columns = sizeof(Float) == 8 ? 4 : 8;  // turned on the stack
static_assert(chunk_items <= exact_total::most_at_once);

// Biased, and of the items that are not zero. The least may be one too low.
struct exponent_range {
  int least;
  int greatest;
  std::int64_t negative_zeros;
};

template <class Float>
HWY_INLINE exponent_range exponents_of(const Float* items, std::int64_t count) {
  using bits = hwy::MakeUnsigned<Float>;
  const hn::ScalableTag<bits> d;
  // Only the top 32 bits matter, and some instruction sets cannot compare more.
  const std::conditional_t<hn::MaxLanes(d) == 1, decltype(d), hn::ScalableTag<std::uint32_t>> words;
  auto least = hn::Not(hn::Zero(words));
  auto greatest = hn::Zero(words);
  auto zeros = hn::Zero(d);
  for (std::int64_t i = 0; i < count; i += static_cast<std::int64_t>(hn::Lanes(d))) {
    prefetch(items + i, 2 * chunk_items * std::int64_t{sizeof(Float)});
    const auto item = hn::BitCast(d, hn::LoadU(hn::ScalableTag<Float>(), items + i));
    const auto magnitude = hn::Add(item, item);
    greatest = hn::Max(greatest, hn::BitCast(words, magnitude));
    least = hn::Min(least, hn::BitCast(words, hn::Sub(magnitude, hn::Set(d, 1))));
    zeros = hn::Sub(
        zeros,
        hn::VecFromMask(d, hn::Eq(item, hn::Set(d, static_cast<bits>(format_of<Float>.sign())))));
  }
  constexpr int shift = format_of<Float>.precision;
  return {static_cast<int>(hn::GetLane(hn::MinOfLanes(d, hn::BitCast(d, least))) >> shift),
          static_cast<int>(hn::GetLane(hn::MaxOfLanes(d, hn::BitCast(d, greatest))) >> shift),
          static_cast<std::int64_t>(hn::GetLane(hn::SumOfLanes(d, zeros)))};
}

// Adds in doubles. With `Splits`, each item goes to a total that starts at `offset`, and what that
// rounds away goes to a second one.
template <bool Splits, class Float>
HWY_INLINE std::array<double, 2> add_in_doubles(const Float* items, std::int64_t count,
                                                double offset) {
  const hn::CappedTag<double, step_items / 4> d;
  constexpr auto lanes = static_cast<std::int64_t>(hn::MaxLanes(d));
  const auto start = hn::Set(d, offset);
  std::array<hn::Vec<decltype(d)>, 4> highs{start, start, start, start};
  std::array<hn::Vec<decltype(d)>, 4> lows{hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
  for (const Float* end = items + count; items < end;) {
    for (std::size_t way = 0; way < 4; ++way, items += lanes) {
      auto item = hn::Zero(d);
      if constexpr (sizeof(Float) == sizeof(double)) {
        item = hn::LoadU(d, items);
      } else {
        item = hn::PromoteTo(d, hn::LoadU(hn::Rebind<float, decltype(d)>(), items));
      }
      const auto high = hn::Add(highs[way], item);
      if constexpr (Splits)
        lows[way] = hn::Add(lows[way], hn::Sub(item, hn::Sub(high, highs[way])));
      highs[way] = high;
    }
  }
  auto high = hn::Zero(d);
  auto low = hn::Zero(d);
  for (std::size_t way = 0; way < 4; ++way) {
    high = hn::Add(high, hn::Sub(highs[way], start));
    low = hn::Add(low, lows[way]);
  }
  return {hn::GetLane(hn::SumOfLanes(d, high)), hn::GetLane(hn::SumOfLanes(d, low))};
}

// Where a chunk's exponents lie close together, one or two doubles hold its sum exactly. Subnormals
// go the slow way, since the caller may have set the processor to flush them.
template <class Float>
HWY_INLINE bool try_in_doubles(exact_total& total, const Float* items, std::int64_t count) {
  constexpr float_format format = format_of<Float>;
  constexpr int bias = (1 << (format.exponent_bits - 1)) - 1;
  constexpr int bits_per_double = 53 - chunk_bits;
  constexpr int headroom = chunk_bits + 3;
  const auto [least, greatest, zeros] = exponents_of(items, count);
  const int span = greatest - least + format.precision;
  if (least == 0 || least - bias - format.precision < -1022 || greatest > 2 * bias ||
      greatest - bias + headroom > 1023 || span > 2 * bits_per_double - 3)
    return false;
  const auto sums =
      span <= bits_per_double
          ? add_in_doubles<false>(items, count, 0)
          : add_in_doubles<true>(items, count, std::ldexp(1.5, greatest - bias + headroom));
  for (const double& sum : sums) total.add(&sum, sum != 0 ? 1 : 0);
  total.count_special(negative_zeros, zeros);
  return true;
}

template <class Float>
void add_chunk(exact_total& total, const Float* items, std::int64_t count) {
  std::int64_t quick = count / step_items * step_items;
  if constexpr (sizeof(Float) == 2) {
    const hn::CappedTag<float, step_items> d;
    std::array<float, chunk_items> widened;
    prefetch(items, prefetch_distance, quick * 2);
    for (std::size_t i = 0; std::cmp_less(i, quick); i += hn::Lanes(d))
      hn::StoreU(load_widened(d, items + i), d, &widened[i]);
    if (quick > 0 && !try_in_doubles(total, widened.data(), quick)) quick = 0;
  } else {
    if (quick > 0 && !try_in_doubles(total, items, quick)) quick = 0;
  }
  total.add(items + quick, count - quick);
}

template <class Float>
HWY_NOINLINE void add_strip(exact_total* totals, const Float* first, std::int64_t rows,
                            std::int64_t columns, std::int64_t pitch) {
  std::array<std::array<Float, chunk_items + step_items>, strip_columns<Float>> turned;
  for (std::int64_t i = 0; i < rows; ++i) {
    prefetch(first + i * pitch, 16 * pitch * std::int64_t{sizeof(Float)});
    for (std::int64_t column = 0; column < columns; ++column)
      turned.data()[column].data()[i] = first[i * pitch + column];
  }
  for (std::int64_t column = 0; column < columns; ++column)
    add_chunk(totals[column], turned.data()[column].data(), rows);
}

// Adds the tile's columns of one slab into `totals`.
template <class Float>
void add_columns(exact_total* totals, const Float* slab, std::int64_t pitch, const tile& own) {
  for (std::int64_t row = own.first_row, end = row + own.rows; row < end; row += chunk_items) {
    const std::int64_t count = std::min(chunk_items, end - row);
    const Float* first = slab + row * pitch + own.first_column;
    pitch == 1 ? add_chunk(*totals, first, count)
               : add_strip(totals, first, count, own.columns, pitch);
  }
}

// Adds the only result to `state` if there is one, and otherwise rounds each into the output.
template <class Float>
void sum_exactly(cpu on, const reduction_problem& problem, std::int64_t* state) {
  constexpr std::int64_t enough_tiles = 256;
  const axis_split split = problem.split;
  const float_format format = float_format::of(problem.out_type);
  const auto finish = [&](std::int64_t slot, const exact_total& total) {
    state != nullptr ? total.add_to(state, split.length)
                     : format.store(problem.out, slot, total.round(split.length, format));
  };
  const tiling tiles(split, sizeof(Float), strip_columns<Float>, enough_tiles);
  std::vector<exact_total> merged(
      static_cast<std::size_t>(tiles.parts() > 1 ? split.outer * split.inner : 0));
  std::mutex merging;
  tiles.for_each(on, [&](const tile& own) {
    std::array<exact_total, strip_columns<Float>> totals;
    for (std::int64_t slab = own.first_slab; slab < own.first_slab + own.slabs; ++slab) {
      add_columns(totals.data(),
                  static_cast<const Float*>(problem.in) + slab * split.length * split.inner,
                  split.inner, own);
      for (std::int64_t column = 0; column < own.columns; ++column) {
        const std::int64_t slot = slab * split.inner + own.first_column + column;
        if (merged.empty()) {
          finish(slot, totals.data()[column]);
        } else {
          const std::scoped_lock lock(merging);
          merged.data()[slot].merge(totals.data()[column]);
        }
        totals.data()[column] = {};
      }
    }
  });
  for (std::int64_t slot = 0; const exact_total& total : merged) finish(slot++, total);
}

void sum_any_exactly(cpu on, const reduction_problem& problem, std::int64_t* state) {
  with_float(problem.in_type, [&]<class Float>(Float) { sum_exactly<Float>(on, problem, state); });
}

}  // namespace
}  // namespace lanewise::detail::on_cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lanewise::detail::on_cpu {

HWY_EXPORT(sum_any_exactly);

void exact_sum(cpu on, const reduction_problem& problem) {
  if (has_short_axis(problem)) return sum_short_axis(on, problem);
  HWY_DYNAMIC_DISPATCH(sum_any_exactly)(on, problem, nullptr);
}

void exact_add(cpu on, const reduction_problem& whole, std::int64_t* state) {
  HWY_DYNAMIC_DISPATCH(sum_any_exactly)(on, whole, state);
}

}  // namespace lanewise::detail::on_cpu
#endif

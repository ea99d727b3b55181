#include "cpu/tiles.hpp"
#include "reduce/cpu_means.hpp"
#include "reduce/problem.hpp"
#include "segments/cpu_pieces.hpp"
#include "segments/cpu_rows.hpp"
#include "segments/offset_list.hpp"
#include "segments/problem.hpp"

#include <atomic>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "segments/cpu.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "cpu/reduce_runs.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::detail::on_cpu::HWY_NAMESPACE {
namespace {

constexpr std::int64_t batch = 256;

// Confines `count` offsets. Returns whether any was out of range, or below the one before it.
HWY_NOINLINE bool read_offsets(const segment_problem& problem, std::int64_t first,
                               std::int64_t count, std::int64_t* confined) {
  const offset_list offsets(problem);
  const auto most = static_cast<std::uint64_t>(problem.members());
  std::uint64_t signs = 0;  // of all that must not be negative
  with_unsigned(problem.offset_type.bytes, [&]<class Bits>(Bits) HWY_ATTR {
    const auto* bits = static_cast<const Bits*>(offsets.address(first));
    prefetch(bits, prefetch_distance, count * std::int64_t{sizeof(Bits)});
    for (std::int64_t i = 0; i < count; ++i) confined[i] = static_cast<std::int64_t>(bits[i]);
    for (std::int64_t i = 1; i < count; ++i)
      signs |= (std::uint64_t{bits[i]} - bits[i - 1]) | bits[i];
    signs |= bits[0] | (most - bits[count - 1]) |
             (offsets.is_negative(bits[count - 1]) ? UINT64_MAX : 0);
  });
  if (signs >> 63 == 0) return false;
  for (std::int64_t i = 0; i < count; ++i) confined[i] = offsets[first + i];
  return true;
}

std::optional<bad_index> first_bad_offset(cpu on, const segment_problem& problem) {
  constexpr std::int64_t piece_segments = piece_bytes / sizeof(std::int32_t);
  const offset_list offsets(problem);
  std::atomic<bool> any_bad = false;
  for_each_piece(on, divide_up(problem.segments, piece_segments), [&](std::int64_t piece) {
    std::array<std::int64_t, batch + 1> bounds;
    const std::int64_t end = std::min((piece + 1) * piece_segments, problem.segments);
    for (std::int64_t first = piece * piece_segments; first < end; first += batch) {
      if (read_offsets(problem, first, std::min(batch, end - first) + 1, bounds.data()))
        any_bad = true;
    }
  });
  for (std::int64_t i = 0; any_bad && i <= problem.segments; ++i) {
    const std::uint64_t bits = offsets.bits(i);
    if (!offsets.in_range(bits) || (i > 0 && bits < offsets.bits(i - 1))) return bad_index{i, bits};
  }
  return std::nullopt;
}

// Takes segments as long as each fits one vector that lies in the array. Returns the first that is
// left.
template <class D, class Reducer, class Bits>
HWY_NOINLINE std::int64_t reduce_short(const array_reducer<Reducer>& shared, const Bits* offsets,
                                       std::int64_t first, std::int64_t end) {
  constexpr auto lanes = static_cast<std::int64_t>(hn::MaxLanes(D()));
  const array_reducer<Reducer> array = shared;
  const auto limit =
      static_cast<std::uint64_t>(std::clamp<std::int64_t>(array.end - array.items, lanes,
                                                          std::numeric_limits<Bits>::max() / 2) -
                                 lanes);
  for (; first < end; ++first) {
    const std::uint64_t start = offsets[first];
    const std::uint64_t length = offsets[first + 1] - start;
    if (start >= limit || length > hn::MaxLanes(D())) break;
    prefetch(offsets + first, prefetch_distance);
    array.scalar.store(first, reduce_short_run<1>(array, D(), array.items + start,
                                                  static_cast<std::int64_t>(length)));
  }
  return first;
}

template <class Reducer>
HWY_NOINLINE void reduce_range(const array_reducer<Reducer>& shared, const segment_problem& problem,
                               std::int64_t first, std::int64_t end) {
  const array_reducer<Reducer> array = shared;
  constexpr auto lanes = static_cast<int>(hn::MaxLanes(full_tag<Reducer>()));
  constexpr int vectors = std::clamp(64 / lanes, 1, 3);  // a signed byte can number their lanes
  constexpr std::int64_t reach = std::int64_t{vectors} * lanes;
  std::array<std::int64_t, batch + 1> storage;
  const std::int64_t* bounds = storage.data();
  for (; first < end; first += batch) {
    const std::int64_t count = std::min(batch, end - first);
    std::int64_t done = 0;
    const auto try_short = [&]<class Bits>(Bits) {
      const Bits* offsets = static_cast<const Bits*>(problem.offsets);
      done = reduce_short<few_tag<Reducer>>(array, offsets, first, first + count);
      done = reduce_short<full_tag<Reducer>>(array, offsets, done, first + count) - first;
    };
    if (problem.offset_type.bytes == 4) try_short(std::uint32_t{});
    if (problem.offset_type.bytes == 8) try_short(std::uint64_t{});
    if (done < count) read_offsets(problem, first, count + 1, storage.data());
    // Where most segments are short but uneven, a loop over each one's vectors is mispredicted.
    const bool mostly_short =
        done < count && bounds[count] - bounds[done] <= (count - done) * reach;
    const std::int64_t limit = mostly_short ? array.end - array.items - reach : 0;
    for (std::int64_t i = done; i < count; ++i) {
      const std::int64_t length = std::max<std::int64_t>(bounds[i + 1] - bounds[i], 0);
      array.scalar.store(first + i,
                         bounds[i] < limit && length <= reach
                             ? reduce_short_run<vectors>(array, full_tag<Reducer>(),
                                                         array.items + bounds[i], length)
                             : reduce_run(array, array.items, bounds[i], bounds[i] + length));
    }
  }
}

template <class Reducer>
void reduce_items_with(cpu on, const Reducer& reducer, const segment_problem& problem) {
  const array_reducer<Reducer> array(reducer, problem.reduce);
  const segment_pieces pieces(on, problem, sizeof(*array.items));
  for_each_piece(on, pieces.count(), [&](std::int64_t piece) {
    const range own = pieces.segments_of(piece);
    reduce_range(array, problem, own.first, own.end);
  });
  const offset_list offsets(problem);
  for (const std::int64_t segment : pieces.huge_segments()) {
    reduction_problem whole = problem.reduce;
    whole.in = array.items + offsets[segment];
    whole.out = static_cast<std::byte*>(whole.out) +
                segment * static_cast<std::int64_t>(whole.out_type.bytes);
    whole.split.length = offsets[segment + 1] - offsets[segment];
    reduce_undivided(on, whole);
  }
}

void reduce_items(cpu on, const segment_problem& problem) {
  with_value_reducer(problem.reduce,
                     [&](const auto& reducer) { reduce_items_with(on, reducer, problem); });
}

}  // namespace
}  // namespace lanewise::detail::on_cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lanewise::detail::on_cpu {

HWY_EXPORT(first_bad_offset);
HWY_EXPORT(reduce_items);

std::optional<bad_index> reduce_segments(cpu on, const segment_problem& problem) {
  if (problem.raises) {
    if (const auto bad = HWY_DYNAMIC_DISPATCH(first_bad_offset)(on, problem)) return bad;
  }
  if (!problem.has_single_items()) {
    reduce_segments_of_rows(on, problem);
  } else if (problem.reduce.operation != reduction::mean) {
    HWY_DYNAMIC_DISPATCH(reduce_items)(on, problem);
  } else {
    const auto length_of = [offsets = offset_list(problem)](std::int64_t segment) {
      return offsets[segment + 1] - offsets[segment];
    };
    sum_and_divide(on, problem.reduce, problem.segments, length_of,
                   [&](const reduction_problem& sums) {
                     segment_problem undivided = problem;
                     undivided.reduce = sums;
                     HWY_DYNAMIC_DISPATCH(reduce_items)(on, undivided);
                   });
  }
  return std::nullopt;
}

}  // namespace lanewise::detail::on_cpu
#endif

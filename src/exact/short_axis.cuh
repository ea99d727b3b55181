// Exact sums along a short axis, where setting up and rounding long digits would cost far more than
// the items. A team of adjacent lanes encloses each sum, and only a sum left in doubt is redone.
#pragma once

#include "block/scan.cuh"
#include "core/problems.hpp"
#include "exact/cell.cuh"

#include <algorithm>
#include <bit>

namespace lanewise::detail::on_gpu {

template <class Item>
struct short_axis_job {
  const Item* items;
  std::int64_t results;
  int length;
  std::int64_t inner;
  int lane_bits;  // of a team
  void* out;
  item_type out_type;

  [[nodiscard]] __device__ const Item* column_of(std::int64_t result) const {
    const std::int64_t slab = inner == 1 ? result : result < inner ? 0 : result / inner;
    return items + result + slab * inner * (length - 1);
  }
};

template <class Item>
__noinline__ __device__ std::uint64_t sum_in_digits(const Item* column, int length,
                                                    std::int64_t pitch, float_format format) {
  private_exact_sum<widened_t<Item>> sum;
  for (int i = 0; i < length; ++i) sum.cell().add(column[i * pitch]);
  return sum.round(format);
}

// A team works on several sums at once, so that even the shortest keep enough loads in flight.
template <class Tuning, class Bounds, class Item>
__global__ void __launch_bounds__(Tuning::threads, Tuning::blocks_per_multiprocessor)
    exact_short_sums_kernel(const __grid_constant__ short_axis_job<Item> job) {
  constexpr int sums = Tuning::template sums_per_team<Item>;
  constexpr int in_flight = Tuning::items_in_flight;
  const int lanes = 1 << job.lane_bits;
  const auto lane = static_cast<int>(threadIdx.x) & (lanes - 1);
  const auto result_of = [&](int sum) {
    return ((std::int64_t{blockIdx.x} * sums + sum) * Tuning::threads + threadIdx.x) >>
           job.lane_bits;
  };
  const Item* columns[sums];
  Bounds bounds[sums];
  LANEWISE_UNROLL
  for (int sum = 0; sum < sums; ++sum) {
    columns[sum] = job.column_of(::min(result_of(sum), job.results - 1));
    bounds[sum] = Bounds::empty();
  }

#pragma unroll 1
  for (int first = lane; first < job.length; first += in_flight * lanes) {
    Item loaded[in_flight][sums];
    LANEWISE_UNROLL
    for (int i = 0; i < in_flight; ++i) {
      if (first + i * lanes >= job.length) break;
      LANEWISE_UNROLL
      for (int sum = 0; sum < sums; ++sum)
        loaded[i][sum] = columns[sum][(first + i * lanes) * job.inner];
    }
    LANEWISE_UNROLL
    for (int i = 0; i < in_flight; ++i) {
      if (first + i * lanes >= job.length) break;
      LANEWISE_UNROLL
      for (int sum = 0; sum < sums; ++sum)
        bounds[sum].add(static_cast<widened_t<Item>>(loaded[i][sum]));
    }
  }

  const float_format format = float_format::of(job.out_type);
  LANEWISE_UNROLL
  for (int sum = 0; sum < sums; ++sum) {
    const Bounds total = combine_lanes(bounds[sum], lanes, add{});
    if (lane != 0 || result_of(sum) >= job.results) continue;
    std::uint64_t bits = 0;
    // An enclosure also gives -0 for a tiny negative sum, where the rule is +0.
    if (!try_to_round(total, job.out_type, bits) || bits == format.sign()) [[unlikely]]
      bits = sum_in_digits(columns[sum], job.length, job.inner, format);
    format.store(job.out, result_of(sum), bits);
  }
}

// How many lanes share a result: adjacent ones should read adjacent items.
template <class Tuning>
int short_axis_lanes(const axis_split& split) {
  if (split.inner >= Tuning::least_adjacent_columns) return 1;
  const auto rounds =
      static_cast<std::uint64_t>(divide_up(split.length, Tuning::least_items_per_lane));
  return static_cast<int>(std::clamp<std::uint64_t>(std::bit_floor(rounds), 1, warp_size));
}

template <class Tuning>
bool is_short_axis(const axis_split& split) {
  return split.length > 0 && split.outer * split.inner > 1 &&
         split.length <= Tuning::most_items_per_lane * short_axis_lanes<Tuning>(split);
}

template <class Tuning, class Item>
void sum_short_axis_exactly(const gpu_call& call, const reduction_problem& problem) {
  const auto [outer, length, inner] = problem.split;
  const int lanes = short_axis_lanes<Tuning>(problem.split);
  const short_axis_job<Item> job{.items = static_cast<const Item*>(problem.in),
                                 .results = outer * inner,
                                 .length = static_cast<int>(length),
                                 .inner = inner,
                                 .lane_bits = std::countr_zero(static_cast<unsigned>(lanes)),
                                 .out = problem.out,
                                 .out_type = problem.out_type};
  launch(call,
         problem.out_type.bytes == sizeof(double)
             ? exact_short_sums_kernel<Tuning, compensated_interval, Item>
             : exact_short_sums_kernel<Tuning, enclosure<Item>, Item>,
         {divide_up(job.results * lanes, Tuning::threads * Tuning::template sums_per_team<Item>),
          Tuning::threads},
         job);
}

}  // namespace lanewise::detail::on_gpu

// Scans over the threads of a one-dimensional block. Every thread calls each of these.
#pragma once

#include <lanewise/detail/lanes.cuh>

namespace lanewise::detail::on_gpu {

struct add {
  template <class Value>
  __device__ Value operator()(const Value& a, const Value& b) const {
    return a + b;
  }
};

template <class Count>
__device__ Count warp_sum(Count value) {
  return combine_lanes(value, warp_size, add{});
}

template <class Value>
__device__ Value shuffle_up(const Value& value, unsigned distance) {
  return exchange_words(
      value, [=](std::uint32_t word) { return __shfl_up_sync(all_lanes, word, distance); });
}

// An inclusive scan (Kogge and Stone), which is right in the warp's first `Lanes` lanes.
template <int Lanes = warp_size, class Value, class Combine>
__device__ Value warp_scan(Value value, const Combine& combine) {
  LANEWISE_UNROLL
  for (unsigned distance = 1; distance < Lanes; distance *= 2) {
    const Value earlier = shuffle_up(value, distance);
    if (threadIdx.x % warp_size >= distance) value = combine(earlier, value);
  }
  return value;
}

template <class Value>
struct scanned {
  Value before;  // of the threads before this one
  Value total;
};

// A barrier must separate two calls.
template <int Threads, class Value, class Combine>
__device__ scanned<Value> block_scan(const Value& value, const Value& identity,
                                     const Combine& combine) {
  constexpr int warps = Threads / warp_size;
  __shared__ shared_slots<Value, warps> warp_totals;
  const auto lane = static_cast<int>(threadIdx.x % warp_size);
  const auto warp = static_cast<int>(threadIdx.x / warp_size);
  const Value inclusive = warp_scan(value, combine);
  if (lane == warp_size - 1) warp_totals[warp] = inclusive;
  Value earlier_lanes = shuffle_up(inclusive, 1);
  if (lane == 0) earlier_lanes = identity;
  __syncthreads();
  const Value of_warps = warp_scan<warps>(warp_totals[lane % warps], combine);
  Value earlier_warps = shuffle_from(of_warps, warp - 1, all_lanes);
  if (warp == 0) earlier_warps = identity;
  return {combine(earlier_warps, earlier_lanes), shuffle_from(of_warps, warps - 1, all_lanes)};
}

template <int Threads, class Count>
__device__ scanned<Count> block_sums(Count value) {
  return block_scan<Threads>(value, Count{0}, add{});
}

// Adjacent items of a segmented scan: their total since the last head, which starts a segment.
template <class Value>
struct segment_run {
  Value value;
  std::uint32_t has_head;  // a whole word, since threads exchange those
};

// Makes any scan a segmented one (Blelloch, 1990).
template <class Combine>
struct segmented {
  const Combine& combine;

  template <class Value>
  __device__ segment_run<Value> operator()(const segment_run<Value>& earlier,
                                           const segment_run<Value>& later) const {
    return {later.has_head != 0 ? later.value : combine(earlier.value, later.value),
            earlier.has_head | later.has_head};
  }
};

// A segmented inclusive scan (Hillis and Steele) of threads that lie `stride` apart.
// `reaches(distance)` says whether the thread that many strides back exists and is in this one's
// segment. Returns this thread's result, and leaves them all in `shared`, behind a barrier. It
// stops as soon as every segment is covered.
template <class Value, class Reaches, class Combine>
__device__ Value strided_segmented_scan(Value value, Value* shared, int stride, Reaches reaches,
                                        Combine combine) {
  shared[threadIdx.x] = value;
  for (int distance = 1;; distance *= 2) {
    const bool takes_more = reaches(distance);
    if (__syncthreads_or(takes_more) == 0) return value;
    if (takes_more) value = combine(shared[threadIdx.x - distance * stride], value);
    __syncthreads();
    if (takes_more) shared[threadIdx.x] = value;
  }
}

}  // namespace lanewise::detail::on_gpu

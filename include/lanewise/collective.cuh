// Steps that the threads of a warp or a block take together, for use inside your own kernels.
//
// They work for blocks of any size and shape, and can be called again at once. Values have any
// trivially copyable type. `op` is associative, and is applied in the order of the threads' ranks:
// x first, then y, then z.
#pragma once

#include <lanewise/detail/lanes.cuh>

#include <cstdint>
#include <type_traits>

namespace lanewise {
namespace detail {

struct plus {
  template <class T>
  __device__ T operator()(const T& a, const T& b) const {
    return static_cast<T>(a + b);
  }
};

// Combines the values of the first `count` lanes, and gives the result to every lane that exists.
template <class T, class Op>
__device__ T reduce_first_lanes(T value, int count, Op& op) {
  const int lane = block_rank() % warp_size;
  const int lanes_present = ::min(warp_size, block_threads() - (block_rank() - lane));
  const unsigned mask = all_lanes >> (warp_size - lanes_present);
  count = ::min(count, lanes_present);
  LANEWISE_UNROLL
  for (int distance = 1; distance < warp_size; distance *= 2) {
    const bool has_partner = lane + distance < count;
    const T other = shuffle_from(value, has_partner ? lane + distance : lane, mask);
    if (has_partner) value = static_cast<T>(op(value, other));
  }
  return shuffle_from(value, 0, mask);
}

}  // namespace detail

// Every thread of the warp calls it, and gets the result. The block's last warp may be short.
template <class T, class Op = detail::plus>
__device__ T warp_reduce(T value, Op op = {}) {
  return detail::reduce_first_lanes(value, detail::warp_size, op);
}

// Every thread of the block calls it, and gets the result. It synchronises the block.
template <class T, class Op = detail::plus>
__device__ T block_reduce(T value, Op op = {}) {
  using detail::warp_size;
  __shared__ detail::shared_slots<T, warp_size> warp_totals;
  __shared__ detail::shared_slots<T, 1> result;
  const int rank = detail::block_rank();
  value = warp_reduce(value, op);
  if (rank % warp_size == 0) warp_totals[rank / warp_size] = value;
  __syncthreads();
  if (rank < warp_size) {
    const int warps = (detail::block_threads() + warp_size - 1) / warp_size;
    value = detail::reduce_first_lanes(rank < warps ? warp_totals[rank] : value, warps, op);
    if (rank == 0) result[0] = value;
  }
  // A following call writes `result` only after its first barrier, when all have read this one.
  __syncthreads();
  return result[0];
}

// Every thread of the block calls it. The first thread gets the last one's value, the second the
// last but one's, and so on. It synchronises the block, and takes 4 KiB of shared memory.
template <class T>
__device__ T block_reverse(T value) {
  const int mirror = detail::block_threads() - 1 - detail::block_rank();
  return detail::take_from_thread<detail::max_block_threads>(value, mirror);
}

// Reverses `count` items of shared or global memory in place. Every thread of the block calls it
// with the same arguments. It synchronises the block before it reads and after it writes.
template <class T>
__device__ void block_reverse(T* items, std::int64_t count) {
  __syncthreads();
  for (std::int64_t i = detail::block_rank(); i < count / 2; i += detail::block_threads()) {
    const T front = items[i];
    items[i] = items[count - 1 - i];
    items[count - 1 - i] = front;
  }
  __syncthreads();
}

}  // namespace lanewise

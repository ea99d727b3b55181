// Moving values of any trivially copyable type between the threads of a block.
#pragma once

#include <lanewise/detail/packet.cuh>

#include <cstdint>
#include <type_traits>

namespace lanewise::detail {

inline constexpr int warp_size = 32;
inline constexpr int max_block_threads = 1024;
inline constexpr unsigned all_lanes = 0xffff'ffffU;

// This thread's place in a block of any shape. Consecutive ranks share a warp.
__device__ inline int block_rank() {
  return static_cast<int>((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x);
}

__device__ inline int block_threads() {
  return static_cast<int>(blockDim.x * blockDim.y * blockDim.z);
}

// Applies `exchange` to each 32-bit word of a value.
template <class T, class Exchange>
__device__ T exchange_words(const T& value, Exchange exchange) {
  static_assert(std::is_trivially_copyable_v<T>, "threads exchange values as bytes");
  std::uint32_t words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &value, sizeof(T));
  LANEWISE_UNROLL
  for (std::uint32_t& word : words) word = exchange(word);
  return read_as<T>(words);
}

template <class T>
__device__ T shuffle_from(const T& value, int lane, unsigned mask) {
  return exchange_words(value, [=](std::uint32_t word) { return __shfl_sync(mask, word, lane); });
}

// Every thread of a block of up to `Threads` calls it, and gets the value of thread `source`.
template <int Threads, class T>
__device__ T take_from_thread(const T& value, int source) {
  __shared__ std::uint32_t words[Threads];
  return exchange_words(value, [source](std::uint32_t word) {
    words[block_rank()] = word;
    __syncthreads();
    word = words[source];
    __syncthreads();
    return word;
  });
}

// Combines each aligned group of `lanes`, a power of two, in a full warp. All of them get the
// result.
template <class T, class Combine>
__device__ T combine_lanes(T value, int lanes, const Combine& combine) {
  LANEWISE_UNROLL
  for (int distance = 1; distance < lanes; distance *= 2) {
    const auto swap = [=](std::uint32_t word) {
      return __shfl_xor_sync(all_lanes, word, distance);
    };
    value = combine(value, exchange_words(value, swap));
  }
  return value;
}

// Room for values in shared memory, where no constructor may run.
template <class T, int Count>
struct shared_slots {
  alignas(T) unsigned char bytes[Count * sizeof(T)];

  __device__ T& operator[](int slot) { return reinterpret_cast<T*>(bytes)[slot]; }
};

}  // namespace lanewise::detail

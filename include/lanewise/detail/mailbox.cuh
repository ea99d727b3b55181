#pragma once

#include <lanewise/detail/packet.cuh>

#include <cuda/atomic>

#include <cstdint>

namespace lanewise::detail {

// Hands one value from one block to another. Each word travels with its own flag in one atomic
// store, so no fence is needed. All zero is empty, and taking the value leaves it empty.
template <class T>
class mailbox {
 public:
  // Starts the trip from DRAM early, so that neither side waits for it.
  __device__ void prefetch() const { asm volatile("prefetch.global.L2 [%0];" ::"l"(slots_)); }

  __device__ void post(const T& value) {
    std::uint32_t words[word_count] = {};
    memcpy(words, &value, sizeof(T));
    LANEWISE_UNROLL
    for (int i = 0; i < word_count; ++i) slot(i).store(full | words[i], cuda::memory_order_relaxed);
  }

  // Spins until the value has come, so its sender must be running already.
  __device__ T take() {
    std::uint32_t words[word_count];
    for (bool complete = false; !complete;) {
      complete = true;
      LANEWISE_UNROLL
      for (int i = 0; i < word_count; ++i) {
        const std::uint64_t seen = slot(i).load(cuda::memory_order_relaxed);
        words[i] = static_cast<std::uint32_t>(seen);
        complete &= seen >= full;
      }
    }
    LANEWISE_UNROLL
    for (int i = 0; i < word_count; ++i) slot(i).store(0, cuda::memory_order_relaxed);
    return read_as<T>(words);
  }

 private:
  static constexpr int word_count = (sizeof(T) + 3) / 4;
  static constexpr std::uint64_t full = std::uint64_t{1} << 32;

  __device__ auto slot(int i) {
    return cuda::atomic_ref<std::uint64_t, cuda::thread_scope_device>(slots_[i]);
  }

  std::uint64_t slots_[word_count];
};

}  // namespace lanewise::detail

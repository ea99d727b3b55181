// What index_mode::raise needs from the GPU.
#pragma once

#include "core/problems.hpp"

#include <cuda_runtime.h>
#include <cuda/atomic>

#include <cstdint>
#include <optional>

namespace lanewise::detail::on_gpu {

inline constexpr std::uint64_t none_bad = UINT64_MAX;

// A word of scratch that holds none_bad.
inline std::uint64_t* no_bad_position_yet(gpu_call& call) {
  auto* lowest = static_cast<std::uint64_t*>(call.scratch(sizeof(none_bad)));
  call.check(cudaMemsetAsync(lowest, 0xff, sizeof(none_bad), call.stream()), "clear scratch");
  return lowest;
}

__device__ inline void note_bad_position(std::uint64_t* first_bad, std::uint64_t position) {
  const cuda::atomic_ref<std::uint64_t, cuda::thread_scope_device> lowest(*first_bad);
  // Reading first spares millions of bad indices from queueing for one address.
  if (position < lowest.load(cuda::memory_order_relaxed))
    lowest.fetch_min(position, cuda::memory_order_relaxed);
}

// Waits for the stream. `position` holds a place in `integers`, or none_bad.
inline std::optional<bad_index> read_back(const gpu_call& call, const std::uint64_t* position,
                                          const void* integers, std::size_t integer_bytes) {
  // Every host that CUDA supports is little-endian.
  const auto read = [&](const void* source, std::size_t bytes) {
    std::uint64_t value = 0;
    call.check(cudaMemcpyAsync(&value, source, bytes, cudaMemcpyDefault, call.stream()),
               "read back the range check");
    call.check(cudaStreamSynchronize(call.stream()), "wait for the stream");
    return value;
  };
  const std::uint64_t first = read(position, sizeof(*position));
  if (first == none_bad) return std::nullopt;
  return bad_index{
      static_cast<std::int64_t>(first),
      read(static_cast<const std::byte*>(integers) + first * integer_bytes, integer_bytes)};
}

}  // namespace lanewise::detail::on_gpu

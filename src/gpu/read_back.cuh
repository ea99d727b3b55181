// What index_mode::raise needs from the GPU.
#pragma once

#include "core/problems.hpp"

#include <cuda_runtime.h>

#include <cstdint>
#include <optional>

namespace lanewise::detail::on_gpu {

inline constexpr std::uint64_t none_bad = UINT64_MAX;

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

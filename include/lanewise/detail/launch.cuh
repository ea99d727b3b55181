#pragma once

#include <lanewise/detail/call.hpp>

#include <cuda_runtime.h>

#include <cstdint>

#define LANEWISE_UNROLL _Pragma("unroll")

namespace lanewise::detail {

LANEWISE_HOST_DEVICE constexpr std::int64_t divide_up(std::int64_t count, std::int64_t group) {
  return (count + group - 1) / group;
}

__device__ inline std::int64_t grid_rank() {
  return std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

__device__ inline std::int64_t grid_threads() { return std::int64_t{gridDim.x} * blockDim.x; }

// Takes the status from the launch itself: cudaGetLastError would also consume the caller's errors.
template <class... Parameters, class... Arguments>
void launch(const gpu_call& call, void (*kernel)(Parameters...), std::int64_t blocks, int threads,
            const Arguments&... arguments) {
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(blocks));
  config.blockDim = dim3(static_cast<unsigned>(threads));
  config.stream = call.stream();
  const cudaError_t status = blocks > INT32_MAX ? cudaErrorInvalidConfiguration
                                                : cudaLaunchKernelEx(&config, kernel, arguments...);
  if (status == cudaSuccess) return;
  cudaGetLastError();  // this may be another copy of the runtime than the one `check` clears
  call.check(status, "launch a kernel");
}

}  // namespace lanewise::detail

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

struct launch_shape {
  std::int64_t blocks;
  int threads;
  int shared_bytes = 0;
  cudaLaunchAttribute* attribute = nullptr;
};

// Takes the status from the launch itself: cudaGetLastError would also consume the caller's errors.
template <class... Parameters, class... Arguments>
void launch(const gpu_call& call, void (*kernel)(Parameters...), const launch_shape& shape,
            const Arguments&... arguments) {
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(shape.blocks));
  config.blockDim = dim3(static_cast<unsigned>(shape.threads));
  config.dynamicSmemBytes = static_cast<std::size_t>(shape.shared_bytes);
  config.stream = call.stream();
  config.attrs = shape.attribute;
  config.numAttrs = shape.attribute != nullptr ? 1 : 0;
  const cudaError_t status = shape.blocks > INT32_MAX
                                 ? cudaErrorInvalidConfiguration
                                 : cudaLaunchKernelEx(&config, kernel, arguments...);
  if (status == cudaSuccess) return;
  cudaGetLastError();  // this may be another copy of the runtime than the one `check` clears
  call.check(status, "launch a kernel");
}

}  // namespace lanewise::detail

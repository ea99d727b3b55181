#pragma once

#include <lanewise/detail/config.hpp>

#include <variant>

struct CUstream_st;  // what cudaStream_t points to

namespace lanewise {

// Runs an operation on the host. It has finished when the call returns.
struct cpu {
  int threads = 0;  // the most that it may use; 0 or less is as many as oneTBB offers
};

// Queues an operation on a stream of the current CUDA device.
struct gpu {
  CUstream_st* stream = nullptr;  // null is the legacy default stream

  // Whether this process can use a GPU: the build has CUDA, and a driver and a device are present.
  [[nodiscard]] LANEWISE_API static bool available() noexcept;
};

namespace detail {
using backend = std::variant<cpu, gpu>;
}

}  // namespace lanewise

// A checked call of reverse, as the back ends receive it.
#pragma once

#include "core/problems.hpp"

namespace lanewise::detail {

// The array is [outer, length] rows of bytes, whatever its item type.
struct reverse_problem {
  const void* in;
  void* out;
  std::int64_t outer;
  std::int64_t length;
  std::int64_t row_bytes;
};

namespace on_cpu {
void reverse(cpu on, const reverse_problem& problem);
}  // namespace on_cpu

namespace on_gpu {
void reverse(gpu_call& call, const reverse_problem& problem);
}  // namespace on_gpu

}  // namespace lanewise::detail

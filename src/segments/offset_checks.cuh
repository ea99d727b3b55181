// What a block has found wrong with the offsets that it read. Each block leaves its own verdict, so
// no memory has to be cleared first.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace lanewise::detail::on_gpu {

struct alignas(16) offset_check {
  std::uint64_t first_bad;
  bool decreases;  // even once confined

  __device__ offset_check operator()(const offset_check& a, const offset_check& b) const {
    return {::min(a.first_bad, b.first_bad), a.decreases || b.decreases};
  }
};

}  // namespace lanewise::detail::on_gpu

#pragma once

#include "lab/engine/machine.hpp"

#include <cuda_runtime_api.h>

#include <string>

namespace lanewise::lab {

// Inside a variant, what this throws rejects the variant. Elsewhere it ends the run.
inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the next variant would be blamed too
  throw cannot_judge(std::string(cudaGetErrorString(status)) + " (" + cudaGetErrorName(status) +
                     ")");
}

}  // namespace lanewise::lab

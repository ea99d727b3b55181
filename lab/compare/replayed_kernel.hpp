// Recorded kernels, loaded into this process.
#pragma once

#include "lab/compare/captured_launch.hpp"
#include "lab/engine/trial.hpp"

#include <cuda_runtime_api.h>

namespace lanewise::lab {

// They stay loaded until the process ends.
class loaded_modules {
 public:
  explicit loaded_modules(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // With the attributes that the program had set.
  const void* kernel(const capture::launch_record& record);
  std::byte* variable(const capture::saved_buffer& saved);

 private:
  cudaLibrary_t library(const std::string& module);

  std::filesystem::path folder_;
  std::map<std::string, std::pair<contents, cudaLibrary_t>> loaded_;
};

// With the record's own shape.
void launch_as_recorded(const void* kernel, const capture::launch_record& record, void** arguments,
                        cudaStream_t stream);

// The share of a multiprocessor's warps that it can have resident. Nothing if it cannot be
// launched.
std::optional<double> occupancy_of(const void* kernel, const capture::launch_record& record);

}  // namespace lanewise::lab

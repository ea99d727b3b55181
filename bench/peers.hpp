// CUB and Thrust in their best form: 32-bit counts, scratch allocated beforehand, and no waiting.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <string>

namespace lanewise::bench::peers {

std::string version();

// CUB
void sum(const float* in, int count, float* out, cudaStream_t stream);
// Adds with atomics, so its bits change from run to run.
void sum_in_any_order(const float* in, int count, float* out, cudaStream_t stream);
void sum(const std::uint8_t* in, int count, std::uint64_t* out, cudaStream_t stream);
void argmin(const float* in, int count, std::int64_t* out, cudaStream_t stream);
void parity_map(int* items, int count, cudaStream_t stream);
// DeviceTransform with a function that reads the table.
void gather_by_transform(const int* table, const int* indices, int count, int* out,
                         cudaStream_t stream);

// Thrust
void reverse(int* items, int count, cudaStream_t stream);
void reverse(std::uint8_t* items, int count, cudaStream_t stream);
void gather(const int* table, const int* indices, int count, int* out, cudaStream_t stream);

}  // namespace lanewise::bench::peers

#include "lab/engine/gpu_kernels.hpp"

namespace lanewise::lab {
namespace {

constexpr int read_threads = 512;
constexpr int read_words_per_thread = 8;

// The compiler cannot know that `sink` is null, so the loads stay.
__global__ void __launch_bounds__(read_threads)
    read_kernel(const uint4* words, std::size_t count, unsigned* sink) {
  const std::size_t first =
      std::size_t{blockIdx.x} * read_threads * read_words_per_thread + threadIdx.x;
  uint4 loaded[read_words_per_thread];
  for (std::size_t step = 0; step < read_words_per_thread; ++step) {
    const std::size_t index = first + step * read_threads;
    loaded[step] = index < count ? words[index] : uint4{};
  }
  unsigned seen = 0;
  for (const uint4& word : loaded) seen ^= word.x ^ word.y ^ word.z ^ word.w;
  if (seen == 1 && sink != nullptr) *sink = seen;
}

__global__ void compare_kernel(const std::byte* first, const std::byte* second, std::size_t bytes,
                               unsigned* differs) {
  bool found = false;
#pragma unroll 8
  for (std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < bytes;
       i += std::size_t{gridDim.x} * blockDim.x)
    found |= first[i] != second[i];
  if (found) *differs = 1;
}

__global__ void empty_kernel() {}

__global__ void gate_kernel(gate* flags) {
  constexpr long long patience_cycles = 50'000'000;
  const long long start = clock64();
  while (flags->open == 0) {
    if (clock64() - start > patience_cycles) {
      flags->expired = 1;
      return;
    }
  }
}

}  // namespace

void launch_gate(CUstream_st* stream, gate* flags) { gate_kernel<<<1, 1, 0, stream>>>(flags); }

void launch_read(CUstream_st* stream, const std::byte* source, std::size_t bytes) {
  const std::size_t count = bytes / sizeof(uint4);
  constexpr std::size_t block_words = std::size_t{read_threads} * read_words_per_thread;
  const auto blocks = static_cast<unsigned>(count / block_words + 1);
  read_kernel<<<blocks, read_threads, 0, stream>>>(reinterpret_cast<const uint4*>(source), count,
                                                   nullptr);
}

void launch_compare(CUstream_st* stream, int multiprocessors, const std::byte* first,
                    const std::byte* second, std::size_t bytes, unsigned* differs) {
  compare_kernel<<<4 * multiprocessors, read_threads, 0, stream>>>(first, second, bytes, differs);
}

void launch_empty(CUstream_st* stream) { empty_kernel<<<1, 1, 0, stream>>>(); }

}  // namespace lanewise::lab

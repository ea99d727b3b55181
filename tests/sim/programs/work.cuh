// Small kernels and resources for the cases about streams, the host and graphs.
#pragma once

#include "cases.cuh"

#include <cstdlib>

inline constexpr int count = 64;
inline constexpr std::size_t bytes = count * sizeof(int);

static __global__ void set_all(int* items, int value) { items[threadIdx.x] = value; }
static __global__ void add_one(int* items) { ++items[threadIdx.x]; }
static __global__ void copy_all(const int* from, int* to) { to[threadIdx.x] = from[threadIdx.x]; }

// A sound case that computes the wrong thing fails.
inline void expect(bool holds) {
  if (!holds) std::exit(3);
}

// Zeroed, and ready for any stream.
inline int* ready_ints() {
  int* items = ints(count);
  cudaDeviceSynchronize();
  return items;
}

inline int* pinned_ints() {
  int* items = nullptr;
  cudaMallocHost(&items, bytes);
  std::fill_n(items, count, 0);
  return items;
}

inline cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, flags);
  return stream;
}

inline cudaEvent_t new_event() {
  cudaEvent_t event = nullptr;
  cudaEventCreate(&event);
  return event;
}

inline void make_wait(cudaStream_t waiting, cudaStream_t awaited) {
  cudaEvent_t event = new_event();
  cudaEventRecord(event, awaited);
  cudaStreamWaitEvent(waiting, event);
  cudaEventDestroy(event);
}

// Asynchronous copies within a kernel, and the barriers that they complete on.
#include "cases.cuh"

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cuda_pipeline.h>
#include <cuda/barrier>
#include <cuda/pipeline>

namespace groups = cooperative_groups;
using block_barrier = cuda::barrier<cuda::thread_scope_block>;

constexpr std::size_t threads = 64;

// A __shared__ variable may not have a constructor.
template <class T>
__device__ T& in_shared_memory() {
  __shared__ __align__(16) char room[sizeof(T)];
  return *reinterpret_cast<T*>(room);
}

__global__ void newest_group(const int* in, int* out, bool faulty) {
  __shared__ int tiles[2][threads];
  for (int* tile : tiles) {
    __pipeline_memcpy_async(tile + threadIdx.x, in + threadIdx.x, 4);  // newest_group: race
    __pipeline_commit();
  }
  __pipeline_wait_prior(1);
  out[threadIdx.x] = tiles[faulty ? 1 : 0][threadIdx.x];  // newest_group: race
  __pipeline_wait_prior(0);
}

__global__ void uncommitted(const int* in, int* out, bool faulty) {
  __shared__ int tile[threads];
  __pipeline_memcpy_async(tile + threadIdx.x, in + threadIdx.x, 4);
  if (!faulty) __pipeline_commit();
  __pipeline_wait_prior(0);
  out[threadIdx.x] = tile[threadIdx.x];  // uncommitted: race
}

// A thread's wait is for its own copies, so it must come before the barrier.
__global__ void wait_after_barrier(const int* in, int* out, bool faulty) {
  __shared__ int tile[threads];
  __pipeline_memcpy_async(tile + threadIdx.x, in + threadIdx.x, 4);
  __pipeline_commit();
  if (faulty) __syncthreads();
  __pipeline_wait_prior(0);
  if (!faulty) __syncthreads();
  out[threadIdx.x] = tile[threads - 1 - threadIdx.x];  // wait_after_barrier: race
}

__global__ void source_rewritten(int* in, int* out, bool faulty) {
  __shared__ int tiles[2][threads];
  for (int* tile : tiles) {
    __pipeline_memcpy_async(tile + threadIdx.x, in + threadIdx.x, 4);
    __pipeline_commit();
  }
  faulty ? __pipeline_wait_prior(1) : __pipeline_wait_prior(0);
  in[threadIdx.x] = 1;  // source_rewritten: race
  __pipeline_wait_prior(0);
  out[threadIdx.x] = tiles[1][threadIdx.x];
}

__global__ void ragged_end(const int* in, int* /*out*/, bool faulty) {
  __shared__ __align__(16) int tile[4];
  if (threadIdx.x != 0) return;
  tile[3] = 1;
  faulty ? __pipeline_memcpy_async(tile, in + 4 * threads, 16, 4)  // ragged_end: out-of-bounds
         : __pipeline_memcpy_async(tile, in + 4 * threads, 16, 8);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  if (tile[3] != 0) __trap();
}

__global__ void group_copy(const int* in, int* out, bool faulty) {
  __shared__ int tile[threads];
  const groups::thread_block block = groups::this_thread_block();
  groups::memcpy_async(block, tile, in, sizeof(tile));
  faulty ? block.sync() : groups::wait(block);
  out[threadIdx.x] = tile[threads - 1 - threadIdx.x];  // group_copy: race
}

// What a thread does between arriving and waiting is not ordered.
__global__ void split_barrier(const int* /*in*/, int* out, bool faulty) {
  auto& barrier = in_shared_memory<block_barrier>();
  __shared__ int tile[threads];
  if (threadIdx.x == 0) init(&barrier, threads);
  __syncthreads();
  if (!faulty) tile[threadIdx.x] = 1;
  block_barrier::arrival_token token = barrier.arrive();
  if (faulty) tile[threadIdx.x] = 1;  // split_barrier: race
  barrier.wait(cuda::std::move(token));
  out[threadIdx.x] = tile[threads - 1 - threadIdx.x];  // split_barrier: race
}

__global__ void short_barrier(const int* /*in*/, int* /*out*/, bool faulty) {
  auto& barrier = in_shared_memory<block_barrier>();
  if (threadIdx.x == 0) init(&barrier, faulty ? threads + 1 : threads);
  __syncthreads();
  barrier.arrive_and_wait();  // short_barrier: hang
}

__global__ void low_count(const int* /*in*/, int* /*out*/, bool faulty) {
  auto& barrier = in_shared_memory<block_barrier>();
  init(&barrier, faulty ? threads / 2 : threads);
  __syncthreads();
  barrier.arrive_and_wait();  // low_count: barrier
}

#define BULK_STORE "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 16;"

__global__ void bulk_store(const int* /*in*/, int* out, bool faulty) {
  __shared__ __align__(16) int tile[4];
  if (threadIdx.x != 0) return;
  for (int& item : tile) item = 1;
  const auto shared = static_cast<unsigned>(__cvta_generic_to_shared(tile));
  asm volatile("fence.proxy.async;" ::: "memory");
  asm volatile(BULK_STORE ::"l"(out), "r"(shared));  // bulk_store: race
  asm volatile("cp.async.bulk.commit_group;");
  if (!faulty) asm volatile("cp.async.bulk.wait_group.read 0;");
}

// On Hopper, an aligned copy on a barrier is a bulk one.
__global__ void bulk(const int* in, int* out, bool faulty) {
  auto& barrier = in_shared_memory<block_barrier>();
  __shared__ __align__(16) int tile[threads];
  if (threadIdx.x == 0) init(&barrier, threads);
  __syncthreads();
  for (int row = 0; row < 4; ++row) {
    cuda::memcpy_async(groups::this_thread_block(), tile, in + row * threads,  // bulk: race
                       cuda::aligned_size_t<16>(sizeof(tile)), barrier);
    barrier.arrive_and_wait();
    out[threadIdx.x] += tile[threads - 1 - threadIdx.x];  // bulk: race
    if (!faulty) __syncthreads();
  }
}

__global__ void released_early(const int* in, int* out, bool faulty) {
  auto& state = in_shared_memory<cuda::pipeline_shared_state<cuda::thread_scope_block, 1>>();
  __shared__ int tile[threads];
  const groups::thread_block block = groups::this_thread_block();
  const bool produces = threadIdx.x < threads / 2;
  auto pipeline = cuda::make_pipeline(
      block, &state, produces ? cuda::pipeline_role::producer : cuda::pipeline_role::consumer);
  for (int row = 0; row < 4; ++row) {
    if (produces) {
      pipeline.producer_acquire();
      cuda::memcpy_async(tile + threadIdx.x, in + row * threads + threadIdx.x, sizeof(int),
                         pipeline);
      pipeline.producer_commit();
      continue;
    }
    pipeline.consumer_wait();
    if (faulty) pipeline.consumer_release();
    out[threadIdx.x] += tile[threadIdx.x - threads / 2];  // released_early: race
    if (!faulty) pipeline.consumer_release();
  }
}

template <class Kernel>
std::function<void(bool)> launch(Kernel kernel) {
  return [=](bool faulty) { kernel<<<1, threads>>>(ints(4 * threads + 2), ints(threads), faulty); };
}

int main(int /*count*/, char** arguments) {
  return run_case(arguments, {{"newest_group", launch(newest_group)},
                              {"uncommitted", launch(uncommitted)},
                              {"wait_after_barrier", launch(wait_after_barrier)},
                              {"source_rewritten", launch(source_rewritten)},
                              {"ragged_end", launch(ragged_end)},
                              {"group_copy", launch(group_copy)},
                              {"split_barrier", launch(split_barrier)},
                              {"short_barrier", launch(short_barrier)},
                              {"low_count", launch(low_count)},
                              {"bulk_store", launch(bulk_store)},
                              {"bulk", launch(bulk)},
                              {"released_early", launch(released_early)}});
}

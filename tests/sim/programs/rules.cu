// PTX's memory model, its barriers and masks, the device's limits, and arithmetic worth a note.
#include "cases.cuh"

#include <cuda_fp16.h>
#include <cuda/atomic>

using flag = cuda::atomic_ref<int, cuda::thread_scope_device>;

// In each of these, block 0 hands items[0] to block 1.
__global__ void relaxed_load(int* items, bool faulty) {
  if (blockIdx.x == 0) {
    items[0] = 1;
    flag(items[1]).store(1, cuda::memory_order_release);
    return;
  }
  while (flag(items[1]).load(cuda::memory_order_relaxed) == 0) {
  }
  if (!faulty) cuda::atomic_thread_fence(cuda::memory_order_acquire, cuda::thread_scope_device);
  items[3] = items[0];  // relaxed_load: race
}

__global__ void other_location(int* items, bool faulty) {
  if (blockIdx.x == 0) {
    items[0] = 1;
    flag(items[1]).store(1, cuda::memory_order_release);
    flag(items[2]).store(1, cuda::memory_order_relaxed);
    return;
  }
  while (flag(items[faulty ? 2 : 1]).load(cuda::memory_order_acquire) == 0) {
  }
  items[3] = items[0];  // other_location: race
}

__global__ void after_fence(int* items, bool faulty) {
  volatile int* ready = items + 1;
  if (blockIdx.x == 0) {
    if (faulty) __threadfence();
    items[0] = 1;  // after_fence: race
    if (!faulty) __threadfence();
    *ready = 1;
    return;
  }
  while (*ready == 0) {
  }
  __threadfence();
  items[3] = items[0];
}

__global__ void block_scope(int* items, bool faulty) {
  if (faulty) atomicAdd_block(items, 1);  // block_scope: race
  atomicAdd(items + 1, 1);
  atomicAdd_block(items + 2 + blockIdx.x, 1);
}

__global__ void named_barrier(int* items, bool faulty) {
  __shared__ int tile[128];
  tile[threadIdx.x] = 1;  // named_barrier: race
  asm volatile("bar.sync %0, 64;" ::"r"(1 + threadIdx.x / 64) : "memory");
  items[threadIdx.x] = tile[threadIdx.x ^ (faulty ? 64 : 32)];  // named_barrier: race
}

__global__ void miscounted(int* /*items*/, bool faulty) {
  if (threadIdx.x < 64)
    asm volatile("bar.sync 1, %0;" ::"r"(faulty ? 96 : 64));  // miscounted: barrier
  __syncthreads();
}

// Only a barrier with no count stops waiting for a warp that has exited.
__global__ void exited_warp(int* /*items*/, bool faulty) {
  if (threadIdx.x >= 64) return;
  if (faulty) asm volatile("bar.sync 1, 96;");  // exited_warp: barrier
  asm volatile("bar.sync 1;");
}

__global__ void two_places(int* /*items*/, bool faulty) {
  if (threadIdx.x % 2 == 0) {                             // NOLINT(bugprone-branch-clone)
    if (faulty) asm volatile("barrier.sync.aligned 0;");  // two_places: barrier
    asm volatile("barrier.sync 0;");
  } else {
    if (faulty) asm volatile("barrier.sync.aligned 0;");
    asm volatile("barrier.sync 0;");
  }
}

__global__ void outside_own_mask(int* items, bool faulty) {
  if (faulty || threadIdx.x < 16)
    items[threadIdx.x] = __any_sync(0xffff, 1);  // own_mask: warp-mask
}

__global__ void masks_disagree(int* /*items*/, bool faulty) {
  const unsigned low_mask = faulty ? 0xffffffff : 0xffff;
  __syncwarp(threadIdx.x < 16 ? low_mask : 0xffff0000);  // disagree: warp-mask
}

template <int Alignment>
__global__ void wide_access(int* items) {
  __shared__ int first;
  __shared__ __align__(Alignment) int tile[4];
  first = 0;
  *reinterpret_cast<int4*>(tile) = *reinterpret_cast<int4*>(items);  // wide_access: misaligned
  items[0] = first + tile[0];
}

__global__ void from_heap(int* items, bool /*faulty*/) {
  auto* block = static_cast<int*>(malloc(9 << 20));
  *block = 1;  // heap: out-of-bounds
  items[0] = *block;
  free(block);
}

__device__ __noinline__ int depth_of(int n, int* items) {  // NOLINT(misc-no-recursion)
  if (n == 0) return 0;
  const int below = depth_of(n - 1, items);  // stack: out-of-bounds
  items[0] ^= below;
  return below + 1;
}

__global__ void recurse(int* items, bool /*faulty*/) { items[1] = depth_of(400, items); }

__global__ void atomic_on_local(int* items, bool faulty) {
  int local = 0;
  items[1] = atomicAdd(faulty ? &local : items, 1);  // local_atomic: out-of-bounds
}

__global__ void float_order(int* items, bool faulty) {
  const auto lane = static_cast<float>(threadIdx.x);
  atomicAdd(reinterpret_cast<float*>(items), faulty ? 0.1F * lane : 1.0F);  // float_order: note
}

__global__ void half_overflow(int* items, bool faulty) {
  const __half value = __int2half_rn(items[0] + (faulty ? 300 : 200));
  *reinterpret_cast<__half*>(items) = value * value;  // half_overflow: note
}

// It is long, and it ends.
__global__ void long_loop(int* items, bool faulty) {
  for (unsigned turn = 0; turn < 100'000; turn += faulty ? 0 : 1) ++items[0];  // long_loop: hang
}

std::function<void(bool)> launch(void (*kernel)(int*, bool), unsigned blocks, unsigned threads) {
  return [=](bool faulty) { kernel<<<blocks, threads>>>(ints(128), faulty); };
}

std::function<void(bool)> with_limit(cudaLimit limit, std::size_t enough,
                                     void (*kernel)(int*, bool)) {
  return [=](bool faulty) {
    if (!faulty) cudaDeviceSetLimit(limit, enough);
    launch(kernel, 1, 1)(faulty);
  };
}

int main(int /*count*/, char** arguments) {
  return run_case(
      arguments,
      {{"relaxed_load", launch(relaxed_load, 2, 1)},
       {"other_location", launch(other_location, 2, 1)},
       {"after_fence", launch(after_fence, 2, 1)},
       {"block_scope", launch(block_scope, 2, 32)},
       {"named_barrier", launch(named_barrier, 1, 128)},
       {"miscounted", launch(miscounted, 1, 128)},
       {"exited_warp", launch(exited_warp, 1, 96)},
       {"two_places", launch(two_places, 1, 64)},
       {"own_mask", launch(outside_own_mask, 1, 32)},
       {"disagree", launch(masks_disagree, 1, 32)},
       {"wide_access",
        [](bool faulty) { (faulty ? wide_access<4> : wide_access<16>)<<<1, 1>>>(ints(4)); }},
       {"heap", with_limit(cudaLimitMallocHeapSize, 16 << 20, from_heap)},
       {"stack", with_limit(cudaLimitStackSize, 64 << 10, recurse)},
       {"local_atomic", launch(atomic_on_local, 1, 1)},
       {"float_order", launch(float_order, 2, 64)},
       {"half_overflow", launch(half_overflow, 1, 1)},
       {"long_loop", launch(long_loop, 1, 1)}});
}

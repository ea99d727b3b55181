// Races, barriers, masks and hangs.
#include "cases.cuh"

#include <cooperative_groups.h>
#include <cuda/atomic>

__global__ void between_blocks(int* items, bool faulty) {
  if (threadIdx.x == 0) {
    items[0] = faulty ? static_cast<int>(blockIdx.x) : 7;  // between_blocks: race
  }
}

__global__ void clear_then_count(int* out, bool faulty) {
  __shared__ int count;
  if (threadIdx.x == 0) count = 0;  // counter: race
  if (!faulty) __syncthreads();
  atomicAdd(&count, 1);  // counter: race
  __syncthreads();
  *out = count;
}

__global__ void half_warps(int* out, bool faulty) {
  __shared__ volatile char flags[32];
  flags[threadIdx.x] = 1;  // lanes: race
  __syncwarp(threadIdx.x < 16 ? 0xffff : 0xffff0000);
  out[threadIdx.x] = flags[threadIdx.x ^ (faulty ? 16 : 8)];  // lanes: race
}

__global__ void last_block(int* partials, int* ticket, bool faulty) {
  __shared__ bool last;
  if (threadIdx.x == 0) {
    partials[blockIdx.x] = 1;  // ticket: race
    faulty ? __threadfence_block() : __threadfence();
    last = atomicAdd(ticket, 1) == static_cast<int>(gridDim.x) - 1;
  }
  __syncthreads();
  if (last) atomicAdd(ticket + 1, partials[threadIdx.x]);  // ticket: race
}

// Every thread fences, one takes the ticket, and the last block resets it with a plain store.
__global__ void all_fence(int* items, int* ticket, bool faulty) {
  __shared__ bool last;
  items[blockIdx.x * blockDim.x + threadIdx.x] = 1;  // fences: race
  if (!faulty || threadIdx.x == 0) __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) last = atomicAdd(ticket, 1) == static_cast<int>(gridDim.x) - 1;
  __syncthreads();
  if (last) atomicAdd(ticket + 1, items[threadIdx.x]);  // fences: race
  if (last && threadIdx.x == 1) *ticket = 0;
}

// Each block waits for the next one, which is the opposite of the order in which they start.
__global__ void relay(int* items, int* flags, bool faulty) {
  const unsigned block = blockIdx.x;
  using flag = cuda::atomic_ref<int, cuda::thread_scope_device>;
  while (block + 1 < gridDim.x && flag(flags[block + 1]).load(cuda::memory_order_acquire) == 0) {
  }
  items[block] = items[gridDim.x - 1] + 1;  // relay: race
  flag(flags[block]).store(1, faulty ? cuda::memory_order_relaxed : cuda::memory_order_release);
}

__global__ void locked(int* lock, int* total, bool faulty) {
  while (atomicCAS(lock, 0, 1) != 0) {  // lock: hang
  }
  ++*total;
  __threadfence();
  if (!faulty) atomicExch(lock, 0);
}

__global__ void across_grid(int* items, bool faulty) {
  items[blockIdx.x] = 1;  // grid: race
  if (!faulty) cooperative_groups::this_grid().sync();
  items[gridDim.x + blockIdx.x] = items[(blockIdx.x + 1) % gridDim.x];  // grid: race
}

// The last block to reach one barrier must not be ordered by its arrival at the next.
__global__ void between_grid_barriers(int* items, bool faulty) {
  const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  grid.sync();
  items[blockIdx.x] = 1;  // next_barrier: race
  if (!faulty) grid.sync();
  items[gridDim.x + blockIdx.x] = items[(blockIdx.x + 1) % gridDim.x];  // next_barrier: race
  grid.sync();
}

// With no flag in the other direction, the producer overwrites its slot too soon.
__global__ void one_slot(int* items, bool faulty) {
  using flag = cuda::atomic_ref<int, cuda::thread_scope_device>;
  for (int round = 0; round < 4; ++round) {
    const bool produces = blockIdx.x == 0;
    while (produces ? !faulty && flag(items[2]).load() < round : flag(items[1]).load() <= round) {
    }
    produces ? items[0] = round : items[3] = items[0];  // one_slot: race
    flag(items[produces ? 1 : 2]).store(round + 1);
  }
}

__device__ void meet() {
  __syncthreads();  // calls: barrier
}

__global__ void two_ways(bool faulty) {
  if (threadIdx.x >= 48) return;
  if (faulty && threadIdx.x < 32) {  // NOLINT(bugprone-branch-clone)
    meet();                          // calls: barrier
  } else {
    meet();  // calls: barrier
  }
}

__global__ void short_warp(int* out, bool faulty) {
  const int next = __shfl_down_sync(0xffffffff, 1, 1);  // shuffle: warp-mask
  if (faulty || threadIdx.x + 1 < blockDim.x) out[threadIdx.x] = next;
}

__global__ void halving(int* out, unsigned floor) {
  for (unsigned step = 64; step >= floor; step /= 2) {  // loop: hang
    out[threadIdx.x] += 1;
  }
}

template <auto Kernel, std::size_t Blocks>
void launch_together(bool faulty) {
  int* items = ints(2 * Blocks);
  void* parameters[] = {static_cast<void*>(&items), &faulty};
  cudaLaunchCooperativeKernel(Kernel, Blocks, 1, parameters);
}

void shuffle_in_short_warp(bool faulty) {
  int* out = ints(20);
  short_warp<<<1, 20>>>(out, faulty);
  consume(out + 19);
}

int main(int /*count*/, char** arguments) {
  return run_case(
      arguments,
      {{"between_blocks", [](bool faulty) { between_blocks<<<256, 64>>>(ints(1), faulty); }},
       {"counter", [](bool faulty) { clear_then_count<<<1, 64>>>(ints(1), faulty); }},
       {"lanes", [](bool faulty) { half_warps<<<1, 32>>>(ints(32), faulty); }},
       {"ticket", [](bool faulty) { last_block<<<64, 64>>>(ints(64), ints(2), faulty); }},
       {"fences", [](bool faulty) { all_fence<<<4, 64>>>(ints(256), ints(2), faulty); }},
       {"relay", [](bool faulty) { relay<<<9, 1>>>(ints(9), ints(9), faulty); }},
       {"lock", [](bool faulty) { locked<<<3, 40>>>(ints(1), ints(1), faulty); }},
       {"calls", [](bool faulty) { two_ways<<<1, 64>>>(faulty); }},
       {"loop", [](bool faulty) { halving<<<1, 32>>>(ints(32), faulty ? 0 : 1); }},
       {"grid", launch_together<across_grid, 40>},
       {"next_barrier", launch_together<between_grid_barriers, 2>},
       {"one_slot", [](bool faulty) { one_slot<<<2, 1>>>(ints(4), faulty); }},
       {"shuffle", shuffle_in_short_warp}});
}

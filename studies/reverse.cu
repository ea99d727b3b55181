// Blocks cannot wait for each other, so to reverse in place, whoever writes an item must be the one
// who read it. Each kernel gives a thread or a block a piece of the front half and its mirror
// image.
#include "studies/reversal.hpp"
#include "studies/threads.cuh"

namespace lanewise::studies {
namespace {

__device__ void swap_with_mirror(float* items, std::int64_t count, std::int64_t i) {
  const float front = items[i];
  items[i] = items[count - 1 - i];
  items[count - 1 - i] = front;
}

__global__ void plain_swap(float* items, std::int64_t count) {
  if (const std::int64_t i = rank_in_grid(); i < count / 2) swap_with_mirror(items, count, i);
}

// Shared memory does the turning round, so every global access ascends. A warp's descending
// accesses coalesce just as well, which is why this gains nothing.
__global__ void mirrored_tiles(float* items, std::int64_t count) {
  const std::int64_t start = std::int64_t{blockIdx.x} * block_threads();
  const auto length = static_cast<int>(::min(count / 2 - start, std::int64_t{block_threads()}));
  float* front = items + start;
  float* back = items + (count - start - length);
  auto* front_tile = dynamic_shared<float>();
  float* back_tile = front_tile + block_threads();
  const int i = rank_in_block();
  if (i < length) {
    front_tile[i] = front[i];
    back_tile[i] = back[i];
  }
  __syncthreads();
  if (i < length) {
    front[i] = back_tile[length - 1 - i];
    back[i] = front_tile[length - 1 - i];
  }
}

// Four items a thread keep four times the bytes in flight. The mirror image of an aligned quad is
// aligned only if the length is a multiple of four.
constexpr int quad = 4;

__global__ void wide_accesses(float* items, std::int64_t count) {
  const std::int64_t first = rank_in_grid() * quad;
  if (first + quad > count / 2) {
#pragma unroll 1
    for (std::int64_t i = first; i < count / 2; ++i) swap_with_mirror(items, count, i);
    return;
  }
  auto* front = reinterpret_cast<float4*>(items + first);
  float* back = items + (count - quad - first);
  const float4 a = *front;
  if (count % quad == 0) {
    const float4 b = *reinterpret_cast<float4*>(back);
    *front = {b.w, b.z, b.y, b.x};
    *reinterpret_cast<float4*>(back) = {a.w, a.z, a.y, a.x};
  } else {
    *front = {back[3], back[2], back[1], back[0]};
    back[0] = a.w;
    back[1] = a.z;
    back[2] = a.y;
    back[3] = a.x;
  }
}

lab::trial reverse_in_place(const setup& at_size) {
  const std::int64_t count = at_size.items;
  return reversal_trial<float>(
      "reverse floats in place", count, [=](lab::trial& trial, lab::handle<float> items) {
        const auto launching = [=](auto kernel, std::int64_t threads, std::size_t shared_bytes) {
          return [=](const lab::arguments& at) {
            kernel<<<at_size.blocks_for(threads), at_size.block, shared_bytes, at.stream>>>(
                at[items], count);
          };
        };
        const std::size_t two_tiles = 2 * sizeof(float) * at_size.block_threads();
        trial.on_gpu("plain swap", launching(plain_swap, count / 2, 0));
        trial.on_gpu("mirrored tiles", launching(mirrored_tiles, count / 2, two_tiles));
        trial.on_gpu("wide accesses", launching(wide_accesses, (count / 2 + quad - 1) / quad, 0));
      });
}

}  // namespace

study reverse() {
  return {.name = "reverse",
          .question = "What makes reversing an array in place fast, at any length?",
          .experiments = {{reverse_in_place, {1000, 1024, 1 << 24, (1 << 24) + 1}, dim3(256)}},
          .contrasts = {{"Against a plain swap, a tile in shared memory", "mirrored tiles",
                         "plain swap", 0, 1 << 24, metric::global_requests},
                        {"At a length of {}, moving four at a time", "wide accesses", "plain swap",
                         0, 1 << 24, metric::global_requests},
                        {"At a length of {}, moving four at a time", "wide accesses", "plain swap",
                         0, (1 << 24) + 1, metric::global_requests}}};
}

}  // namespace lanewise::studies

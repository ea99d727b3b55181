// A sum in two stages. A strategy turns a block's items into one or a few partial sums, and a
// finish combines those across the grid. warp_reduce is five shuffles that stop at the block's last
// thread.
#include "lab/engine/cuda_check.hpp"
#include "lab/engine/seeded.hpp"
#include "studies/study.hpp"
#include "studies/threads.cuh"

#include <lanewise/collective.cuh>
#include <lanewise/reductions.hpp>

#include <cuda/atomic>

#include <algorithm>
#include <numeric>

namespace lanewise::studies {
namespace {

template <class T>
using sum_t = std::conditional_t<std::is_integral_v<T>, std::int64_t, T>;

__host__ __device__ constexpr int warps_in(int threads) {
  return (threads + warp_size - 1) / warp_size;
}

// With no other warp to hide it, every trip to memory is waited for.
template <class T>
__global__ void one_warp(const T* in, std::int64_t count, sum_t<T>* out) {
  sum_t<T> total = 0;
  for (std::int64_t i = threadIdx.x; i < count; i += warp_size) total += in[i];
  total = warp_reduce(total);
  if (threadIdx.x == 0) *out = total;
}

// A strategy takes each thread's own sum, and leaves the block's in thread 0.
struct one_sum_a_block {
  static constexpr int items_per_thread = 1;
  static constexpr bool sum_for_each_warp = false;
};

// Folds the upper half of the block's values onto the lower, until `survivors` at most are left.
template <class Sum>
__device__ Sum halve_in_shared(Sum own, int survivors) {
  Sum* sums = dynamic_shared<Sum>();
  const int rank = rank_in_block();
  sums[rank] = own;
  __syncthreads();
  int live = block_threads();
  while (live > survivors) {
    const int lower = (live + 1) / 2;
    if (rank + lower < live) sums[rank] += sums[rank + lower];
    __syncthreads();
    live = lower;
  }
  return rank < live ? sums[rank] : 0;
}

struct shared_tree : one_sum_a_block {
  static constexpr const char* name = "shared tree";

  template <class Sum>
  __device__ static Sum combine(Sum own) {
    return halve_in_shared(own, 1);
  }
};

struct shared_then_shuffles : one_sum_a_block {
  static constexpr const char* name = "shared, shuffles";

  template <class Sum>
  __device__ static Sum combine(Sum own) {
    own = halve_in_shared(own, warp_size);
    return rank_in_block() < warp_size ? warp_reduce(own) : own;
  }
};

struct shuffles_then_shared : one_sum_a_block {
  static constexpr const char* name = "shuffles, shared";

  template <class Sum>
  __device__ static Sum combine(Sum own) {
    Sum* warp_sums = dynamic_shared<Sum>();
    const int rank = rank_in_block();
    own = warp_reduce(own);
    if (rank % warp_size == 0) warp_sums[rank / warp_size] = own;
    __syncthreads();
    if (rank >= warp_size) return own;
    return warp_reduce(rank < warps_in(block_threads()) ? warp_sums[rank] : 0);
  }
};

// Registers cannot cross warps, so each warp has a sum to finish. Many items a thread make them
// few.
struct registers_only {
  static constexpr const char* name = "registers only";
  static constexpr int items_per_thread = 64;
  static constexpr bool sum_for_each_warp = true;

  template <class Sum>
  __device__ static Sum combine(Sum own) {
    return warp_reduce(own);
  }
};

// Where the grid's partial sums meet. `finished_blocks` starts at zero, and for by_atomic_add so
// does `out`.
template <class Sum>
struct meeting {
  Sum* out;
  Sum* partials;
  unsigned* finished_blocks;
};

// A finish is called by the whole block. The first thread of each of `holders` warps has a sum.
struct by_atomic_add {
  static constexpr const char* name = "atomicAdd";

  __device__ static void add(float* total, float value) { atomicAdd(total, value); }
  __device__ static void add(std::int64_t* total, std::int64_t value) {
    atomicAdd(reinterpret_cast<unsigned long long*>(total), static_cast<unsigned long long>(value));
  }

  template <class Sum>
  __device__ static void finish(Sum sum, int holders, const meeting<Sum>& grid) {
    const int rank = rank_in_block();
    if (rank % warp_size == 0 && rank / warp_size < holders) add(grid.out, sum);
  }
};

// The order of additions is fixed, so floats give the same bits on every run.
struct by_last_block {
  static constexpr const char* name = "last block";

  template <class Sum>
  __device__ static void finish(Sum sum, int holders, const meeting<Sum>& grid) {
    const int rank = rank_in_block();
    if (rank % warp_size == 0 && rank / warp_size < holders) {
      grid.partials[std::int64_t{blockIdx.x} * holders + rank / warp_size] = sum;
    }
    __syncthreads();
    const cuda::atomic_ref<unsigned, cuda::thread_scope_device> finished(*grid.finished_blocks);
    const bool last =
        rank == 0 && finished.fetch_add(1, cuda::memory_order_acq_rel) == gridDim.x - 1;
    if (__syncthreads_or(last) == 0) return;

    Sum total = 0;
#pragma unroll 8
    for (std::int64_t i = rank; i < std::int64_t{gridDim.x} * holders; i += block_threads()) {
      total += grid.partials[i];
    }
    total = block_reduce(total);
    if (rank == 0) *grid.out = total;
  }
};

template <class Strategy, class Finish, class T>
__global__ void two_stage_sum(const T* in, std::int64_t count, meeting<sum_t<T>> grid) {
  constexpr int items = Strategy::items_per_thread;
  const std::int64_t first = std::int64_t{blockIdx.x} * block_threads() * items + rank_in_block();
  sum_t<T> own = 0;
#pragma unroll 8
  for (int step = 0; step < items; ++step) {
    const std::int64_t i = first + std::int64_t{step} * block_threads();
    own += i < count ? in[i] : 0;
  }
  Finish::finish(Strategy::combine(own),
                 Strategy::sum_for_each_warp ? warps_in(block_threads()) : 1, grid);
}

template <class T>
struct sum_buffers {
  lab::handle<const T> in;
  lab::handle<sum_t<T>> out;
  lab::handle<sum_t<T>> partials;
  lab::handle<unsigned> finished_blocks;
};

template <class Strategy, class Finish, class T>
void add_two_stage(lab::trial& trial, const setup& at_size, const sum_buffers<T>& buffers) {
  trial.on_gpu(std::string(Strategy::name) + " + " + Finish::name, [=](const lab::arguments& at) {
    const meeting<sum_t<T>> grid{at[buffers.out], at[buffers.partials],
                                 at[buffers.finished_blocks]};
    if (std::is_same_v<Finish, by_atomic_add>) {
      lab::check(cudaMemsetAsync(grid.out, 0, sizeof(sum_t<T>), at.stream));
    }
    constexpr int items = Strategy::items_per_thread;
    const unsigned blocks = at_size.blocks_for((at_size.items + items - 1) / items);
    const std::size_t shared_bytes =
        Strategy::sum_for_each_warp ? 0 : at_size.block_threads() * sizeof(sum_t<T>);
    two_stage_sum<Strategy, Finish>
        <<<blocks, at_size.block, shared_bytes, at.stream>>>(at[buffers.in], at_size.items, grid);
  });
}

template <class... Strategies, class T>
void add_with_both_finishes(lab::trial& trial, const setup& at_size,
                            const sum_buffers<T>& buffers) {
  (add_two_stage<Strategies, by_atomic_add>(trial, at_size, buffers), ...);
  (add_two_stage<Strategies, by_last_block>(trial, at_size, buffers), ...);
}

template <class T>
lab::trial whole_sum(const setup& at_size) {
  const std::int64_t count = at_size.items;
  lab::trial trial{.title = std::is_integral_v<T> ? "sum ints into 64 bits" : "sum floats",
                   .items = count,
                   .compulsory = {lab::traffic::like::read, count * std::int64_t{sizeof(T)}}};
  // The ints are large enough to overflow a 32-bit sum.
  auto values = std::is_integral_v<T> ? lab::seeded_integers<T>(1, count, -(1 << 29), 1 << 30)
                                      : lab::exactly_summable<T>(1, count);
  using exact = std::conditional_t<std::is_integral_v<T>, std::int64_t, double>;
  const auto total = static_cast<sum_t<T>>(std::accumulate(values.begin(), values.end(), exact{0}));
  const auto most_partials = std::size_t{at_size.blocks_for(count)} + warp_size;
  const sum_buffers<T> buffers{trial.input("in", std::move(values)),
                               trial.output("out", std::vector{total}),
                               trial.scratch<sum_t<T>>("partials", most_partials),
                               trial.scratch<unsigned>("finished_blocks", 1)};

  add_with_both_finishes<shared_tree, shared_then_shuffles, shuffles_then_shared, registers_only>(
      trial, at_size, buffers);
  trial.on_gpu("one warp with shuffles", [=](const lab::arguments& at) {
    one_warp<<<1, warp_size, 0, at.stream>>>(at[buffers.in], count, at[buffers.out]);
  });
  const auto loop = [=](const lab::arguments& at) {
    *at[buffers.out] = std::accumulate(at[buffers.in], at[buffers.in] + count, sum_t<T>{0});
  };
  const auto library = [=](auto on, const lab::arguments& at) {
    sum(on, at.view_of(buffers.in), at.view_of(buffers.out));
  };
  add_reference_rows(trial, "sum", library, loop);
  return trial;
}

}  // namespace

study reduce() {
  const dim3 block(256);
  return {.name = "reduce",
          .question = "Shuffles, shared memory or registers: which sums fastest?",
          .experiments = {{whole_sum<int>, {1024, 1 << 24}, block},
                          {whole_sum<float>, {1024, 1 << 24}, block}},
          .contrasts = {{"Against a tree in shared memory, ending it with shuffles",
                         "shared, shuffles + last block", "shared tree + last block", 1, 1 << 24},
                        {"Against that tree, starting with shuffles",
                         "shuffles, shared + last block", "shared tree + last block", 1, 1 << 24},
                        {"Against that tree, adding 64 items a thread in registers",
                         "registers only + last block", "shared tree + last block", 1, 1 << 24}}};
}

}  // namespace lanewise::studies

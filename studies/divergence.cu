// Even items take one path and odd items another. A warp that holds both runs both, one after the
// other, which costs time only if the paths are long enough to outlast the memory traffic.
#include "lab/engine/seeded.hpp"
#include "studies/study.hpp"
#include "studies/threads.cuh"

#include <lanewise/algorithm.cuh>

namespace lanewise::studies {
namespace {

struct light_paths {
  static constexpr const char* title = "double the even items, add one to the odd";

  __host__ __device__ static unsigned even(unsigned value) { return value * 2; }
  __host__ __device__ static unsigned odd(unsigned value) { return value + 1; }
};

// Two hashes of different instructions, so that the compiler cannot merge them.
struct heavy_paths {
  static constexpr const char* title = "heavy branches: two hashes of 64 rounds";
  static constexpr int rounds = 64;

  __host__ __device__ static unsigned even(unsigned value) {
    for (int round = 0; round < rounds; ++round) value = (value ^ value >> 15) * 0x2c1b'3c6dU;
    return value;
  }

  __host__ __device__ static unsigned odd(unsigned value) {
    for (int round = 0; round < rounds; ++round) value = value * 0x297a'2d39U ^ value >> 12;
    return value;
  }
};

template <class Paths>
struct by_parity {
  __host__ __device__ unsigned operator()(std::int64_t i, unsigned value) const {
    return i % 2 == 0 ? Paths::even(value) : Paths::odd(value);
  }
};

template <class Paths>
__global__ void parity_branch(unsigned* items, std::int64_t count) {
  const std::int64_t i = rank_in_grid();
  if (i >= count) return;
  if (i % 2 == 0) {
    items[i] = Paths::even(items[i]);
  } else {
    items[i] = Paths::odd(items[i]);
  }
}

// Often offered as a cure, but half of the warp still idles on each side of the barrier.
template <class Paths>
__global__ void split_by_syncwarp(unsigned* items, std::int64_t count) {
  const std::int64_t i = rank_in_grid();
  if (i < count && i % 2 == 0) items[i] = Paths::even(items[i]);
  __syncwarp();
  if (i < count && i % 2 == 1) items[i] = Paths::odd(items[i]);
}

// No lane idles, because every lane computes both results.
template <class Paths>
__global__ void branch_free(unsigned* items, std::int64_t count) {
  const std::int64_t i = rank_in_grid();
  if (i >= count) return;
  const unsigned odd_mask = 0U - static_cast<unsigned>(i % 2);
  items[i] = (Paths::even(items[i]) & ~odd_mask) | (Paths::odd(items[i]) & odd_mask);
}

// Two warps share 64 items, one taking the even and one the odd. Each runs one path, but touches
// twice the sectors.
constexpr int warp_pair = 2 * warp_size;

template <class Paths>
__global__ void warp_uniform(unsigned* items, std::int64_t count) {
  const std::int64_t thread = rank_in_grid();
  const std::int64_t parity = thread / warp_size % 2;
  const std::int64_t i = thread / warp_pair * warp_pair + thread % warp_size * 2 + parity;
  if (i < count) items[i] = by_parity<Paths>{}(parity, items[i]);
}

template <class Paths>
lab::trial parity_map(const setup& at_size) {
  const std::int64_t count = at_size.items;
  lab::trial trial{
      .title = Paths::title,
      .items = count,
      .compulsory = {lab::traffic::like::copy, 2 * count * std::int64_t{sizeof(unsigned)}}};
  auto before = lab::seeded_integers<unsigned>(1, count, 1, UINT32_MAX);
  auto after = lab::tabulate<unsigned>(
      count, [&](std::int64_t i) { return by_parity<Paths>{}(i, before.data()[i]); });
  const auto items = trial.in_place("items", std::move(before), std::move(after));

  const auto launching = [=](auto kernel, std::int64_t threads) {
    return [=](const lab::arguments& at) {
      kernel<<<at_size.blocks_for(threads), at_size.block, 0, at.stream>>>(at[items], count);
    };
  };
  const std::int64_t whole_pairs = (count + warp_pair - 1) / warp_pair * warp_pair;
  trial.on_gpu("parity branch", launching(parity_branch<Paths>, count));
  trial.on_gpu("split by __syncwarp", launching(split_by_syncwarp<Paths>, count));
  trial.on_gpu("branch-free", launching(branch_free<Paths>, count));
  trial.on_gpu("warp-uniform", launching(warp_uniform<Paths>, whole_pairs));
  const auto loop = [=](const lab::arguments& at) {
    for (std::int64_t i = 0; i < count; ++i) at[items][i] = by_parity<Paths>{}(i, at[items][i]);
  };
  const auto library = [=](auto on, const lab::arguments& at) {
    transform_indexed(on, at.view_of(items), at.view_of(items), by_parity<Paths>{});
  };
  add_reference_rows(trial, "transform_indexed", library, loop);
  return trial;
}

}  // namespace

study divergence() {
  const dim3 block(256);
  return {.name = "divergence",
          .question = "When does a branch that splits a warp cost time?",
          .experiments = {{parity_map<light_paths>, {1 << 24}, block},
                          {parity_map<heavy_paths>, {1 << 20}, block}},
          .contrasts = {{"With short branches, giving each warp one path", "warp-uniform",
                         "parity branch", 0, 1 << 24},
                        {"With long branches, giving each warp one path", "warp-uniform",
                         "parity branch", 1, 1 << 20},
                        {"With long branches, __syncwarp between them", "split by __syncwarp",
                         "parity branch", 1, 1 << 20}}};
}

}  // namespace lanewise::studies

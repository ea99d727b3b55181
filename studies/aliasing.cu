// __restrict__ promises that no other pointer reaches the same memory. That pays only where the
// compiler would otherwise have to repeat or delay an access.
#include "lab/engine/seeded.hpp"
#include "studies/study.hpp"
#include "studies/threads.cuh"

#include <lanewise/algorithm.cuh>

namespace lanewise::studies {
namespace {

// Both loads come before the only store, so there is nothing for the promise to reorder.
__global__ void gather_plain(const int* table, const int* indices, int* out, std::int64_t count) {
  if (const std::int64_t i = rank_in_grid(); i < count) out[i] = table[indices[i]];
}

__global__ void gather_restrict(const int* __restrict__ table, const int* __restrict__ indices,
                                int* __restrict__ out, std::int64_t count) {
  if (const std::int64_t i = rank_in_grid(); i < count) out[i] = table[indices[i]];
}

lab::trial gather_trial(const setup& at_size, std::string title, std::vector<int> positions) {
  const std::int64_t count = at_size.items;
  lab::trial trial{.title = std::move(title),
                   .items = count,
                   .compulsory = {lab::traffic::like::copy, 3 * count * std::int64_t{sizeof(int)}},
                   .managed_memory = at_size.managed_memory};
  auto values = lab::seeded_integers<int>(1, count, INT32_MIN, INT32_MAX);
  const auto out = trial.output("out", lab::tabulate<int>(count, [&](std::int64_t i) {
                                  return values.data()[positions.data()[i]];
                                }));
  const auto table = trial.input("table", std::move(values));
  const auto indices = trial.input("indices", std::move(positions));

  const auto launching = [=](auto kernel) {
    return [=](const lab::arguments& at) {
      kernel<<<at_size.blocks_for(count), at_size.block, 0, at.stream>>>(at[table], at[indices],
                                                                         at[out], count);
    };
  };
  trial.on_gpu("plain pointers", launching(gather_plain));
  trial.on_gpu("__restrict__", launching(gather_restrict));
  const auto loop = [=](const lab::arguments& at) {
    for (std::int64_t i = 0; i < count; ++i) at[out][i] = at[table][at[indices][i]];
  };
  const auto library = [=](auto on, const lab::arguments& at) {
    gather(on, at.view_of(table), at.view_of(indices), at.view_of(out), {.mode = index_mode::clip});
  };
  add_reference_rows(trial, "gather", library, loop);
  return trial;
}

lab::trial reversed_gather(const setup& at_size) {
  const auto mirror = [&](std::int64_t i) { return at_size.items - 1 - i; };
  return gather_trial(at_size, "gather, reversed indices",
                      lab::tabulate<int>(at_size.items, mirror));
}

lab::trial random_gather(const setup& at_size) {
  return gather_trial(at_size, "gather, random indices",
                      lab::seeded_integers<int>(2, at_size.items, 0, at_size.items - 1));
}

constexpr int terms = 32;

// Evaluates a polynomial in place in `out`. Any store might change `in` or `coefficients`, so every
// step stores, and then loads both again.
__global__ void horner_plain(const float* in, const float* coefficients, float* out,
                             std::int64_t count) {
  const std::int64_t i = rank_in_grid();
  if (i >= count) return;
  out[i] = 0;
  for (int term = 0; term < terms; ++term) out[i] = out[i] * in[i] + coefficients[term];
}

// The same source, but now both values stay in registers and there is one store.
__global__ void horner_restrict(const float* __restrict__ in,
                                const float* __restrict__ coefficients, float* __restrict__ out,
                                std::int64_t count) {
  const std::int64_t i = rank_in_grid();
  if (i >= count) return;
  out[i] = 0;
  for (int term = 0; term < terms; ++term) out[i] = out[i] * in[i] + coefficients[term];
}

struct polynomial {
  float coefficients[terms];

  template <class Real>
  __host__ __device__ Real operator()(Real x) const {
    Real value = 0;
    for (const float coefficient : coefficients) value = value * x + coefficient;
    return value;
  }
};

// Multiples of 2^-10 between -1 and 1.
std::vector<float> seeded_fractions(std::uint64_t seed, std::int64_t count) {
  auto values = lab::seeded_integers<float>(seed, count, -1023, 1023);
  for (float& value : values) value /= 1024;
  return values;
}

lab::trial horner_loop(const setup& at_size) {
  const std::int64_t count = at_size.items;
  lab::trial trial{
      .title = "a loop that accumulates in memory",
      .items = count,
      .compulsory = {lab::traffic::like::copy, 2 * count * std::int64_t{sizeof(float)}},
      .managed_memory = at_size.managed_memory};
  const std::vector<float> weights = seeded_fractions(3, terms);
  polynomial evaluate{};
  std::ranges::copy(weights, evaluate.coefficients);
  std::vector<float> values = seeded_fractions(4, count);
  const auto exact = [&](std::int64_t i) { return evaluate(double{values.data()[i]}); };
  // Two roundings a term, each of a value below `terms`.
  constexpr double tolerance = 2 * terms * terms * 0x1p-24;
  const auto out =
      trial.output("out", lab::tabulate<float>(count, exact), {.tolerance = tolerance});
  const auto in = trial.input("in", std::move(values));
  const auto coefficients = trial.input("coefficients", weights);

  const auto launching = [=](auto kernel) {
    return [=](const lab::arguments& at) {
      kernel<<<at_size.blocks_for(count), at_size.block, 0, at.stream>>>(at[in], at[coefficients],
                                                                         at[out], count);
    };
  };
  trial.on_gpu("plain pointers", launching(horner_plain));
  trial.on_gpu("__restrict__", launching(horner_restrict));
  const auto loop = [=](const lab::arguments& at) {
    std::transform(at[in], at[in] + count, at[out], evaluate);
  };
  const auto library = [=](auto on, const lab::arguments& at) {
    transform(on, at.view_of(in), at.view_of(out), evaluate);
  };
  add_reference_rows(trial, "transform", library, loop);
  return trial;
}

}  // namespace

study aliasing() {
  const dim3 block(128);
  return {.name = "aliasing",
          .question = "When does __restrict__ make a kernel faster?",
          .experiments = {{reversed_gather, {1 << 20, 1 << 24}, block},
                          {random_gather, {1 << 20}, block},
                          {horner_loop, {1 << 22}, block}},
          .contrasts = {{"In a gather, __restrict__", "__restrict__", "plain pointers", 0, 1 << 24,
                         metric::global_requests},
                        {"In a loop that accumulates in memory, __restrict__", "__restrict__",
                         "plain pointers", 2, 1 << 22, metric::global_requests}},
          .takes_managed_memory = true};
}

}  // namespace lanewise::studies

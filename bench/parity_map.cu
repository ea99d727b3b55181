#include "bench/cases.hpp"
#include "bench/peers.hpp"
#include "bench/standard.hpp"
#include "lab/engine/seeded.hpp"

#include <lanewise/algorithm.cuh>

namespace lanewise::bench {

struct by_parity {
  __host__ __device__ int operator()(std::int64_t index, int value) const {
    return index % 2 == 0 ? value * 2 : value + 1;
  }
};

contest parity_map(int count) {
  lab::trial trial{.title = "",
                   .items = count,
                   .compulsory = {lab::traffic::like::copy, 2 * std::int64_t{sizeof(int)} * count}};
  auto before = lab::seeded_integers<int>(5, count, 1, INT32_MAX / 2);
  auto after =
      lab::tabulate<int>(count, [&](std::int64_t i) { return by_parity{}(i, before.data()[i]); });
  const auto items = trial.in_place("items", std::move(before), std::move(after));
  trial.on_gpu("CUB",
               [=](const lab::arguments& at) { peers::parity_map(at[items], count, at.stream); });
  trial.on_cpu("std", [=](const lab::arguments& at) { standard::parity_map(at[items], count); });
  enter_on_both(trial, our_name, [=](auto on, const lab::arguments& at) {
    transform_indexed(on, at.view_of(items), at.view_of(items), by_parity{});
  });
  return {std::move(trial), {"parity_map", {{items, count}}}};
}

}  // namespace lanewise::bench

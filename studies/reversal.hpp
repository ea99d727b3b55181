// What the two studies of reversal share.
#pragma once

#include "lab/engine/seeded.hpp"
#include "studies/study.hpp"

#include <lanewise/reverse.hpp>

#include <algorithm>

namespace lanewise::studies {

// Builds a trial of reversing in place. `add_kernels` takes the trial and its one buffer.
template <class T, class AddKernels>
lab::trial reversal_trial(std::string title, std::int64_t count, AddKernels add_kernels) {
  lab::trial trial{.title = std::move(title),
                   .items = count,
                   .compulsory = {lab::traffic::like::copy, 2 * count * std::int64_t{sizeof(T)}}};
  auto before = lab::seeded_integers<T>(1, count, -(1 << 24), 1 << 24);
  std::vector<T> after(before.rbegin(), before.rend());
  const auto items = trial.in_place("items", std::move(before), std::move(after));
  add_kernels(trial, items);
  const auto loop = [=](const lab::arguments& at) { std::reverse(at[items], at[items] + count); };
  const auto library = [=](auto on, const lab::arguments& at) {
    lanewise::reverse(on, at.view_of(items), at.view_of(items));
  };
  add_reference_rows(trial, "reverse", library, loop);
  return trial;
}

}  // namespace lanewise::studies

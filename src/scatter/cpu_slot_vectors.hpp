// The steps of slot_sums that work on whole vectors.
#pragma once

#include <lanewise/detail/item_type.hpp>

#include <cstddef>
#include <cstdint>

namespace lanewise::detail::on_cpu {

// Adjacent bounded sums. `errors` is null if all are zero, and `excesses` unless they are pairs.
struct sum_arrays {
  const double* totals;
  const double* errors;
  const double* excesses;
};

void widen_floats(item_type type, const std::byte* items, std::int64_t count, double* widened);

// Replaces each of `totals` by what add_rounding gives for it and its item. Returns whether all of
// those additions were exact.
bool find_roundings(double* totals, const double* items, std::int64_t count);

// Rounds the sums from `first` into the same places of `out`. Returns where it stopped: at `end`,
// or at a vector that is not whole, or holds a NaN or a doubt.
std::int64_t round_vectors(item_type type, const sum_arrays& sums, std::int64_t first,
                           std::int64_t end, std::byte* out);

}  // namespace lanewise::detail::on_cpu

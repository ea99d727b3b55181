// Seeded indices and segment offsets.
#pragma once

#include "bench/cases.hpp"

namespace lanewise::bench {

enum class order : std::uint8_t {
  random,
  padded,  // random, but for one in a hundred that is 0
  reversed,
  sorted,
  clustered,  // runs of 4,096 indices, each within 4,096 rows somewhere
  zipf,       // the nth most wanted row is wanted 1/n as often, and lies anywhere
  skewed,     // the same, but no two of those ranks share a row
  shuffled,   // a permutation, if there are as many indices as rows
};

positions indices_in(order how, std::int64_t count, std::int64_t length);

enum class lengths : std::uint8_t {
  equal,
  uniform,    // from 0 to twice the mean
  power_law,  // Pareto's, with a shape of 1.5
  geometric,  // as between cuts made at random
};

// They cover `items`, and the last segment takes what is left.
positions offsets_with(lengths how, std::int64_t mean, std::int64_t items);

}  // namespace lanewise::bench

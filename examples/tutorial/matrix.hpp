// The tutorial's data: a matrix on the GPU, and room for the sum of each row.
#pragma once

#include "../device_array.hpp"

#include <cstdio>
#include <vector>

#ifndef ROWS
#define ROWS 256
#endif

constexpr unsigned rows = ROWS;
constexpr unsigned columns = 256;

// Each row counts from 0 to 255.
inline device_array<float> make_matrix() {
  std::vector<float> items(std::size_t{rows} * columns);
  for (std::size_t i = 0; i < items.size(); ++i) items[i] = static_cast<float>(i % columns);
  return device_array<float>(items);
}

inline device_array<float> make_sums() { return device_array<float>(std::vector<float>(rows)); }

inline void print_first(const device_array<float>& sums) {
  std::printf("The first row's sum is %.0f.\n", std::vector<float>(sums).front());
}

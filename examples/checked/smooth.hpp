#pragma once

#include <vector>

inline constexpr int threads_per_block = 128;

constexpr int blocks_for(int count) { return (count + threads_per_block - 1) / threads_per_block; }

// Each item becomes the mean of itself and the next. The last stays as it is.
std::vector<float> smoothed(std::vector<float> items);

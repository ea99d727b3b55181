#include "smooth.hpp"

#include <gtest/gtest.h>

TEST(Smooth, AveragesNeighbours) { EXPECT_EQ(smoothed({0, 2, 6}), (std::vector<float>{1, 4, 6})); }

TEST(Smooth, BlocksCoverEveryItem) {  // launches no kernel
  EXPECT_EQ(blocks_for(threads_per_block), 1);
  EXPECT_EQ(blocks_for(threads_per_block + 1), 2);
}

#include "tests/support/backends.hpp"

#include <array>
#include <span>

namespace lanewise::test {
namespace {

using testing::ElementsAre;

TEST(Shape, TakesAnyIntegerTypes) {
  const std::size_t height = 2;
  const std::uint8_t width = 3;
  const shape extents{height, width, 4LL};
  EXPECT_THAT(std::vector(extents.begin(), extents.end()), ElementsAre(2, 3, 4));
  EXPECT_EQ(extents.size(), 24);
  EXPECT_TRUE(extents == shape(std::vector<unsigned>{2, 3, 4}));
}

TEST(Shape, WithNoAxesIsOneItem) {
  EXPECT_EQ(shape().rank(), 0);
  EXPECT_EQ(shape().size(), 1);
  EXPECT_EQ(shape(5, 0).size(), 0);
}

TEST(Shape, RefusesWhatCannotExist) {
  const auto refused = [](const std::string& words, const auto&... extents) {
    return throws(error_code::shape, words, [=] { return shape(extents...); });
  };
  EXPECT_TRUE(refused("extent -1 is negative", 2, -1));
  EXPECT_TRUE(refused("past 2^63 - 1 items", UINT64_MAX));
  EXPECT_TRUE(refused("past 2^63 - 1 items", 0, 1LL << 32, 1LL << 31));
  EXPECT_TRUE(refused("at most 16 axes", std::vector<int>(17, 1)));
}

TEST(View, ComesFromContainers) {
  std::vector<int> vector{1, 2, 3};
  const std::array<float, 2> constant{};
  static_assert(std::is_same_v<decltype(view(vector)), view<int>>);
  static_assert(std::is_same_v<decltype(view(constant)), view<const float>>);
  static_assert(std::is_same_v<decltype(view(std::span(vector))), view<int>>);
  static_assert(!std::is_constructible_v<view<float>, view<const float>>);
  static_assert(!std::is_constructible_v<view<float>, view<int>>);
  static_assert(!std::is_constructible_v<view<int>, std::vector<int>>, "it would dangle");
  static_assert(std::is_constructible_v<view<int>, std::span<int>>);
  const view<const int> flat = vector;
  EXPECT_EQ(flat.data(), vector.data());
  EXPECT_TRUE(flat.shape() == shape(3));
}

TEST(View, KeepsItsShapeWhenItGainsConst) {
  std::array<int, 6> items{};
  view matrix{items.data(), {2, 3}};
  const view<const int> constant = matrix;
  EXPECT_TRUE(constant.shape() == shape(2, 3));
  EXPECT_TRUE(view(matrix).shape() == shape(2, 3));
}

}  // namespace
}  // namespace lanewise::test

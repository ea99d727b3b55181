// The inputs on which array libraries have been known to go wrong.
#include "tests/support/backends.hpp"
#include "tests/support/cases.hpp"

#include <cmath>
#include <limits>

namespace lanewise::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using reduction = decltype(&sum);

constexpr float inf = std::numeric_limits<float>::infinity();
constexpr float nan = std::numeric_limits<float>::quiet_NaN();

class ReductionCases : public on_each_backend {
 protected:
  template <class Result, class T>
  static Result whole(reduction reduce, const std::vector<T>& items, std::size_t offset = 0) {
    const auto out = output<Result>(1);
    reduce(on(), input(items, offset), out, {});
    return out.read()[0];
  }

  template <class Result, class T>
  static std::vector<Result> along(reduction reduce, const std::vector<T>& items,
                                   const axis_case& shape) {
    const auto in = input(items);
    const auto out = output<Result>(shape.outer() * shape.inner());
    reduce(on(), in.as(shape.extents), out, {.axis = shape.axis});
    return out.read();
  }

  template <class T>
  static void check_special_values() {
    const auto of = [](std::initializer_list<float> values) {
      return std::vector<T>(values.begin(), values.end());
    };
    const auto value = [&](reduction reduce, std::initializer_list<float> values) {
      return static_cast<float>(whole<T>(reduce, of(values)));
    };
    const auto position = [&](reduction reduce, std::initializer_list<float> values) {
      return whole<std::int64_t>(reduce, of(values));
    };
    EXPECT_EQ(value(min, {inf}), inf);
    EXPECT_EQ(value(max, {-inf}), -inf);
    EXPECT_EQ(position(argmin, {inf}), 0);
    EXPECT_EQ(position(argmax, {-inf, -inf}), 0);
    EXPECT_TRUE(std::signbit(value(min, {0.0F, -0.0F})));
    EXPECT_FALSE(std::signbit(value(max, {-0.0F, 0.0F})));
    EXPECT_EQ(position(argmin, {1, 0.0F, -0.0F}), 1);
    EXPECT_EQ(position(argmax, {-1, -0.0F, 0.0F}), 1);
    for (const float either_nan : {nan, -nan}) {
      EXPECT_TRUE(std::isnan(value(min, {-inf, either_nan})));
      EXPECT_TRUE(std::isnan(value(max, {inf, either_nan})));
      EXPECT_EQ(position(argmin, {-inf, either_nan, -either_nan}), 1);
      EXPECT_EQ(position(argmax, {inf, either_nan, -either_nan}), 1);
    }
    EXPECT_TRUE(std::isnan(value(sum, {inf, -inf})));
  }

  // A large first item makes a plain running sum drop every later one.
  template <class T>
  static void check_error_bound(const axis_case& shape) {
    const T epsilon = std::numeric_limits<T>::epsilon();
    std::vector<T> items(static_cast<std::size_t>(shape.size()), epsilon / 16);
    std::fill_n(items.begin(), shape.inner(), 1);
    const auto length = static_cast<long double>(shape.length());
    const long double exact = 1 + (length - 1) * epsilon / 16;
    for (const T total : along<T>(sum, items, shape)) {
      EXPECT_LE(std::abs(total - exact), (64 + std::log2(length)) * epsilon * exact) << shape;
    }
  }
};

TEST_P(ReductionCases, InfinitiesZerosAndNaNs) {
  check_special_values<float16>();
  check_special_values<bfloat16>();
  check_special_values<float>();
  check_special_values<double>();
}

TEST_P(ReductionCases, AnInfiniteSumStaysInfinite) {
  std::vector<float> items(6'000'000, 1);
  items[5] = inf;
  EXPECT_EQ(whole<float>(sum, items), inf);
  EXPECT_THAT(along<float>(sum, items, {{3'000'000, 2}, 0}), ElementsAre(3e6F, inf));
}

TEST_P(ReductionCases, TheLowestPositionWinsATie) {
  const std::vector<int> rows{2, 3, 0, 3, 3, 1, 3, 1, 3, 1};
  EXPECT_THAT(along<std::int64_t>(argmax, rows, {{2, 5}, 1}), ElementsAre(1, 1));
  EXPECT_EQ(whole<std::int64_t>(argmin, std::vector<std::uint64_t>(100'000, UINT64_MAX)), 0);
  EXPECT_EQ(whole<std::int64_t>(argmax, std::vector<std::int8_t>(100'000, INT8_MIN), 3), 0);
}

TEST_P(ReductionCases, HalvesAddInFloat) {
  const std::vector ones(std::size_t{3000} * 115, float16(1));
  EXPECT_THAT(along<float16>(sum, ones, {{3000, 115}, 0}), Each(3000.0F));
  EXPECT_EQ(whole<float>(sum, ones), 345'000);
  EXPECT_EQ(whole<float16>(sum, ones), inf);
  EXPECT_EQ(whole<bfloat16>(sum, std::vector(4096, bfloat16(1)), 1), 4096);
}

TEST_P(ReductionCases, FloatSumsKeepTheirErrorBound) {
  check_error_bound<float>({{4'000'000}, {}});
  check_error_bound<float>({{1'000'000, 3}, 0});
  check_error_bound<float>({{4000, 1000}, 0});
  check_error_bound<double>({{1'000'000}, {}});
  check_error_bound<double>({{100'000, 17}, 0});
}

TEST_P(ReductionCases, FloatSumsRepeatAtTheSameAddressModulo16) {
  generator random(4);
  for (const std::size_t count : {3001U, 1'000'003U}) {
    std::vector<float> items(count);
    for (float& item : items) item = static_cast<float>(random.between(-1'000'000, 1'000'000)) / 7;
    const auto first = whole<float>(sum, items, 1);
    for (const std::size_t offset : {1U, 5U, 13U, 29U})
      EXPECT_EQ(whole<float>(sum, items, offset), first);
  }
}

TEST_P(ReductionCases, AMillionRowsOfTwo) {
  std::vector<int> items(2'000'000);
  std::iota(items.begin(), items.end(), 0);
  std::vector<std::int64_t> expected;
  for (std::int64_t row = 0; row < 1'000'000; ++row) expected.push_back(4 * row + 1);
  EXPECT_TRUE(same_bits(along<std::int64_t>(sum, items, {{1'000'000, 2}, 1}), expected));
}

TEST_P(ReductionCases, IntegerSumsWidenAndThenWrap) {
  EXPECT_EQ(whole<std::int64_t>(sum, std::vector<int>{INT32_MAX, INT32_MAX}), 2LL * INT32_MAX);
  EXPECT_EQ(whole<std::int64_t>(sum, std::vector<std::int64_t>{INT64_MAX, 1}), INT64_MIN);
}

TEST_P(ReductionCases, Bools) {
  const auto bytes = input<std::uint8_t>({1, 0, 1, 1});
  const view flags{reinterpret_cast<const bool*>(bytes.data()), 4};
  const auto number = output<std::int64_t>(1);
  const auto flag = output<std::uint8_t>(1);
  sum(on(), flags, number);
  EXPECT_THAT(number.read(), ElementsAre(3));
  argmin(on(), flags, number);
  EXPECT_THAT(number.read(), ElementsAre(1));
  max(on(), flags, view{reinterpret_cast<bool*>(flag.data()), {}});
  EXPECT_THAT(flag.read(), ElementsAre(1));
}

TEST_P(ReductionCases, EmptyArraysMayBeNull) {
  const view<const float> none{nullptr, {0, 3}};
  const auto out = output<float>(3);
  sum(on(), none, out, {.axis = 0});
  EXPECT_TRUE(same_bits(out.read(), {0, 0, 0}));
  EXPECT_NO_THROW(min(on(), none, view<float>{nullptr, 0}, {.axis = 1}));
  EXPECT_TRUE(throws(error_code::shape, "is empty", [&] { min(on(), none, out, {.axis = 0}); }));
}

LANEWISE_ON_EACH_BACKEND(ReductionCases);

}  // namespace
}  // namespace lanewise::test

// Exact sums against MPFR.
#include "tests/support/backends.hpp"
#include "tests/support/floats.hpp"

#include <bit>
#include <cmath>
#include <limits>

namespace lanewise::test {
namespace {

using state = exact_accumulator::state_type;

template <class Out, class T>
std::vector<Out> reference_sums(const std::vector<T>& items, const axis_case& shape) {
  const std::int64_t length = shape.length();
  const std::int64_t inner = shape.inner();
  std::vector<Out> sums;
  for (std::int64_t slot = 0; slot < shape.outer() * inner; ++slot) {
    reference total;
    for (std::int64_t row = 0; row < length; ++row)
      total.add(items.data()[(slot / inner * length + row) * inner + slot % inner]);
    sums.push_back(total.rounded<Out>());
  }
  return sums;
}

class Exact : public on_each_backend {
 protected:
  template <class T>
  std::vector<T> seeded(std::int64_t count, bool with_specials = true) {
    return awkward_floats<T>(random_, count, with_specials);
  }

  template <class Out, class T>
  void check(const std::vector<T>& items, const axis_case& shape, std::size_t offset = 0) {
    SCOPED_TRACE(testing::Message() << sizeof(T) << " into " << sizeof(Out) << " bytes, " << shape
                                    << ", offset " << offset);
    const std::vector<Out> expected = reference_sums<Out>(items, shape);
    const auto out = output<Out>(std::ssize(expected));
    exact_sum(on(), input(items, offset).as(shape.extents), out.as(shape.with_axis_as({})),
              {.axis = shape.axis});
    EXPECT_TRUE(same_bits(out.read(), expected));
  }

  template <class T>
  void check_type() {
    for (std::int64_t count = 0; count < 72; ++count)
      check<T>(seeded<T>(count), {{count}, {}}, random_.offset());
    for (const std::int64_t count : sizes_around({1024, 2000, 4096, 16'384, 40'000}))
      check<T>(seeded<T>(count), {{count}, {}}, random_.offset());
    for (int trial = 0; trial < 40; ++trial) {
      const axis_case shape = random_.shape_of_at_most(8000);
      trial % 4 == 0   ? check<double>(seeded<T>(shape.size()), shape)
      : trial % 4 == 1 ? check<float16>(seeded<T>(shape.size()), shape)
                       : check<T>(seeded<T>(shape.size()), shape, random_.offset());
    }
  }

  // Each row is a value, half its last place, and perhaps a nudge far below that.
  template <class T>
  void check_halfway() {
    using format = traits<T>;
    constexpr std::int64_t rows = 600;
    std::vector<T> items;
    for (const std::uint64_t fraction : random_.any<std::uint64_t>(rows)) {
      const std::int64_t exponent =
          random_.one_in(20) ? format::top_exponent
                             : random_.between(format::precision + 1, format::top_exponent);
      items.push_back(
          format::make(random_.one_in(2), exponent, random_.one_in(3) ? UINT64_MAX : fraction));
      items.push_back(format::make(random_.one_in(2), exponent - format::precision, 0));
      items.push_back(format::make(random_.one_in(2), 0, random_.one_in(2) ? 1 : 0));
    }
    check<T>(items, {{rows, 3}, 1});
  }

  template <class T>
  T total_of(const std::vector<T>& items) {
    const auto out = output<T>(1);
    exact_sum(on(), input(items), out);
    return out.read().front();
  }

  template <class T>
  void check_state() {
    const std::vector<T> items = seeded<T>(random_.between(0, 9000));
    exact_accumulator whole;
    whole.add(cpu{}, items);
    const auto in_memory = in_place(std::vector<std::int64_t>(exact_accumulator::state_size));
    state summed{};
    exact_accumulator merged;
    for (auto next = items.begin(); next != items.end();) {
      const auto share =
          input(std::vector(next, next + random_.between(0, items.end() - next)), random_.offset());
      next += std::ssize(share);
      exact_add(on(), share, in_memory);
      exact_accumulator own;
      own.add(on(), share);
      merged.merge(own);
      std::ranges::transform(summed, own.state(), summed.begin(), std::plus{});
    }
    EXPECT_EQ(merged.state(), whole.state());
    EXPECT_EQ(exact_accumulator(summed).state(), whole.state());
    EXPECT_THAT(in_memory.read(), testing::ElementsAreArray(whole.state()));
    const auto expected = reference_sums<T>(items, {{std::ssize(items)}, {}});
    EXPECT_TRUE(same_bits(std::vector{merged.round<T>()}, expected));
    const auto out = output<T>(1);
    exact_round(on(), input(std::vector(summed.begin(), summed.end())), out);
    EXPECT_TRUE(same_bits(out.read(), expected));
  }

  generator random_{6};
};

TEST_P(Exact, Float16) { check_type<float16>(); }
TEST_P(Exact, Bfloat16) { check_type<bfloat16>(); }
TEST_P(Exact, Float) { check_type<float>(); }
TEST_P(Exact, Double) { check_type<double>(); }

TEST_P(Exact, HalfwayCases) {
  check_halfway<float16>();
  check_halfway<bfloat16>();
  check_halfway<float>();
  check_halfway<double>();
}

TEST_P(Exact, AxesThatAreSharedOut) {
  for (const axis_case& shape :
       {axis_case{{300'001}, {}}, {{3, 100'003}, 1}, {{90'001, 3}, 0}, {{2, 4001, 37}, 1}}) {
    check<float>(seeded<float>(shape.size(), false), shape, 1);
    check<double>(seeded<double>(shape.size(), false), shape, 1);
  }
}

TEST_P(Exact, ShortAxes) {
  for (const axis_case& shape : {axis_case{{8, 1037}, 0},
                                 {{3, 2, 9}, 1},
                                 {{1, 16}, 0},
                                 {{40, 21}, 0},
                                 {{700, 2}, 1},
                                 {{301, 8}, 1},
                                 {{43, 23}, 1},
                                 {{43, 33}, 1},
                                 {{75, 5, 3}, 1}}) {
    const std::int64_t count = shape.size();
    check<float16>(seeded<float16>(count), shape, random_.offset());
    check<bfloat16>(seeded<bfloat16>(count), shape, random_.offset());
    check<float>(seeded<bfloat16>(count), shape, random_.offset());
    check<float>(seeded<float>(count), shape, random_.offset());
    check<double>(seeded<float>(count), shape, random_.offset());
    check<double>(seeded<double>(count), shape, random_.offset());
  }
}

// The most that digits must hold between two carries, and the most that a double must.
TEST_P(Exact, ManyOfTheLargestMantissaAtEachPlaceInADigit) {
  constexpr std::int64_t count = 2100;
  for (const bool negative : {false, true}) {
    std::vector<double> doubles;
    std::vector<float> floats;
    for (int place = 1; place <= 64; ++place) {
      doubles.insert(doubles.end(), count - 1,
                     traits<double>::make(negative, 1000 + place, UINT64_MAX));
      doubles.push_back(traits<double>::make(negative, 1000 + place, 1));
      floats.insert(floats.end(), count - 1,
                    traits<float>::make(negative, 100 + place, UINT64_MAX));
      floats.push_back(traits<float>::make(negative, 100 + place, 1));
    }
    check<double>(doubles, {{64, count}, 1});
    check<double>(floats, {{64, count}, 1});
  }
}

TEST_P(Exact, OneSmallItemSurvivesAtEveryDistance) {
  const auto survives = [this]<class T>(T) {
    using format = traits<T>;
    for (int distance = 0; distance < 70; ++distance) {
      std::vector<T> items(2048, format::make(false, 120, UINT64_MAX));
      std::fill_n(items.begin(), 1024, format::make(true, 120, UINT64_MAX));
      items.front() = 0;
      const T small = items.back() = format::make(false, 120 - distance, 1);
      EXPECT_EQ(total_of(items), small) << distance;
    }
  };
  survives(float{});
  survives(double{});
}

TEST_P(Exact, OverflowZerosAndNaNs) {
  constexpr double most = std::numeric_limits<double>::max();
  const auto bits = [this](const std::vector<double>& items) {
    return std::bit_cast<std::uint64_t>(total_of(items));
  };
  EXPECT_EQ(total_of<double>({most, most, -most}), most);
  EXPECT_EQ(total_of<double>({-most, -most}), -HUGE_VAL);
  EXPECT_EQ(total_of<double>({-most, -most, HUGE_VAL}), HUGE_VAL);
  EXPECT_EQ(total_of<float>({0x1p60F, 1, -0x1p60F}), 1);
  EXPECT_EQ(bits({}), 0);
  EXPECT_EQ(bits({-1, 1}), 0);
  EXPECT_EQ(bits({-0.0, 0.0}), 0);
  EXPECT_EQ(bits(std::vector(5000, -0.0)), 0x8000'0000'0000'0000);
  EXPECT_EQ(bits({HUGE_VAL, -HUGE_VAL}), 0x7ff8'0000'0000'0000);
  EXPECT_EQ(bits({1, -std::nan("7")}), 0x7ff8'0000'0000'0000);
}

TEST_P(Exact, StatesAreTheSameHoweverTheItemsAreShared) {
  for (int trial = 0; trial < 6; ++trial) {
    check_state<float16>();
    check_state<bfloat16>();
    check_state<float>();
    check_state<double>();
  }
}

// Users have stored this layout. It may never change.
TEST_P(Exact, StateFormatVersion1) {
  exact_accumulator total;
  total.add(on(), input<double>({-3, 0x1p-1074, -0.0, -0.0, HUGE_VAL, HUGE_VAL, HUGE_VAL, 0, 0}));
  state stored{1};
  stored[33] = 0xfff4'0000;
  std::fill(&stored[34], &stored[67], 0xffff'ffff);
  std::ranges::copy(std::array{-1, 0, 3, 0, 2, 4}, &stored[67]);
  EXPECT_EQ(total.state(), stored);
  stored[69] = 0;
  EXPECT_EQ(exact_accumulator(stored, 1).round<double>(), -3);
}

TEST_P(Exact, StatesOfVeryManyRanksAdd) {
  exact_accumulator one;
  one.add(on(), input<double>({-0x1.fffffffffffffp900}));
  state all = one.state();
  for (std::int64_t& item : all) item *= 1 << 29;
  EXPECT_EQ(exact_accumulator(all).round<double>(), -0x1.fffffffffffffp929);
}

TEST_P(Exact, BadArgumentsThrow) {
  const auto items = input<float>({1, 2});
  const auto out = output<float>(1);
  EXPECT_TRUE(throws(error_code::type, "int32", [&] { exact_sum(on(), input<int>({1}), out); }));
  EXPECT_TRUE(throws(error_code::type, "`out`", [&] { exact_sum(on(), items, output<int>(1)); }));
  EXPECT_TRUE(throws(error_code::shape, "[2]", [&] { exact_sum(on(), items, output<float>(2)); }));
  EXPECT_TRUE(
      throws(error_code::shape, "[73]", [&] { exact_add(on(), items, output<std::int64_t>(72)); }));
  EXPECT_TRUE(same_bits(out.read(), out.initial()));

  state stored{};
  EXPECT_TRUE(throws(error_code::state, "version 2",
                     [&] { static_cast<void>(exact_accumulator(stored, 2)); }));
  stored[66] = stored[67] = std::int64_t{1} << 32;
  EXPECT_TRUE(throws(error_code::state, "item 67",
                     [&] { static_cast<void>(exact_accumulator(state(stored))); }));
  stored[70] = -1;
  EXPECT_TRUE(
      throws(error_code::state, "item 70", [&] { static_cast<void>(exact_accumulator(stored)); }));
}

LANEWISE_ON_EACH_BACKEND(Exact);

}  // namespace
}  // namespace lanewise::test

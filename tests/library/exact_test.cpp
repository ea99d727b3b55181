// Exact sums against MPFR.
#include "tests/support/backends.hpp"
#include "tests/support/cases.hpp"

#include <mpfr.h>

#include <bit>
#include <cmath>
#include <limits>

namespace lanewise::test {
namespace {

using state = exact_accumulator::state_type;

template <class T>
struct traits {
  using bits = std::conditional_t<sizeof(T) == 2, std::uint16_t,
                                  std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;
  static constexpr int precision = std::is_same_v<T, bfloat16> ? 8
                                   : sizeof(T) == 2            ? 11
                                   : sizeof(T) == 4            ? 24
                                                               : 53;
  static constexpr int exponent_bits = 8 * sizeof(T) - precision;
  static constexpr int top_exponent = (1 << exponent_bits) - 2;  // biased
  static constexpr int lowest_bit = 2 - top_exponent / 2 - precision;

  static T make(bool negative, std::int64_t exponent, std::uint64_t fraction) {
    const std::uint64_t top =
        (negative ? top_exponent + 2U : 0U) + static_cast<std::uint64_t>(exponent);
    return std::bit_cast<T>(static_cast<bits>(top << (precision - 1) |
                                              fraction % (std::uint64_t{1} << (precision - 1))));
  }
  static T of(double exact) {
    return static_cast<T>(static_cast<std::conditional_t<sizeof(T) == 8, double, float>>(exact));
  }
  static T nan() { return make(false, top_exponent + 1, std::uint64_t{1} << (precision - 2)); }
  static T largest() { return make(false, top_exponent, UINT64_MAX); }
};

class reference {
 public:
  reference() { mpfr_init2(total_, 2300), mpfr_set_zero(total_, -1); }
  ~reference() { mpfr_clear(total_); }
  reference(const reference&) = delete;
  reference& operator=(const reference&) = delete;

  void add(double item) {
    empty_ = false;
    ASSERT_EQ(mpfr_add_d(total_, total_, item, MPFR_RNDN), 0);
  }

  template <class T>
  T rounded() {
    using format = traits<T>;
    if (mpfr_nan_p(total_)) return format::nan();
    if (!mpfr_regular_p(total_)) return format::of(empty_ ? 0 : mpfr_get_d(total_, MPFR_RNDN));
    const long last_place =
        std::max<long>(mpfr_get_exp(total_) - format::precision, format::lowest_bit);
    mpfr_mul_2si(total_, total_, -last_place, MPFR_RNDN);
    mpfr_rint(total_, total_, MPFR_RNDN);
    mpfr_mul_2si(total_, total_, last_place, MPFR_RNDN);
    const double nearest = mpfr_get_d(total_, MPFR_RNDN) + 0.0;
    return format::of(
        std::abs(nearest) > static_cast<double>(format::largest()) ? nearest * HUGE_VAL : nearest);
  }

 private:
  mpfr_t total_;
  bool empty_ = true;
};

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
  // Exponents from a window of any width. Half the time the second half nearly cancels the first.
  template <class T>
  std::vector<T> seeded(std::int64_t count, bool with_specials = true) {
    using format = traits<T>;
    const std::int64_t width = std::min<std::int64_t>(
        random_.between(0, std::int64_t{4} << random_.between(0, 11)), format::top_exponent);
    const std::int64_t room = format::top_exponent - width;
    const std::int64_t low =
        random_.one_in(3) ? room * random_.between(0, 1) : random_.between(0, room);
    const bool one_sign = random_.one_in(4);
    std::vector<T> items;
    for (const std::uint64_t fraction : random_.any<std::uint64_t>(count))
      items.push_back(
          format::make(one_sign || fraction >> 63 != 0, low + random_.between(0, width), fraction));
    for (std::size_t i = random_.one_in(2) ? items.size() : 1; i < items.size() / 2; ++i)
      items[items.size() - i] = format::of(-static_cast<double>(items[i]));
    for (const double special : {-0.0, 0.0, -0.0, HUGE_VAL, -HUGE_VAL, std::nan("")}) {
      if (count > 0 && with_specials && random_.one_in(special == 0 ? 2 : 12))
        items.data()[random_.between(0, count - 1)] = format::of(special);
    }
    return items;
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

#include "tests/support/any_array.hpp"

#include <lanewise/scan.hpp>

#include <cmath>

namespace lanewise::test {
namespace {

using testing::ElementsAre;

// Calls `visit(item, the item before it along the axis or -1)` in the order of memory.
void for_each_with_previous(const axis_case& shape,
                            const std::function<void(std::int64_t, std::int64_t)>& visit) {
  const std::int64_t inner = shape.inner();
  const std::int64_t slab = shape.length() * inner;
  for (std::int64_t i = 0, size = shape.size(); i < size; ++i)
    visit(i, i % slab < inner ? -1 : i - inner);
}

// In small arrays a thread takes 11 words down a column. These lie around its rows, and a tile's.
std::vector<axis_case> awkward_shapes() {
  return {{{1}, {}},       {{8447}, {}},      {{8449}, 0},      {{34'000}, {}},
          {{700, 16}, 1},  {{40, 33}, 1},     {{9, 1000}, 1},   {{2, 9001}, -1},
          {{6000, 3}, 0},  {{2, 600, 37}, 1}, {{300, 100}, 0},  {{3, 2, 5000}, 1},
          {{16, 2561}, 0}, {{70, 300}, 0},    {{900, 4, 3}, 1}, {{5, 1, 7}, 1}};
}

class Scan : public with_any_arrays {
 protected:
  using function = decltype(&cumsum);

  any_vector run(function scan, const any_vector& items, item_type result, const axis_case& shape,
                 bool exclusive) {
    const scan_options options{.axis = shape.axis, .exclusive = exclusive};
    const bool in_place = result == items.type() && random_.one_in(3);
    const any_array out = any_output(in_place ? items : any_vector::poison(result, items.size()));
    const any_array in = in_place ? out : any_input(items);
    scan(on(), in.in(shape.extents), out.out(shape.extents), options);
    return out.read();
  }

  void check_integer_sums(item_type type, const axis_case& shape) {
    const bool exclusive = random_.one_in(2);
    SCOPED_TRACE(testing::Message()
                 << name_of(type) << ", " << shape << ", exclusive " << exclusive);
    const any_vector items = any_vector::random_bits(type, shape.size(), random_);
    const bool is_unsigned = type.kind == item_kind::unsigned_integer;
    any_vector expected(is_unsigned ? type_of<std::uint64_t> : type_of<std::int64_t>, items.size());
    for_each_with_previous(shape, [&](std::int64_t i, std::int64_t previous) {
      if (previous < 0) return expected.set_integer(i, exclusive ? 0 : items.integer(i));
      expected.set_integer(i, expected.integer(previous) + items.integer(exclusive ? previous : i));
    });
    EXPECT_TRUE(same_bits(run(cumsum, items, expected.type(), shape, exclusive), expected));
  }

  void check_extremes(item_type type, const axis_case& shape) {
    const bool largest = random_.one_in(2);
    SCOPED_TRACE(testing::Message() << name_of(type) << ", " << shape << ", largest " << largest);
    // A drift, so that the result keeps changing.
    any_vector items(type, shape.size());
    for (std::int64_t i = 0; i < items.size(); ++i) {
      const std::int64_t drift =
          (largest ? i : items.size() - i) * 200 / items.size() + random_.between(0, 20);
      type.is_float() ? items.set_float(i, static_cast<double>(drift - 99))
                      : items.set_integer(i, type == type_of<bool> ? drift / 111 : drift - 99);
    }
    any_vector expected = items;
    for_each_with_previous(shape, [&](std::int64_t i, std::int64_t previous) {
      if (previous >= 0) expected.keep_extreme(i, expected, previous, largest);
    });
    EXPECT_TRUE(same_bits(run(largest ? cummax : cummin, items, type, shape, false), expected));
  }

  // Many items are zero, and the others have very different sizes.
  void check_float_sums(item_type type, item_type result, const axis_case& shape, bool has_signs) {
    SCOPED_TRACE(testing::Message()
                 << name_of(type) << " into " << name_of(result) << ", " << shape);
    any_vector items(type, shape.size());
    for (std::int64_t i = 0; i < items.size(); ++i) {
      const auto digits =
          static_cast<double>(random_.between(has_signs ? -(1LL << 52) : 0, 1LL << 52));
      if (!random_.one_in(3))
        items.set_float(i, std::ldexp(digits, -54 - (random_.one_in(2) ? 0 : 22)));
    }
    aligns_ = true;  // the bits may depend on the address
    const any_vector sums = run(cumsum, items, result, shape, false);
    const any_vector before = run(cumsum, items, result, shape, true);
    aligns_ = false;
    const double bound = (64 + std::log2(shape.length())) * (result.bytes == 8 ? 0x1p-52 : 0x1p-23);
    const double last_rounding = result.bytes > 2             ? 0
                                 : result == type_of<float16> ? 0x1p-11
                                                              : 0x1p-8;
    std::vector<long double> exact(static_cast<std::size_t>(items.size()));
    std::vector<double> magnitude(exact.size());
    std::int64_t faults = 0;
    for_each_with_previous(shape, [&](std::int64_t i, std::int64_t previous) {
      const double item = items.number(i);
      const double earlier = previous < 0 ? 0 : sums.number(previous);
      exact.data()[i] = item + (previous < 0 ? 0 : exact.data()[previous]);
      magnitude.data()[i] = std::abs(item) + (previous < 0 ? 0 : magnitude.data()[previous]);
      const bool is_right = std::abs(sums.number(i) - exact.data()[i]) <=
                                (bound + last_rounding) * magnitude.data()[i] &&
                            before.number(i) == earlier &&
                            (has_signs || sums.number(i) >= earlier) &&
                            (item != 0 || sums.number(i) == earlier);
      if (!is_right && faults++ == 0) {
        ADD_FAILURE() << "item " << i << " is " << item << ", its sum " << sums.number(i) << " for "
                      << exact.data()[i] << ", after " << earlier << " or " << before.number(i);
      }
    });
  }
};

TEST_P(Scan, IntegerSumsMatchTheReference) {
  for (const axis_case& shape : awkward_shapes())
    check_integer_sums(random_.one_of(integer_types), shape);
  for (const item_type type : number_types) {
    if (!type.is_float()) check_integer_sums(type, random_.shape_of_at_most(20'000));
  }
}

TEST_P(Scan, ExtremesMatchTheReference) {
  for (const axis_case& shape : awkward_shapes())
    check_extremes(random_.one_of(number_types), shape);
  for (const item_type type : number_types) check_extremes(type, random_.shape_of_at_most(40'000));
  check_extremes(type_of<std::uint8_t>, {{300, 301}, 0});
}

TEST_P(Scan, FloatSumsAreAccurateAndNeverStepBack) {
  for (const axis_case& shape : awkward_shapes()) {
    const item_type type = random_.one_in(2) ? type_of<float> : random_.one_of(float_types);
    check_float_sums(type, type.bytes == 2 && random_.one_in(2) ? type_of<float> : type, shape,
                     random_.one_in(3));
  }
  check_float_sums(type_of<float>, type_of<float>, {{255 * 1408 + 5}, {}}, false);
}

// On the GPU, a thread then takes a whole column, in batches of rows.
TEST_P(Scan, ManyColumns) {
  for (const item_type type : number_types) {
    check_extremes(type, {{2, 11, 260 + random_.between(0, 3)}, 1});
    if (!type.is_float()) check_integer_sums(type, {{3, 5, 35}, 1});
  }
  check_float_sums(type_of<double>, type_of<double>, {{9, 26'500}, 0}, false);
}

TEST_P(Scan, NanWinsFromThereOn) {
  const float nan = std::nanf("");
  const auto items = input<float>({-0.0F, 0.0F, -INFINITY, nan, INFINITY});
  const auto out = output<float>(5);
  cummax(on(), items, out);
  EXPECT_TRUE(same_bits(out.read(), {-0.0F, 0.0F, 0.0F, nan, nan}));
  cummin(on(), items, out, {.exclusive = true});
  EXPECT_TRUE(same_bits(out.read(), {INFINITY, -0.0F, -0.0F, -INFINITY, nan}));
}

TEST_P(Scan, AnInfinityStaysOne) {
  std::vector<float> items(20'000, 1);
  items[1] = INFINITY;
  const auto sums = in_place(items);
  cumsum(on(), sums, sums);
  EXPECT_EQ(sums.read().back(), INFINITY);
}

TEST_P(Scan, RefusesBadArguments) {
  const auto ints = in_place<int>({1, 2, 3, 4});
  const auto out = output<std::int64_t>(4);
  EXPECT_TRUE(throws(error_code::type, "expected int64", [&] { cumsum(on(), ints, ints); }));
  EXPECT_TRUE(throws(error_code::shape, "expected [4]", [&] { cumsum(on(), ints, out.as(3)); }));
  EXPECT_TRUE(throws(error_code::axis, "axis 1", [&] { cumsum(on(), ints, out, {.axis = 1}); }));
  EXPECT_TRUE(throws(error_code::overlap, "overlaps",
                     [&] { cummax(on(), ints.as(3), view{ints.data() + 1, 3}); }));
  EXPECT_THAT(ints.read(), ElementsAre(1, 2, 3, 4));
}

LANEWISE_ON_EACH_BACKEND(Scan);

class LargeScan : public Scan {};

TEST_P(LargeScan, ManyLevelsOfLookBack) {
  check_extremes(type_of<std::int64_t>, {{14'000'001}, {}});
  check_integer_sums(type_of<std::uint8_t>, {{4000, 1000}, 1});
  check_float_sums(type_of<float>, type_of<float>, {{20, 100'001}, 0}, true);
  for (const axis_case& shape :
       {axis_case{{4'400'001}, {}}, {{3, 800'001}, 1}, {{800'000, 3}, 0}, {{2, 9000, 101}, 1}}) {
    check_float_sums(type_of<float>, type_of<float>, shape, false);
    check_integer_sums(type_of<std::int16_t>, shape);
    check_extremes(type_of<bfloat16>, shape);
  }
}

TEST_P(LargeScan, ManyLongColumns) {
  for (const axis_case& shape : {axis_case{{3, 35, 50'001}, 1}, {{35, 150'000}, 0}}) {
    check_float_sums(type_of<float16>, type_of<float>, shape, false);
    check_integer_sums(type_of<std::int8_t>, shape);
    check_extremes(type_of<bfloat16>, shape);
  }
}

TEST_P(LargeScan, HalvesAddInFloat) {
  const auto sums = output<float>(500'000);
  cumsum(on(), input(std::vector(500'000, float16(1))), sums);
  EXPECT_EQ(sums.read().back(), 500'000);
}

LANEWISE_ON_EACH_BACKEND(LargeScan);

}  // namespace
}  // namespace lanewise::test

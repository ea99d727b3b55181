// Scatters and bincount. The simulator runs the suite Scatter, but not LargeScatter.
#include "tests/support/floats.hpp"
#include "tests/support/scatter_reference.hpp"

#include <cfenv>

namespace lanewise::test {
namespace {

using testing::ElementsAre;

constexpr std::array all_updates{update::assign, update::add, update::min, update::max};
constexpr std::array scatters{scatter, scatter_add, scatter_min, scatter_max};
constexpr auto f32 = type_of<float>;

// What floats are like. Other types always have random bits.
enum class floats : std::uint8_t {
  ordinary,        // of full precision, and mostly within a few powers of two
  awkward,         // see awkward_floats
  every_exponent,  // finite
  cancelling       // the same, but a row's updates come in opposite pairs, except for a few
};

class Scatter : public with_any_arrays {
 protected:
  any_vector draw(item_type type, std::int64_t count, floats kind) {
    if (!type.is_float()) return any_vector::random_bits(type, count, random_);
    return with_float_type(type, [&]<class T>(T) {
      using format = traits<T>;
      if (kind == floats::awkward) return any_vector(awkward_floats<T>(random_, count, true));
      std::vector<T> items;
      for (const std::uint64_t bits : random_.any<std::uint64_t>(count)) {
        const auto top = static_cast<std::int64_t>(bits >> 52 & 0x7ff);
        items.push_back(format::make(bits >> 63 != 0,
                                     kind == floats::ordinary
                                         ? format::top_exponent / 2 - std::countr_one(bits >> 52)
                                         : top % (format::top_exponent + 1),
                                     bits));
      }
      return any_vector(items);
    });
  }

  // The second half undoes the first, so that all but the last digits of a sum cancel.
  void cancel(any_vector& indices, any_vector& values, std::int64_t inner) {
    const std::int64_t count = indices.size();
    for (std::int64_t i = 0; i < count / 2; ++i) {
      if (random_.one_in(count / 8 + 1)) continue;
      indices.set(count - 1 - i, indices, i);
      for (std::int64_t column = 0; column < inner; ++column)
        values.set_float((count - 1 - i) * inner + column, -values.number(i * inner + column));
    }
  }

  // In place half of the time.
  void check(update rule, item_type type, const axis_case& shape, const index_case& drawn,
             floats kind = floats::awkward, bool is_scalar = false) {
    const bool is_in_place = random_.one_in(2);
    SCOPED_TRACE(testing::Message()
                 << "rule " << static_cast<int>(rule) << " on " << name_of(type) << ", " << shape
                 << ", " << drawn << ", floats " << static_cast<int>(kind)
                 << (is_scalar ? ", scalar" : "") << (is_in_place ? ", in place" : ""));
    const lanewise::shape of_values =
        is_scalar ? lanewise::shape() : lanewise::shape(shape.with_axis_as({drawn.count}));
    any_vector table =
        draw(type, shape.size(), kind == floats::cancelling ? floats::ordinary : kind);
    any_vector indices = drawn.draw(shape.length(), random_);
    any_vector values = draw(type, of_values.size(), kind);
    if (kind == floats::cancelling) cancel(indices, values, shape.inner());

    const any_array out = any_output(is_in_place ? table : any_vector::poison(type, table.size()));
    const any_array old = is_in_place ? out : any_input(table);
    scatters[static_cast<std::size_t>(rule)](
        on(), old.in(shape.extents), any_input(indices).in(), any_input(values).in(of_values),
        out.out(shape.extents), {.axis = shape.axis, .mode = drawn.mode});
    EXPECT_TRUE(same_bits(
        out.read(), reference_scatter(rule, std::move(table), shape, indices, drawn.mode, values)));
  }

  void check_seeded(update rule, item_type type) {
    const axis_case shape = random_.shape_of_at_most(1500);
    if (shape.length() == 0) return;
    const std::int64_t row_items = std::max<std::int64_t>(shape.outer() * shape.inner(), 1);
    check(rule, type, shape, index_case::any(random_.between(0, 2 + 3000 / row_items), random_),
          floats::awkward, random_.one_in(6));
  }

  void check_bincount(std::int64_t length, const index_case& drawn) {
    SCOPED_TRACE(testing::Message() << length << " bins, " << drawn);
    const any_vector indices = drawn.draw(length, random_);
    std::vector<std::int64_t> expected(static_cast<std::size_t>(length));
    for (std::int64_t i = 0; i < drawn.count; ++i) {
      if (const auto row = reference_row(indices.integer(i), length, drawn.mode))
        ++expected.data()[*row];
    }
    const auto out = output<std::int64_t>(length, random_.offset());
    bincount(on(), any_input(indices).in(), out, {.mode = drawn.mode});
    EXPECT_TRUE(same_bits(out.read(), expected));
  }

  // What each of `width` columns of a slot that holds `old` becomes, for the narrow and wide paths.
  void expect_sum(item_type type, double old, const std::vector<double>& items, double expected) {
    for (const std::int64_t width : {1, 40}) {
      const auto rows_of = [&](const std::vector<double>& numbers) {
        any_vector rows(type, std::ssize(numbers) * width);
        for (std::int64_t i = 0; i < rows.size(); ++i) rows.set_float(i, numbers.data()[i / width]);
        return rows;
      };
      const any_array out = any_output(rows_of({7, old}));
      scatter_add(on(), out.in({2, width}), input(std::vector(items.size(), 1)),
                  any_input(rows_of(items)).in(), out.out({2, width}), {.axis = 0});
      EXPECT_TRUE(same_bits(out.read(), rows_of({7, expected})))
          << name_of(type) << " in rows of " << width << ", expecting " << expected;
    }
  }
};

TEST_P(Scatter, EveryRuleAndTypeMatchesTheReference) {
  for (const update rule : all_updates) {
    for (const item_type type : number_types) {
      for (int trial = 0; trial < 3; ++trial) check_seeded(rule, type);
    }
  }
}

TEST_P(Scatter, AssignsItemsOfAnySize) {
  for (const item_type type : types_of<blob<3>, blob<4>, blob<12, int>, blob<16, std::uint64_t>>) {
    for (int trial = 0; trial < 4; ++trial) check_seeded(update::assign, type);
  }
}

TEST_P(Scatter, EveryIndexTypeInEveryMode) {
  for (const item_type type : integer_types) {
    for (const index_mode mode : all_modes) {
      const index_case drawn{150, skew::uniform, mode, type};
      check(random_.one_of(all_updates), f32, {{random_.between(1, 400)}, {}}, drawn);
      check_bincount(random_.between(1, 400), drawn);
    }
  }
}

TEST_P(Scatter, RowsOfOddWidths) {
  for (const std::int64_t width : {2, 3, 7, 8, 9, 16, 17, 31, 33, 64, 100, 128, 129, 513, 1030}) {
    aligns_ = width % 8 == 0;
    const std::int64_t count = 6 + 2000 / width;
    const axis_case shape{{random_.between(1, 2), count / 3, width}, 1};
    for (const item_type type : float_types)
      check(update::add, type, shape, index_case::any(count, random_));
    for (const update rule : all_updates)
      check(rule, random_.one_of(number_types), shape, index_case::any(count, random_));
  }
}

TEST_P(Scatter, AddsFloatsOfEveryKindExactly) {
  for (const item_type type : float_types) {
    for (const floats kind : {floats::ordinary, floats::every_exponent, floats::cancelling}) {
      check(update::add, type, {{300}, {}}, {1500}, kind);
      check(update::add, type, {{5}, {}}, {3000, skew::zipf}, kind);
      check(update::add, type, {{30, 24}, 0}, {120, skew::zipf}, kind);
    }
  }
}

TEST_P(Scatter, TablesPastSharedMemory) {
  for (const update rule : all_updates) {
    check(rule, f32, {{70'001}, {}}, {40'000}, floats::ordinary);
    check(rule, type_of<std::int16_t>, {{150'000}, {}}, {50, skew::zipf, index_mode::skip});
  }
  check(update::add, type_of<double>, {{33'000}, {}}, {20'000, skew::zipf}, floats::cancelling);
  check(update::add, type_of<bfloat16>, {{2, 17'000, 3}, 1}, {3000}, floats::every_exponent);
  check(update::add, f32, {{20'000, 8}, 0}, {5000, skew::zipf, index_mode::fill});
  check_bincount(70'001, {40'000, skew::zipf, index_mode::clip});
}

TEST_P(Scatter, OneSlotTakesEverything) {
  for (const update rule : all_updates) check(rule, f32, {{3}, {}}, {20'000, skew::one_row});
  check(update::add, f32, {{70'001}, {}}, {40'000, skew::one_row}, floats::cancelling);
  check(update::add, type_of<double>, {{9, 16}, 0}, {3000, skew::one_row}, floats::cancelling);
  check(update::add, type_of<float16>, {{9, 130}, 0}, {700, skew::one_row}, floats::ordinary);
}

TEST_P(Scatter, SmallItemsSurviveInAnyOrder) {
  expect_sum(type_of<bfloat16>, 0, std::vector(1000, 1.0), 1000);
  for (const item_type type : types_of<bfloat16, float, double>) {
    std::vector items{-0x1p60, 1.0, 0x1p60};
    do {
      expect_sum(type, items[0], {items[1], items[2]}, 1);
    } while (std::ranges::next_permutation(items).found);
  }
  expect_sum(type_of<double>, 0x1p900, {0x1p500, 1, 0x1p-1074, -1, -0x1p900, -0x1p500}, 0x1p-1074);
}

// At some gap between the exponents, a double no longer holds a short sum of floats.
TEST_P(Scatter, ShortSumsKeepTheirLastBitAcrossAnyGap) {
  std::vector items(7, 1.75);
  items.resize(14, -1.75);
  for (int gap = 23; gap <= 31; ++gap) {
    const double small = std::ldexp(1 + 0x1p-23, -gap);
    expect_sum(f32, small, items, small);
  }
}

TEST_P(Scatter, TiesOverflowZerosAndNaNs) {
  for (const item_type type : float_types) {
    const auto [half_place, least, most] = with_float_type(type, []<class T>(T) {
      return std::array<double, 3>{std::ldexp(1024, -traits<T>::precision),
                                   std::ldexp(1, traits<T>::lowest_bit), traits<T>::largest()};
    });
    expect_sum(type, 1024, {half_place}, 1024);
    expect_sum(type, 1024, {half_place, least}, 1024 + 2 * half_place);
    expect_sum(type, 1024 + 2 * half_place, {-least, half_place}, 1024 + 2 * half_place);
    expect_sum(type, least, {least, least}, 3 * least);
    expect_sum(type, most, {most, -most}, most);
    expect_sum(type, -most, {-most}, -HUGE_VAL);
    expect_sum(type, -most, {-most, HUGE_VAL}, HUGE_VAL);
    expect_sum(type, HUGE_VAL, {1, -HUGE_VAL}, std::nan(""));
    expect_sum(type, -std::nan("7"), {1}, std::nan(""));
    expect_sum(type, -0.0, {-0.0, -0.0}, -0.0);
    expect_sum(type, -0.0, {-0.0, 0.0}, 0.0);
    expect_sum(type, -0.0, {-1, 1}, 0.0);
  }
}

TEST_P(Scatter, SumsIgnoreTheCallersRoundingMode) {
  std::fesetround(FE_UPWARD);
  expect_sum(f32, 1, {0x1p-30}, 1);
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
}

TEST_P(Scatter, SlotsThatNoIndexNamesKeepTheirBits) {
  for (const item_type type : float_types) {
    for (const std::int64_t width : {1, 16}) {
      const axis_case shape{{40, width}, 0};
      any_vector table = any_vector::random_bits(type, shape.size(), random_);
      for (std::int64_t i = 0; i < table.size(); i += 3) table.set_integer(i, -1 - i % 50);  // NaNs
      table.set_float(1, -0.0);
      const any_vector indices(std::vector(30, 39));
      const any_vector values = draw(type, 30 * width, floats::ordinary);
      const any_array out = any_output(table);
      scatter_add(on(), out.in(shape.extents), any_input(indices).in(), any_input(values).in(),
                  out.out(shape.extents), {.axis = 0});
      EXPECT_TRUE(same_bits(out.read(), reference_scatter(update::add, table, shape, indices,
                                                          index_mode::raise, values)));
    }
  }
}

TEST_P(Scatter, WeightedBincountStartsFromZeros) {
  for (const item_type type : std::span(number_types).subspan(1)) {
    const axis_case shape{{random_.between(1, 300), random_.one_of(std::array{1, 1, 3, 20})}, 0};
    const index_case drawn = index_case::any(200, random_);
    const any_vector indices = drawn.draw(shape.length(), random_);
    const any_vector weights = draw(type, drawn.count * shape.inner(), floats::awkward);
    const any_array out = any_output(any_vector::poison(type, shape.size()));
    bincount(on(), any_input(indices).in(), any_input(weights).in(), out.out(shape.extents),
             {.mode = drawn.mode});
    EXPECT_TRUE(same_bits(out.read(), reference_scatter(update::add, {type, shape.size()}, shape,
                                                        indices, drawn.mode, weights)))
        << name_of(type) << ", " << shape << ", " << drawn;
  }
  const auto zeros = output<float>(2);
  bincount(on(), input<int>({1, 1}), input<float>({-0.0F, -0.0F}), zeros);
  EXPECT_TRUE(same_bits(zeros.read(), {0.0F, 0.0F}));
}

TEST_P(Scatter, IndicesMayHaveSeveralAxesOrBeEmpty) {
  const auto table = input<int>({10, 20, 30});
  const auto indices = input<int>({0, -1, 2, 0});
  const auto out = output<int>(3);
  scatter(on(), table, indices.as({2, 2}), input<int>({1, 2, 3, 4}).as({2, 2}), out);
  EXPECT_THAT(out.read(), ElementsAre(4, 20, 3));
  scatter_add(on(), table, indices.as(0), table.as(0), out);
  EXPECT_THAT(out.read(), ElementsAre(10, 20, 30));
  scatter(on(), table.as(0), indices, indices, out.as(0), {.mode = index_mode::skip});
  check_bincount(5, {0});
}

TEST_P(Scatter, RaiseNamesTheFirstBadIndexAndWritesNothing) {
  std::vector<int> positions(50'000, 1);
  positions[31'000] = -4;
  positions[47'000] = 3;
  const auto indices = input(positions);
  const auto table = input<std::int64_t>({1, 2, 3});
  const auto out = output<std::int64_t>(3);
  const char* words = "index -4 at position 31000 is out of range; expected -3 to 2";
  for (const auto call : scatters) {
    EXPECT_TRUE(throws(error_code::index, words,
                       [&] { call(on(), table, indices, table.as(1), out, {}); }));
  }
  EXPECT_TRUE(throws(error_code::index, words, [&] { bincount(on(), indices, out); }));
  EXPECT_TRUE(throws(error_code::index, "18446744073709551615 at position 1",
                     [&] { bincount(on(), input<std::uint64_t>({0, UINT64_MAX}), out); }));
  EXPECT_TRUE(same_bits(out.read(), out.initial()));
}

TEST_P(Scatter, BadArgumentsThrowBeforeAnythingIsWritten) {
  const auto items = input<float>({1, 2, 3});
  const auto indices = input<int>({0, 1, 2});
  const auto out = output<float>(3);
  const auto refuses = [](error_code code, const char* words, const detail::input& table,
                          const detail::input& positions, const detail::input& values,
                          const detail::output& target, const scatter_options& options = {}) {
    return throws(code, words,
                  [&] { scatter_add(on(), table, positions, values, target, options); });
  };
  EXPECT_TRUE(refuses(error_code::type, "expected an integer", items, items, items, out));
  EXPECT_TRUE(refuses(error_code::type, "`values`", items, indices, indices, out));
  EXPECT_TRUE(refuses(error_code::type, "`out`", indices, indices, indices, out));
  EXPECT_TRUE(refuses(error_code::shape, "`values`", items, indices, items.as(2), out));
  EXPECT_TRUE(refuses(error_code::shape, "`out`", items, indices, items, out.as(2)));
  EXPECT_TRUE(refuses(error_code::axis, "axis", items, indices, items, out, {.axis = 1}));
  EXPECT_TRUE(refuses(error_code::overlap, "`values`", items, indices, out, out));
  EXPECT_TRUE(
      refuses(error_code::overlap, "`table`", view{out.data() + 1, 2}, indices, items, out.as(2)));
  EXPECT_TRUE(refuses(error_code::index, "no slots", items.as(0), indices, items, out.as(0),
                      {.mode = index_mode::clip}));
  EXPECT_TRUE(throws(error_code::type, "expected int64", [&] { bincount(on(), indices, out); }));
  EXPECT_TRUE(throws(error_code::type, "`out`", [&] { bincount(on(), indices, indices, out); }));
  EXPECT_TRUE(same_bits(out.read(), out.initial()));
}

LANEWISE_ON_EACH_BACKEND(Scatter);

// The CPU has shared out all its paths at sizes that the GPU takes in one pass.
class LargeScatter : public Scatter {
 protected:
  static std::int64_t sized(std::int64_t on_gpu) {
    return GetParam() == side::gpu ? on_gpu : on_gpu / 16;
  }
};

TEST_P(LargeScatter, SmallTables) {
  const std::int64_t count = sized(2'000'003);
  for (const update rule : all_updates)
    check(rule, type_of<int>, {{256}, {}}, {count, skew::zipf, index_mode::skip});
  for (const item_type type : float_types)
    check(update::add, type, {{256}, {}}, {count}, floats::ordinary);
  check(update::add, f32, {{3000}, {}}, {count, skew::zipf}, floats::cancelling);
  check(update::add, f32, {{count / 8, 5}, 1}, {9}, floats::every_exponent);
  check_bincount(256, {4 * count, skew::uniform, index_mode::raise, type_of<std::uint8_t>});
  check_bincount(1 << 16, {4 * count, skew::zipf, index_mode::wrap, type_of<int>});
}

TEST_P(LargeScatter, PartitionedTables) {
  const std::int64_t count = sized(2'000'003);
  for (const std::int64_t slots : {sized(300'000), sized((1 << 22) + 5)}) {
    for (const update rule : all_updates)
      check(rule, f32, {{slots}, {}}, {count}, floats::ordinary);
    check(update::add, f32, {{slots}, {}}, {count, skew::zipf}, floats::cancelling);
    check(update::add, type_of<double>, {{slots}, {}}, {count, skew::ascending},
          floats::every_exponent);
  }
  check(update::add, f32, {{20'000}, {}}, {400'000}, floats::cancelling);
}

TEST_P(LargeScatter, TheLargestTables) {
  const std::int64_t slots = sized(sized(1 << 26));
  check(update::add, f32, {{slots}, {}}, {slots / 16, skew::uniform, index_mode::clip},
        floats::every_exponent);
  check(update::add, type_of<float16>, {{slots}, {}}, {1000, skew::zipf}, floats::ordinary);
  check(update::assign, type_of<std::int16_t>, {{slots + 1}, {}}, {slots / 16, skew::zipf});
  check_bincount(slots / 2, {slots / 4});
}

TEST_P(LargeScatter, Rows) {
  for (const std::int64_t width : {3, 16, 128, 1025}) {
    aligns_ = width % 16 == 0;
    const std::int64_t count = sized(4'000'000) / width;
    const axis_case shape{{count / 4, width}, 0};
    check(update::add, f32, shape, {count}, floats::ordinary);
    check(update::add, type_of<bfloat16>, shape, {count, skew::zipf}, floats::every_exponent);
    check(update::assign, f32, shape, {count, skew::zipf}, floats::ordinary);
    check(update::max, type_of<std::int64_t>, shape, {count, skew::uniform, index_mode::skip});
  }
}

TEST_P(LargeScatter, HotSlots) {
  check(update::add, f32, {{sized(1 << 22)}, {}}, {sized(4'000'000), skew::one_row},
        floats::cancelling);
  check(update::add, f32, {{50, 19}, 0}, {50'000, skew::one_row}, floats::ordinary);
  check(update::add, type_of<double>, {{50, 130}, 0}, {4000, skew::one_row}, floats::cancelling);
  check(update::assign, f32, {{50, 130}, 0}, {4000, skew::one_row}, floats::ordinary);
}

LANEWISE_ON_EACH_BACKEND(LargeScatter);

}  // namespace
}  // namespace lanewise::test

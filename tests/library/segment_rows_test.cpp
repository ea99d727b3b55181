// Segments of rows, bags and means. The simulator runs all but the suite LargeSegments.
#include "tests/support/indices.hpp"
#include "tests/support/tuning.hpp"

#include <cmath>

namespace lanewise::test {
namespace {

using testing::ElementsAre;

enum class fold : std::uint8_t { sum, mean, min, max };
constexpr std::array all_folds{fold::sum, fold::mean, fold::min, fold::max};
constexpr std::array bag_folds{fold::sum, fold::mean, fold::max};

struct member {
  std::optional<std::int64_t> row;  // none: zeros
  double weight = 1;
};

struct fold_case {
  fold operation;
  item_type in;
  bool widens = false;  // halves into float

  [[nodiscard]] item_type out() const {
    if (operation == fold::min || operation == fold::max) return in;
    if (in.is_float()) return widens && in.bytes == 2 ? type_of<float> : in;
    if (operation == fold::mean) return type_of<double>;
    return in.kind == item_kind::unsigned_integer ? type_of<std::uint64_t> : type_of<std::int64_t>;
  }

  // Of the items `first + row * pitch`.
  void reduce(const any_vector& items, std::int64_t first, std::int64_t pitch,
              std::span<const member> members, any_vector& results, std::int64_t slot) const {
    if (operation == fold::min || operation == fold::max) {
      const any_vector zero(in, 1);
      set_to_limit(results, slot);
      for (const member& one : members) {
        results.keep_extreme(slot, one.row ? items : zero, one.row ? first + *one.row * pitch : 0,
                             operation == fold::max);
      }
      return;
    }
    __int128 whole = 0;
    double total = 0;
    for (const member& one : members) {
      if (one.row && in.is_float()) total += one.weight * items.number(first + *one.row * pitch);
      if (one.row && !in.is_float()) whole += items.integer(first + *one.row * pitch);
    }
    if (!out().is_float()) return results.set_integer(slot, whole);
    const auto divisor = operation == fold::mean ? std::max<std::size_t>(members.size(), 1) : 1;
    results.set_float(slot, (total + static_cast<double>(whole)) / static_cast<double>(divisor));
  }

  void set_to_limit(any_vector& results, std::int64_t slot) const {
    const bool lowest = operation == fold::max;
    if (in.is_float()) return results.set_float(slot, lowest ? -HUGE_VAL : HUGE_VAL);
    const __int128 values = in == type_of<bool> ? 2 : __int128{1} << 8 * in.bytes;
    const __int128 least = in.kind == item_kind::signed_integer ? -values / 2 : 0;
    results.set_integer(slot, lowest ? least : least + values - 1);
  }

  friend std::ostream& operator<<(std::ostream& text, const fold_case& one) {
    return text << "fold " << static_cast<int>(one.operation) << " of " << name_of(one.in)
                << " into " << name_of(one.out());
  }
};

// `members(i)` lists those of segment i.
any_vector reference_folds(const fold_case& how, const any_vector& items, const axis_case& shape,
                           std::int64_t segments,
                           const std::function<std::vector<member>(std::int64_t)>& members) {
  const std::int64_t outer = shape.outer();
  const std::int64_t inner = shape.inner();
  const std::int64_t slab_items = shape.length() * inner;
  any_vector results(how.out(), outer * segments * inner);
  for (std::int64_t segment = 0; segment < segments; ++segment) {
    const std::vector<member> own = members(segment);
    for (std::int64_t slab = 0; slab < outer; ++slab) {
      for (std::int64_t column = 0; column < inner; ++column) {
        how.reduce(items, slab * slab_items + column, inner, own, results,
                   (slab * segments + segment) * inner + column);
      }
    }
  }
  return results;
}

std::vector<member> rows_between(std::int64_t first, std::int64_t end) {
  std::vector<member> rows;
  for (; first < end; ++first) rows.push_back({first});
  return rows;
}

class SegmentRows : public with_any_arrays {
 protected:
  // No sum of these rounds, in any order. Floats are odd, so that every item counts.
  any_vector draw(const fold_case& how, std::int64_t count, std::int64_t largest = 99) {
    any_vector items = any_vector::random_bits(how.in, count, random_);
    const bool could_round = how.operation == fold::mean && how.in.bytes == 8;
    for (std::int64_t i = 0; i < count; ++i) {
      if (how.in.is_float()) {
        items.set_float(i, static_cast<double>(random_.between(-largest, largest) | 1));
      } else if (could_round) {
        items.set_integer(i, items.integer(i) >> 30);
      }
    }
    return items;
  }

  // Segments of every scale up to `longest`. Some members lie outside them, and the last is empty.
  any_vector cut(std::int64_t members, std::int64_t longest) {
    std::vector<std::int64_t> bounds{random_.between(0, std::min<std::int64_t>(members, 2))};
    const std::int64_t end = std::max(members - random_.between(0, 2), bounds[0]);
    while (bounds.back() < end) {
      const std::int64_t scale = std::max<std::int64_t>(longest >> random_.between(0, 5), 1);
      bounds.push_back(std::min(bounds.back() + random_.between(0, scale), end));
    }
    bounds.push_back(end);
    const item_type type = integer_types.data()[random_.between(members < 128 ? 0 : 4, 7)];
    any_vector offsets(type, std::ssize(bounds));
    for (std::int64_t i = 0; const std::int64_t bound : bounds) offsets.set_integer(i++, bound);
    return offsets;
  }

  // A few rows each, but for one in 300, which may be too long for a single thread.
  any_vector cut_mostly_short(std::int64_t members) {
    std::vector<std::int64_t> bounds{0};
    while (bounds.back() < members) {
      const std::int64_t length = random_.between(0, random_.one_in(300) ? 900 : 9);
      bounds.push_back(std::min(bounds.back() + length, members));
    }
    any_vector offsets(type_of<int>, std::ssize(bounds));
    for (std::int64_t i = 0; const std::int64_t bound : bounds) offsets.set_integer(i++, bound);
    return offsets;
  }

  void check_segments(const fold_case& how, const axis_case& shape, std::int64_t longest) {
    SCOPED_TRACE(testing::Message() << "segments up to " << longest);
    check_segments(how, shape, cut(shape.length(), longest));
  }

  void check_segments(const fold_case& how, const axis_case& shape, const any_vector& offsets) {
    constexpr std::array calls{segment_sum, segment_mean, segment_min, segment_max};
    constexpr std::array modes{index_mode::raise, index_mode::clip, index_mode::skip};
    SCOPED_TRACE(testing::Message() << how << ", " << shape);
    const any_vector items = draw(how, shape.size());
    const std::int64_t segments = offsets.size() - 1;
    const any_vector expected = reference_folds(how, items, shape, segments, [&](std::int64_t i) {
      return rows_between(bound(offsets, i), bound(offsets, i + 1));
    });
    const any_array out = any_output(any_vector::poison(how.out(), expected.size()));
    calls[static_cast<std::size_t>(how.operation)](
        on(), any_input(items).in(shape.extents), any_input(offsets).in(),
        out.out(shape.with_axis_as({segments})),
        {.mode = random_.one_of(modes), .axis = shape.axis.value_or(0)});
    EXPECT_TRUE(same_bits(out.read(), expected));
  }

  // Float sums are weighted half of the time.
  void check_bags(const fold_case& how, const axis_case& shape, const index_case& drawn,
                  std::int64_t longest) {
    const bool weighs = how.operation == fold::sum && how.in.is_float() && random_.one_in(2);
    SCOPED_TRACE(testing::Message() << how << (weighs ? ", weighted, " : ", ") << shape << ", "
                                    << drawn << ", bags up to " << longest);
    const any_vector items = draw(how, shape.size(), 19);
    const any_vector indices = drawn.draw(shape.length(), random_);
    const any_vector weights = draw(how, weighs ? drawn.count : 0, 3);
    const any_vector offsets = cut(drawn.count, longest);
    const std::int64_t bags = offsets.size() - 1;
    const any_vector expected = reference_folds(how, items, shape, bags, [&](std::int64_t i) {
      std::vector<member> members;
      for (std::int64_t k = bound(offsets, i); k < bound(offsets, i + 1); ++k) {
        const auto row = reference_row(indices.integer(k), shape.length(), drawn.mode);
        if (row || drawn.mode == index_mode::fill)
          members.push_back({row, weighs ? weights.number(k) : 1});
      }
      return members;
    });
    const any_array table = any_input(items);
    const any_array rows = any_input(indices);
    const any_array cuts = any_input(offsets);
    const any_array results = any_output(any_vector::poison(how.out(), expected.size()));
    const detail::input in = table.in(shape.extents);
    const detail::output out = results.out(shape.with_axis_as({bags}));
    const bag_options options{.mode = drawn.mode};
    if (weighs) {
      bag_sum(on(), in, rows.in(), cuts.in(), any_input(weights).in(), out, options);
    } else if (how.operation == fold::sum) {
      bag_sum(on(), in, rows.in(), cuts.in(), out, options);
    } else {
      (how.operation == fold::mean ? bag_mean : bag_max)(on(), in, rows.in(), cuts.in(), out,
                                                         options);
    }
    EXPECT_TRUE(same_bits(results.read(), expected));
  }

  void check_mean(const fold_case& how, const axis_case& shape) {
    SCOPED_TRACE(testing::Message() << how << ", " << shape);
    const any_vector items = draw(how, shape.size());
    const any_vector expected = reference_folds(
        how, items, shape, 1, [&](std::int64_t) { return rows_between(0, shape.length()); });
    const any_array out = any_output(any_vector::poison(how.out(), expected.size()));
    mean(on(), any_input(items).in(shape.extents), out.out(shape.with_axis_as({})),
         {.axis = shape.axis});
    EXPECT_TRUE(same_bits(out.read(), expected));
  }

 private:
  static std::int64_t bound(const any_vector& offsets, std::int64_t i) {
    return static_cast<std::int64_t>(offsets.integer(i));
  }
};

constexpr std::array odd_widths{1, 2, 3, 4, 7, 8, 15, 16, 17, 33, 64, 100, 128, 257, 1024, 1031};

TEST_P(SegmentRows, EveryFoldAndTypeAlongAnyAxis) {
  for (const fold operation : all_folds) {
    for (const item_type type : number_types) {
      axis_case shape = random_.shape_of_at_most(4000);
      shape.axis = shape.axis.value_or(0);
      check_segments({operation, type, random_.one_in(2)}, shape, random_.between(1, 400));
      check_segments({operation, type}, {{120, random_.between(1, 40)}, 0}, 30);
    }
  }
}

TEST_P(SegmentRows, OddWidths) {
  for (const std::int64_t width : odd_widths) {
    aligns_ = width % 4 == 0;
    const axis_case shape{{12 + 6000 / width, width}, 0};
    check_segments({fold::sum, type_of<float>}, shape, 20);
    check_segments({fold::mean, random_.one_of(float_types)}, shape, 20);
    check_segments({random_.one_of(all_folds), random_.one_of(number_types)}, shape, 3000);
  }
}

TEST_P(SegmentRows, LongSegments) {
  for (const fold operation : all_folds) {
    check_segments({operation, type_of<float>}, {{12'000, 8}, 0}, 100'000);
    check_segments({operation, type_of<std::int16_t>}, {{2, 900, 70}, 1}, 8000);
  }
  check_segments({fold::mean, type_of<float16>}, {{100'000}, 0}, 400'000);
}

TEST_P(SegmentRows, ManyTilesInOneBlock) {
  const retuned one_block(GetParam(), &detail::gpu_tuning::row_segment_blocks_per_multiprocessor,
                          0);
  const retuned small_tiles(GetParam(), &detail::gpu_tuning::row_segment_tile_bytes, 16384);
  for (const item_type type : {type_of<std::int8_t>, type_of<bfloat16>, type_of<double>}) {
    for (const std::int64_t width : {3, 45, 1031}) {
      const std::int64_t rows = 140'000 / width / static_cast<std::int64_t>(type.bytes) + 40;
      check_segments({random_.one_of(all_folds), type}, {{rows, width}, 0}, 8 * rows);
      check_segments({random_.one_of(all_folds), type}, {{rows / 4, width}, 0}, 2);
    }
  }
}

TEST_P(SegmentRows, ShortSegmentsAmongLongOnes) {
  const retuned small_tiles(GetParam(), &detail::gpu_tuning::row_segment_tile_bytes, 16384);
  for (const int blocks : {0, 1}) {
    const retuned shares(GetParam(), &detail::gpu_tuning::row_segment_blocks_per_multiprocessor,
                         blocks);
    check_segments({fold::mean, type_of<float>}, {{6000, 9}, 0}, cut_mostly_short(6000));
    check_segments({fold::sum, type_of<std::int8_t>}, {{5000, 21}, 0}, cut_mostly_short(5000));
    check_segments({fold::max, type_of<double>}, {{2, 150, 301}, 1}, cut_mostly_short(150));
  }
}

TEST_P(SegmentRows, NarrowIntegersDoNotOverflow) {
  const retuned one_block(GetParam(), &detail::gpu_tuning::row_segment_blocks_per_multiprocessor,
                          0);
  constexpr int rows = 70'000;
  const auto out = output<std::uint64_t>(2);
  segment_sum(on(), input(std::vector<std::uint16_t>(2UL * rows, 65535)).as({rows, 2}),
              input<int>({0, rows}), out);
  EXPECT_THAT(out.read(), testing::Each(std::uint64_t{65535} * rows));
}

TEST_P(SegmentRows, ClipKeepsTheOtherSegmentsRight) {
  const auto out = output<float>(4L * 3);
  segment_sum(on(), input(std::vector<float>(20'000UL * 3, 1)).as({20'000, 3}),
              input<int>({2, 9'000, 15'000, 100, 20'000}), out, {.mode = index_mode::clip});
  const std::vector<float> sums = out.read();
  EXPECT_THAT((std::array{sums[0], sums[5], sums[10]}), ElementsAre(8'998, 6'000, 19'900));
}

TEST_P(SegmentRows, EmptySegmentsAreRowsOfZeros) {
  const auto cuts = input<int>({0, 0, 0});
  for (const auto call : {segment_sum, segment_mean}) {
    const auto out = output<float>(6);
    call(on(), view<const float>{nullptr, {0, 3}}, cuts, out, {});
    EXPECT_TRUE(same_bits(out.read(), std::vector<float>(6)));
  }
}

TEST_P(SegmentRows, HalvesAreAddedInFloat) {
  const auto out = output<float16>(115);
  segment_sum(on(), input(std::vector(3000UL * 115, float16(1))).as({3000, 115}),
              input<int>({0, 3000}), out);
  EXPECT_TRUE(same_bits(out.read(), std::vector(115, float16(3000))));
}

TEST_P(SegmentRows, BadOffsetsThrowOrStayInBounds) {
  const auto ones = input(std::vector<float>(700UL * 5, 1));
  const auto zeros = input(std::vector<int>(700));
  const auto out = output<float>(300L * 5);
  std::vector<std::int16_t> offsets = random_.any<std::int16_t>(301);
  for (std::int16_t& offset : offsets) offset = static_cast<std::int16_t>(offset >> 5);
  offsets[0] = 701;
  const auto cuts = input(offsets);
  const auto in = ones.as({700, 5});
  const char* words = "offset 701 at position 0 is out of range; expected 0 to 700";
  EXPECT_TRUE(throws(error_code::index, words, [&] { segment_sum(on(), in, cuts, out); }));
  EXPECT_TRUE(
      throws(error_code::index, words, [&] { bag_sum(on(), ones.as({1, 5}), zeros, cuts, out); }));
  const auto plausible = testing::Each(testing::AllOf(testing::Ge(0), testing::Le(700)));
  segment_sum(on(), in, cuts, out, {.mode = index_mode::clip});
  EXPECT_THAT(out.read(), plausible);
  bag_sum(on(), in, zeros, cuts, out, {.mode = index_mode::wrap});
  EXPECT_THAT(out.read(), plausible);
}

LANEWISE_ON_EACH_BACKEND(SegmentRows);

using Bags = SegmentRows;

TEST_P(Bags, EveryFoldAndType) {
  for (const fold operation : bag_folds) {
    for (const item_type type : number_types) {
      for (const std::int64_t longest : {8, 500}) {
        check_bags({operation, type, random_.one_in(2)},
                   {{random_.between(1, 200), random_.between(1, 6), random_.between(1, 6)}, 0},
                   index_case::any(random_.between(0, 300), random_), longest);
      }
    }
  }
}

TEST_P(Bags, OddWidthsInEveryMode) {
  for (const std::int64_t width : odd_widths) {
    aligns_ = width % 4 == 0;
    for (const index_mode mode : all_modes) {
      check_bags({random_.one_of(bag_folds), random_.one_of(float_types)}, {{11, width}, 0},
                 {12 + 3000 / width, skew::uniform, mode}, 40);
    }
  }
}

TEST_P(Bags, LongBags) {
  for (const fold operation : bag_folds) {
    check_bags({operation, type_of<float>}, {{50, 8}, 0}, {12'000, skew::zipf, index_mode::skip},
               100'000);
  }
}

TEST_P(Bags, PaddingIsLeftOutOrCountsAsZeros) {
  const auto table = input<float>({-2, -4});
  const auto indices = input<int>({0, 9, 1, 9, 9});
  const auto cuts = input<int>({0, 4, 5});
  const auto out = output<float>(2);
  bag_mean(on(), table, indices, cuts, out, {.mode = index_mode::skip});
  EXPECT_THAT(out.read(), ElementsAre(-3, 0));
  bag_mean(on(), table, indices, cuts, out, {.mode = index_mode::fill});
  EXPECT_THAT(out.read(), ElementsAre(-1.5, 0));
  bag_max(on(), table, indices, cuts, out, {.mode = index_mode::skip});
  EXPECT_THAT(out.read(), ElementsAre(-2, -HUGE_VALF));
  bag_max(on(), table.as(0), indices, cuts, out, {.mode = index_mode::fill});
  EXPECT_THAT(out.read(), ElementsAre(0, 0));
  bag_sum(on(), table, indices, cuts, input<float>({1, NAN, 2, HUGE_VALF, NAN}), out,
          {.mode = index_mode::skip});
  EXPECT_THAT(out.read(), ElementsAre(-10, 0));
}

TEST_P(Bags, BadArgumentsThrowBeforeAnythingIsWritten) {
  const auto table = input<float>({1, 2, 3});
  const auto indices = input<int>({0, 3, -4});
  const auto cuts = input<int>({0, 1, 3});
  const auto out = output<float>(2);
  EXPECT_TRUE(throws(error_code::index, "index 3 at position 1 is out of range; expected -3 to 2",
                     [&] { bag_sum(on(), table, indices, cuts, out); }));
  EXPECT_TRUE(throws(error_code::index, "no items to take", [&] {
    bag_sum(on(), table.as(0), indices, cuts, out, {.mode = index_mode::wrap});
  }));
  EXPECT_TRUE(throws(error_code::type, "`weights`",
                     [&] { bag_sum(on(), table, indices, cuts, indices, out); }));
  EXPECT_TRUE(throws(error_code::type, "`table`",
                     [&] { bag_sum(on(), indices, indices, cuts, indices, out); }));
  EXPECT_TRUE(throws(error_code::shape, "`weights`",
                     [&] { bag_sum(on(), table, indices, cuts, table.as(2), out); }));
  EXPECT_TRUE(throws(error_code::shape, "one axis",
                     [&] { bag_max(on(), table, indices.as({3, 1}), cuts, out); }));
  EXPECT_TRUE(
      throws(error_code::overlap, "`table`", [&] { bag_mean(on(), out, indices, cuts, out); }));
  EXPECT_TRUE(same_bits(out.read(), out.initial()));
}

LANEWISE_ON_EACH_BACKEND(Bags);

using Means = SegmentRows;

TEST_P(Means, EveryTypeAlongAnyAxis) {
  for (const item_type type : number_types) {
    for (int trial = 0; trial < 4; ++trial)
      check_mean({fold::mean, type, trial % 2 == 0}, random_.shape_of_at_most(8000));
  }
  check_mean({fold::mean, type_of<float>}, {{3, 0}, 1});
  check_mean({fold::mean, type_of<int>}, {{300'001}, {}});
  check_mean({fold::mean, type_of<bfloat16>}, {{30'001, 3}, 0});
}

TEST_P(Means, SumsPastTheTypesRangeDoNotSpoilThem) {
  const auto wide = output<double>(1);
  mean(on(), input(std::vector(64, INT64_MIN)), wide);
  EXPECT_THAT(wide.read(), ElementsAre(-0x1p63));
  mean(on(), input(std::vector(64, UINT64_MAX)), wide);
  EXPECT_THAT(wide.read(), ElementsAre(0x1p64));
  const auto half = output<float16>(1);
  mean(on(), input(std::vector(64, float16(60'000))), half);
  EXPECT_EQ(half.read()[0], 60'000);
  EXPECT_TRUE(throws(error_code::type, "expected float64",
                     [&] { mean(on(), input<int>({1}), output<int>(1)); }));
}

LANEWISE_ON_EACH_BACKEND(Means);

using LargeSegments = SegmentRows;

TEST_P(LargeSegments, ShortAndLongAreSharedOut) {
  const std::int64_t items = GetParam() == side::gpu ? 8'000'000 : 700'000;
  for (const std::int64_t width : {1, 8, 131, 1024}) {
    aligns_ = width % 8 == 0;
    const std::int64_t rows = items / width;
    for (const std::int64_t longest : {std::int64_t{60}, 4 * rows}) {
      check_segments({fold::sum, type_of<float>}, {{rows, width}, 0}, longest);
      check_segments({random_.one_of(all_folds), random_.one_of(number_types)},
                     {{2, rows / 2, width}, 1}, longest);
      check_bags({random_.one_of(bag_folds), type_of<float>}, {{500, width}, 0},
                 {rows, skew::uniform, random_.one_of(all_modes)}, longest);
    }
  }
}

TEST_P(LargeSegments, FloatSumsKeepTheirErrorBound) {
  constexpr int rows = 500'000;
  const auto tenths = input(std::vector(rows * 4UL, 0.1F));
  const auto cuts = input<int>({0, rows});
  const auto out = output<float>(4);
  const auto close = testing::Each(
      testing::FloatNear(rows * 0.1F, (64 + std::log2f(rows)) * 0x1p-23F * rows * 0.1F));
  segment_sum(on(), tenths.as({rows, 4}), cuts, out);
  EXPECT_THAT(out.read(), close);
  bag_sum(on(), tenths.as({rows, 4}), input(std::vector(rows, 5)), cuts, out);
  EXPECT_THAT(out.read(), close);
}

LANEWISE_ON_EACH_BACKEND(LargeSegments);

}  // namespace
}  // namespace lanewise::test

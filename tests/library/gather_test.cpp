#include "tests/support/backends.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/indices.hpp"

#include <limits>

namespace lanewise::test {
namespace {

using testing::ElementsAre;

template <class T, class Index>
std::vector<T> reference_gather(const std::vector<T>& table, const axis_case& shape,
                                const std::vector<Index>& indices, index_mode mode) {
  std::vector<T> result;
  const std::int64_t length = shape.length();
  const std::int64_t inner = shape.inner();
  for (std::int64_t slab = 0; slab < shape.outer(); ++slab) {
    for (const Index index : indices) {
      if (const auto row = reference_row(index, length, mode)) {
        const auto first = table.begin() + (slab * length + *row) * inner;
        result.insert(result.end(), first, first + inner);
      } else {
        result.resize(result.size() + static_cast<std::size_t>(inner));
      }
    }
  }
  return result;
}

class Gather : public on_each_backend {
 protected:
  // Mostly in range, with negatives and wild values as far as the mode allows them.
  template <class Index>
  std::vector<Index> seeded_indices(std::int64_t count, std::int64_t length, index_mode mode) {
    std::vector<Index> indices = random_.any<Index>(count);
    const std::int64_t rarity = random_.one_in(2) ? 3 : 200;
    for (Index& index : indices) {
      if (!random_.one_in(rarity)) {
        index = static_cast<Index>(random_.between(0, length - 1));
      } else if (random_.one_in(2)) {
        index = static_cast<Index>(random_.between(-2 * length - 1, 2 * length + 1));
      }
      if (!reference_row(index, length, index_mode::raise) && mode == index_mode::raise) index = 0;
    }
    return indices;
  }

  template <class T, class Index>
  void check(const axis_case& shape, std::int64_t count, bool aligned) {
    const index_mode mode = random_.one_of(all_modes);
    SCOPED_TRACE(testing::Message()
                 << sizeof(T) << "-byte items, " << count << " indices of " << sizeof(Index)
                 << " bytes, " << shape << ", mode " << static_cast<int>(mode));
    const auto offset = [&] { return aligned ? 0 : random_.offset(); };
    const auto table = input(random_.any<T>(shape.size()), offset());
    const auto indices = input(seeded_indices<Index>(count, shape.length(), mode), offset());
    const auto expected = reference_gather(table.initial(), shape, indices.initial(), mode);
    const auto out = output<T>(std::ssize(expected), offset());
    gather(on(), table.as(shape.extents), indices, out.as(shape.with_axis_as({count})),
           {.axis = shape.axis, .mode = mode});
    EXPECT_TRUE(same_bits(out.read(), expected));
  }

  template <class T, class Index>
  void check_seeded_cases() {
    for (const std::int64_t count : {1, 15, 17, 70, 8192, 9001}) {
      check<T, Index>({{random_.between(1, 700)}, {}}, count, count == 8192);
    }
    for (int trial = 0; trial < 4; ++trial) {
      const axis_case shape = random_.shape_of_at_most(1000);
      if (shape.length() > 0) check<T, Index>(shape, random_.between(0, 40), false);
    }
  }

  template <class... Index>
  void check_with_indices() {
    (check_seeded_cases<std::uint8_t, Index>(), ...);
    (check_seeded_cases<float16, Index>(), ...);
    (check_seeded_cases<blob<3>, Index>(), ...);
    (check_seeded_cases<float, Index>(), ...);
    (check_seeded_cases<double, Index>(), ...);
    (check_seeded_cases<blob<16, std::uint64_t>, Index>(), ...);
  }

  template <class Index>
  static std::vector<int> take(const std::vector<Index>& positions, index_mode mode) {
    const auto out = output<int>(std::ssize(positions));
    gather(on(), input<int>({10, 20, 30}), input(positions), out, {.mode = mode});
    return out.read();
  }

  generator random_{2};
};

TEST_P(Gather, MatchesTheReferenceWithSignedIndices) {
  check_with_indices<std::int8_t, std::int16_t, std::int32_t, std::int64_t>();
}

TEST_P(Gather, MatchesTheReferenceWithUnsignedIndices) {
  check_with_indices<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>();
}

TEST_P(Gather, RowsAroundEachKindOfTile) {
  for (const std::int64_t width : {1, 2, 3, 5, 16, 100, 127, 128, 129, 2049, 8191, 8193, 16'400}) {
    const std::int64_t count = 3 + 9000 / width;
    check<std::uint8_t, std::int32_t>({{2, 7, width}, 1}, count, width % 2 == 0);
    check<float16, std::int64_t>({{7, width}, 0}, count, false);
    check<float, std::int16_t>({{40'000 / width / count + 1, 7, width}, 1}, count / 3,
                               width % 2 == 0);
  }
}

// Sources are reused once the output repeats, after at least 256 stores each.
TEST_P(Gather, ColumnsOfManySlabs) {
  const auto columns = [this]<class T>(T) {
    for (const std::int64_t slabs : {2, 5, 13, 131}) {
      for (const std::int64_t count : {1, 30, 1025}) {
        check<T, int>({{slabs, 11}, 1}, count, false);
        check<T, std::int64_t>({{slabs, 5, 3}, 1}, count, random_.one_in(2));
      }
    }
    check<T, int>({{40'001, 7}, 1}, 3, false);
  };
  columns(std::uint8_t{});
  columns(float16{});
  columns(float{});
  columns(blob<16, std::uint64_t>{});
}

TEST_P(Gather, EveryShortRowAndCount) {
  for (std::int64_t size = 1; size <= 70; ++size) {
    check<std::uint8_t, int>({{9, size}, 0}, 5, false);
    check<float, int>({{50}, {}}, size, false);
    check<double, std::int64_t>({{50}, {}}, size, false);
  }
}

// The CPU shares these among its threads, and writes the last three past its caches.
TEST_P(Gather, LargeOutputs) {
  check<float, int>({{100'000}, {}}, 300'001, false);
  // From here on an H100 moves whole packets.
  for (const bool aligned : {true, false}) {
    check<float, int>({{1000}, {}}, 1'081'345, aligned);
    check<std::uint8_t, std::int16_t>({{1000}, {}}, 1'081'345, aligned);
  }
  check<std::uint8_t, int>({{3, 300'001}, 0}, 5, false);
  check<std::uint8_t, int>({{400, 1001}, 0}, 17'000, false);
  check<std::uint8_t, int>({{40, 5001}, 0}, 3400, false);
  check<float, int>({{5000}, {}}, 4'200'001, false);
}

TEST_P(Gather, ModesAreNumPys) {
  EXPECT_THAT(take<int>({-1, -3, 2}, index_mode::raise), ElementsAre(30, 10, 30));
  EXPECT_THAT(take<int>({-4, -1, 3, 7}, index_mode::wrap), ElementsAre(30, 30, 10, 20));
  EXPECT_THAT(take<int>({-4, -1, 3, 7}, index_mode::clip), ElementsAre(10, 10, 30, 30));
  EXPECT_THAT(take<int>({-4, -1, 3, 1}, index_mode::fill), ElementsAre(0, 30, 0, 20));
}

TEST_P(Gather, TakesTheExtremesOfEachIndexType) {
  EXPECT_THAT(take<std::int64_t>({INT64_MIN, INT64_MAX}, index_mode::wrap), ElementsAre(20, 20));
  EXPECT_THAT(take<std::int8_t>({INT8_MIN, INT8_MAX}, index_mode::clip), ElementsAre(10, 30));
  EXPECT_THAT(take<std::uint64_t>({UINT64_MAX}, index_mode::fill), ElementsAre(0));
  EXPECT_THAT(take<std::uint32_t>({UINT32_MAX}, index_mode::clip), ElementsAre(30));
}

TEST_P(Gather, RaiseNamesTheFirstBadIndexAndLeavesTheLibraryUsable) {
  std::vector<std::int16_t> indices(50'000, 3);
  std::fill_n(indices.begin(), 12'345, 1);
  indices[12'345] = -4;
  EXPECT_TRUE(throws(error_code::index,
                     "index -4 at position 12345 is out of range; expected -3 to 2",
                     [&] { take(indices, index_mode::raise); }));
  EXPECT_TRUE(throws(error_code::index, "index 18446744073709551615 at position 1",
                     [] { take<std::uint64_t>({0, UINT64_MAX}, index_mode::raise); }));
  EXPECT_THAT(take<int>({1}, index_mode::raise), ElementsAre(20));
}

TEST_P(Gather, RaiseCountsPositionsInTheIndicesAlongAnAxis) {
  const auto table = input(random_.any<float>(24));
  const auto out = output<float>(24);
  EXPECT_TRUE(throws(error_code::index, "index 3 at position 1", [&] {
    gather(on(), table.as({2, 3, 4}), input<int>({0, 3, 9}), out, {.axis = 1});
  }));
}

TEST_P(Gather, OutputTakesTheShapeOfTheIndices) {
  const auto palette = input<std::uint8_t>({1, 2, 3, 4, 5, 6});
  const auto indices = input<std::uint8_t>({1, 0, 0, 1});
  const auto out = output<std::uint8_t>(12);
  gather(on(), palette.as({2, 3}), indices.as({2, 2}), out.as({2, 2, 3}), {.axis = 0});
  EXPECT_THAT(out.read(), ElementsAre(4, 5, 6, 1, 2, 3, 1, 2, 3, 4, 5, 6));
}

TEST_P(Gather, OnlyFillTakesFromAnEmptyTable) {
  const view<const int> empty{nullptr, 0};
  const auto indices = input<int>({0, -1});
  const auto out = output<int>(2);
  for (const index_mode mode : {index_mode::raise, index_mode::wrap, index_mode::clip}) {
    EXPECT_TRUE(throws(error_code::index, "has no items",
                       [&] { gather(on(), empty, indices, out, {.mode = mode}); }));
  }
  gather(on(), empty, indices, out, {.mode = index_mode::fill});
  EXPECT_THAT(out.read(), ElementsAre(0, 0));
}

LANEWISE_ON_EACH_BACKEND(Gather);

}  // namespace
}  // namespace lanewise::test

#include "tests/support/backends.hpp"
#include "tests/support/cases.hpp"

namespace lanewise::test {
namespace {

template <class T>
std::vector<T> reference_reverse(const std::vector<T>& items, const axis_case& shape) {
  std::vector<T> result;
  const std::int64_t length = shape.length();
  const std::int64_t inner = shape.inner();
  for (std::int64_t slab = 0; slab < shape.outer(); ++slab) {
    for (std::int64_t row = length - 1; row >= 0; --row) {
      const auto first = items.begin() + (slab * length + row) * inner;
      result.insert(result.end(), first, first + inner);
    }
  }
  return result;
}

class Reverse : public on_each_backend {
 protected:
  template <class T>
  void check(const axis_case& shape, std::size_t in_offset, std::size_t out_offset) {
    SCOPED_TRACE(testing::Message() << sizeof(T) << "-byte items, " << shape << ", offsets "
                                    << in_offset << " and " << out_offset);
    const std::vector<T> items = random_.any<T>(shape.size());
    const std::vector<T> expected = reference_reverse(items, shape);

    const auto in = input(items, in_offset);
    const auto out = output<T>(shape.size(), out_offset);
    reverse(on(), in.as(shape.extents), out.as(shape.extents), {.axis = shape.axis});
    EXPECT_TRUE(same_bits(out.read(), expected));
    EXPECT_TRUE(same_bits(in.read(), items));

    const auto both = in_place(items, out_offset);
    reverse(on(), both.as(shape.extents), both.as(shape.extents), {.axis = shape.axis});
    EXPECT_TRUE(same_bits(both.read(), expected)) << "in place";
  }

  template <class T>
  void check_around_packets_and_tiles() {
    constexpr std::int64_t packet = 16 / sizeof(T);
    constexpr std::int64_t tile = 512 * packet;
    for (const std::int64_t count :
         sizes_around({1, packet, 3 * packet, tile, 2 * tile, 7 * tile})) {
      check<T>({{count}, {}}, 0, 0);
      check<T>({{count}, {}}, random_.offset(), random_.offset());
    }
  }

  template <class T>
  void check_seeded_shapes() {
    for (int trial = 0; trial < 25; ++trial) {
      check<T>(random_.shape_of_at_most(30'000), random_.offset(), random_.offset());
    }
  }

  generator random_{1};
};

TEST_P(Reverse, WholeArraysAroundPacketsAndTiles) {
  check_around_packets_and_tiles<std::uint8_t>();
  check_around_packets_and_tiles<bfloat16>();
  check_around_packets_and_tiles<float>();
  check_around_packets_and_tiles<double>();
  check_around_packets_and_tiles<blob<16, std::uint64_t>>();
}

TEST_P(Reverse, BytesAtEveryAlignmentOfBothEnds) {
  for (std::size_t offset = 0; offset < 16; ++offset) {
    for (std::int64_t extra = 0; extra < 16; ++extra) {
      check<std::uint8_t>({{16'400 + extra}, {}}, (5 * offset + 3) % 16, offset);
    }
  }
}

TEST_P(Reverse, MatchesTheReferenceOnSeededShapes) {
  check_seeded_shapes<std::uint8_t>();
  check_seeded_shapes<float16>();
  check_seeded_shapes<blob<3>>();
  check_seeded_shapes<float>();
  check_seeded_shapes<std::int64_t>();
  check_seeded_shapes<blob<8, std::uint16_t>>();
  check_seeded_shapes<blob<48, std::uint64_t>>();
}

// A tile holds 24 KiB of whole slabs, or else 12 KiB of rows, or of one row, and their mirror
// image.
TEST_P(Reverse, AxesAroundEachKindOfTile) {
  const auto around_tiles = [this]<class T>(T) {
    constexpr std::int64_t half = 12288 / sizeof(T);
    std::vector<axis_case> shapes{{{3000, 2, 3}, 1}, {{3, 1, 3 * half}, 1}};
    for (const std::int64_t size : sizes_around({half, 2 * half})) {
      shapes.insert(shapes.end(), {{{3, size}, 1}, {{2, size / 3, 3}, 1}, {{2, 3, size}, 1}});
    }
    for (const axis_case& shape : shapes) check<T>(shape, random_.offset(), random_.offset());
  };
  around_tiles(std::uint8_t{});
  around_tiles(float16{});
  around_tiles(float{});
  around_tiles(blob<16, std::uint64_t>{});
}

TEST_P(Reverse, EveryShortRowAndLength) {
  for (std::int64_t row = 1; row <= 18; ++row) {
    for (std::int64_t length = 1; length <= 36 / row + 2; ++length)
      check<std::uint8_t>({{1 + random_.between(0, 9), length, row}, 1}, random_.offset(),
                          random_.offset());
  }
}

// The CPU shares these among its threads, and writes the last two past its caches.
TEST_P(Reverse, LargeArrays) {
  for (const axis_case& shape : {axis_case{{2'200'001}, {}},
                                 {{400'000, 3}, 1},
                                 {{5, 300'001}, 0},
                                 {{700, 600, 3}, 1},
                                 {{3, 5601, 1001}, 1},
                                 {{1, 5'600'001, 3}, 1}})
    check<std::uint8_t>(shape, 1, 3);
}

TEST_P(Reverse, MirrorsAnImage) {
  const auto pixels = in_place<std::uint8_t>({1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12});
  reverse(on(), pixels.as({2, 2, 3}), pixels.as({2, 2, 3}), {.axis = 1});
  EXPECT_THAT(pixels.read(), testing::ElementsAre(4, 5, 6, 1, 2, 3, 10, 11, 12, 7, 8, 9));
}

LANEWISE_ON_EACH_BACKEND(Reverse);

}  // namespace
}  // namespace lanewise::test

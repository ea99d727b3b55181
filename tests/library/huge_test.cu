// Arrays past 2^31 and 2^32 items, and past 4 GiB. They are checked in windows around those marks.
#include "tests/support/backends.hpp"

#include <lanewise/algorithm.cuh>

#ifdef __CUDACC__
#include <cuda_runtime.h>
#endif
#include <unistd.h>

#include <algorithm>
#include <numeric>

namespace lanewise::test {
namespace {

using testing::ElementsAre;

constexpr std::int64_t two_to_31 = std::int64_t{1} << 31;
constexpr std::int64_t two_to_32 = std::int64_t{1} << 32;

// From 1 to 128, and different at positions 2^31 or 2^32 apart.
struct pattern {
  LANEWISE_HOST_DEVICE std::uint8_t operator()(std::int64_t position, std::uint8_t = 0) const {
    return static_cast<std::uint8_t>(1 + ((position + (position >> 31)) & 127));
  }
};

std::uint64_t pattern_sum(std::int64_t count) {
  auto total = static_cast<std::uint64_t>(count / 128 * (128 * 129 / 2));
  for (std::int64_t i = count / 128 * 128; i < count; ++i) total += pattern{}(i);
  return total;
}

// As a float16 and as a bfloat16.
struct all_ones_below_two {
  LANEWISE_HOST_DEVICE std::uint16_t operator()(std::uint16_t /*old*/) const { return 0x3fff; }
};

struct add {
  LANEWISE_HOST_DEVICE std::uint64_t operator()(std::uint64_t a, std::uint64_t b) const {
    return a + b;
  }
};

class HugeArrays : public on_each_backend {
 protected:
  void SetUp() override {
    on_each_backend::SetUp();
    if (!IsSkipped() && memory_bytes() < 3 * two_to_32) GTEST_SKIP() << "needs 12 GiB of memory";
  }

  static std::size_t memory_bytes() {
#ifdef __CUDACC__
    std::size_t available = 0;
    std::size_t total = 0;
    if (GetParam() == side::gpu && cudaMemGetInfo(&available, &total) == cudaSuccess)
      return available;
#endif
    return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  }

  std::uint8_t* reserve(std::int64_t bytes) {
    blocks_.push_back(allocate(GetParam(), 0, static_cast<std::size_t>(bytes)));
    return reinterpret_cast<std::uint8_t*>(blocks_.back().get());
  }

  static view<std::uint8_t> patterned(std::uint8_t* memory, std::int64_t count) {
    const view items{memory, count};
    with_backend([&](auto on) { transform_indexed(on, items, items, pattern{}); });
    return items;
  }

  static void expect_windows(const view<std::uint8_t>& items,
                             const std::function<int(std::int64_t)>& expected) {
    constexpr std::int64_t width = 20'000;
    const std::int64_t count = items.size();
    for (const std::int64_t mark : {std::int64_t{0}, count / 2, two_to_31, two_to_32, count}) {
      const std::int64_t first = std::clamp<std::int64_t>(mark - width / 2, 0, count - width);
      std::vector<std::uint8_t> window(width);
      copy(GetParam(), window.data(), items.data() + first, window.size());
      for (std::int64_t i = first; const std::uint8_t item : window) {
        ASSERT_EQ(item, expected(i)) << "item " << i << " of " << count;
        ++i;
      }
    }
  }

 private:
  std::vector<std::shared_ptr<std::byte>> blocks_;
};

TEST_P(HugeArrays, TransformSumAndReverse) {
  std::uint8_t* memory = reserve(two_to_32 + 16);
  for (const std::int64_t count : {two_to_31 - 1, two_to_31 + 1, two_to_32 + 1, two_to_32 + 16}) {
    const view items = patterned(memory, count);
    const auto total = output<std::uint64_t>(1);
    sum(on(), items, total);
    EXPECT_THAT(total.read(), ElementsAre(pattern_sum(count)));
    reverse(on(), items, items);
    expect_windows(items, [=](std::int64_t i) { return pattern{}(count - 1 - i); });
  }
}

TEST_P(HugeArrays, ExtremesAtTheLastPosition) {
  const view items = patterned(reserve(two_to_32 + 1), two_to_32 + 1);
  const auto total = output<std::uint64_t>(1);
  with_backend([&](auto on) { reduce(on, items, total, 0, add{}); });
  EXPECT_THAT(total.read(), ElementsAre(pattern_sum(items.size())));

  const std::uint8_t highest = 200;
  copy(GetParam(), items.data() + two_to_32, &highest, 1);
  const auto value = output<std::uint8_t>(1);
  const auto position = output<std::int64_t>(1);
  max(on(), items, value);
  argmax(on(), items, position);
  EXPECT_THAT(value.read(), ElementsAre(highest));
  EXPECT_THAT(position.read(), ElementsAre(two_to_32));

  // As floats, just past 4 GiB, the bytes 1 to 128 are never NaN and never as low as -inf.
  const view floats{
      reinterpret_cast<float*>(patterned(reserve(two_to_32 + 4), two_to_32 + 4).data()),
      two_to_32 / 4 + 1};
  const float lowest = -std::numeric_limits<float>::infinity();
  copy(GetParam(), floats.data() + two_to_32 / 4, &lowest, sizeof(lowest));
  argmin(on(), floats, position);
  EXPECT_THAT(position.read(), ElementsAre(two_to_32 / 4));
}

TEST_P(HugeArrays, TransposeTopkAndScan) {
  constexpr std::int64_t rows = 65'537;
  constexpr std::int64_t columns = 65'536;
  const view items = patterned(reserve(rows * columns), rows * columns);
  const view turned{reserve(items.size()), items.size()};
  lanewise::copy(on(), strided_view{items.data(), {columns, rows}, {1, columns}}, turned);
  expect_windows(turned, [](std::int64_t i) { return pattern{}(i % rows * columns + i / rows); });

  const std::uint8_t highest = 200;
  copy(GetParam(), items.data() + two_to_32 + 5, &highest, 1);
  const auto values = output<std::uint8_t>(2);
  const auto positions = output<std::int64_t>(2);
  topk(on(), items, 2, values, positions);
  EXPECT_THAT(values.read(), ElementsAre(highest, 128));
  EXPECT_THAT(positions.read(), ElementsAre(two_to_32 + 5, 127));

  cummax(on(), items, items);
  expect_windows(items, [](std::int64_t i) {
    return i >= two_to_32 + 5 ? highest : std::min<std::int64_t>(i + 1, 128);
  });
}

TEST_P(HugeArrays, ScanAlongAnAxisOfOneItem) {
  const shape extents{309'504, 1, 16'384};
  const view items = patterned(reserve(extents.size()), extents.size());
  const view slabs{items.data(), extents};
  cummax(on(), slabs, slabs, {.axis = 1, .exclusive = true});
  expect_windows(items, [](std::int64_t /*i*/) { return 0; });
}

TEST_P(HugeArrays, ScanDownRowsOfMoreThan2To31) {
  constexpr std::int64_t columns = two_to_31 + 100'004;
  const view items = patterned(reserve(3 * columns), 3 * columns);
  const view rows{items.data(), {3, columns}};
  cummax(on(), rows, rows, {.axis = 0});
  expect_windows(items, [](std::int64_t i) {
    std::uint8_t highest = 0;
    for (; i >= 0; i -= columns) highest = std::max(highest, pattern{}(i));
    return highest;
  });
}

TEST_P(HugeArrays, GatherFromAndInto) {
  const view items = patterned(reserve(two_to_32 + 1), two_to_32 + 1);
  const auto few = output<std::uint8_t>(3);
  gather(on(), items, input<std::int64_t>({two_to_31, two_to_32, -2}), few);
  EXPECT_THAT(few.read(),
              ElementsAre(pattern{}(two_to_31), pattern{}(two_to_32), pattern{}(two_to_32 - 1)));
  gather(on(), items, input<int>({INT32_MAX, INT32_MIN, -1}), few);
  EXPECT_THAT(few.read(), ElementsAre(pattern{}(two_to_31 - 1), pattern{}(two_to_31 + 1),
                                      pattern{}(two_to_32)));

  std::vector<std::uint8_t> plus_100(129);
  std::iota(plus_100.begin(), plus_100.end(), 100);
  const view out{reserve(items.size()), items.size()};
  gather(on(), input(plus_100), items, out);
  expect_windows(out, [](std::int64_t i) { return pattern{}(i) + 100; });
}

TEST_P(HugeArrays, AlongAnAxis) {
  constexpr std::int64_t rows = 4097;
  constexpr std::int64_t width = std::int64_t{1} << 20;
  const view items{patterned(reserve(rows * width), rows * width).data(), {rows, width}};
  const auto row_sums = output<std::uint64_t>(rows);
  sum(on(), items, row_sums, {.axis = 1});
  EXPECT_THAT(row_sums.read(), testing::Each(pattern_sum(width)));

  const auto column_sums = output<std::uint64_t>(width);
  sum(on(), items, column_sums, {.axis = 0});
  EXPECT_EQ(column_sums.read()[5], 2048U * 6 + 2048 * 7 + 8);

  const auto last_row = output<std::uint8_t>(width);
  gather(on(), items, input<int>({-1}), last_row, {.axis = 0});
  EXPECT_EQ(last_row.read()[5], pattern{}(two_to_32 + 5));

  reverse(on(), items, items, {.axis = 0});
  expect_windows(
      items, [](std::int64_t i) { return pattern{}((rows - 1 - i / width) * width + i % width); });
}

TEST_P(HugeArrays, Segments) {
  constexpr std::int64_t count = two_to_32 + 1000;
  const auto items = patterned(reserve(count), count);
  const auto sums = output<std::uint64_t>(3);
  segment_sum(on(), items, input<std::int64_t>({0, 128, count - 1, count}), sums);
  const std::uint64_t last = pattern{}(count - 1);
  EXPECT_THAT(sums.read(),
              ElementsAre(pattern_sum(128), pattern_sum(count) - pattern_sum(128) - last, last));
}

TEST_P(HugeArrays, SegmentsOfRowsAndBags) {
  constexpr std::int64_t width = 128;
  constexpr std::int64_t rows = two_to_32 / width + 1;
  const view items{patterned(reserve(rows * width), rows * width).data(), {rows, width}};
  const auto sums = output<std::uint64_t>(2 * width);
  segment_sum(on(), items, input<int>({0, rows - 1, rows}), sums);
  EXPECT_EQ(sums.read()[5], rows / 2 * (6 + 7));
  EXPECT_EQ(sums.read()[width + 5], 8);
  bag_sum(on(), items, input<int>({-1, 0, rows / 2}), input<int>({0, 1, 3}), sums);
  EXPECT_EQ(sums.read()[5], 8);
  EXPECT_EQ(sums.read()[width + 5], 6 + 7);

  // The bytes as indices, into a table whose rows are their own numbers.
  std::vector<std::uint8_t> numbers(129);
  std::iota(numbers.begin(), numbers.end(), 0);
  const auto last = output<std::uint64_t>(1);
  bag_sum(on(), input(numbers), view{items.data(), items.size()},
          input<std::int64_t>({two_to_32 - 128, items.size()}), last);
  EXPECT_THAT(last.read(), ElementsAre(pattern_sum(256)));
}

TEST_P(HugeArrays, ScatterInto) {
  const view items = patterned(reserve(two_to_32 + 2), two_to_32 + 2);
  const auto places = input<std::int64_t>({two_to_31, two_to_32, -2});
  scatter_add(on(), items, places, input<std::uint8_t>({1, 2, 3}), items);
  expect_windows(items, [](std::int64_t i) {
    return pattern{}(i) + (i == two_to_31 ? 1 : 0) + (i == two_to_32 ? 5 : 0);
  });

  const view halves{reinterpret_cast<float16*>(items.data()), two_to_31 + 1};
  const auto ends = input<std::int64_t>({-1, two_to_31});
  scatter(on(), halves, ends, input<float16>({float16(9), float16(1)}), halves);
  scatter_add(on(), halves, ends, input<float16>({float16(2)}), halves);
  const auto taken = output<float16>(2);
  gather(on(), halves, ends, taken);
  EXPECT_TRUE(same_bits(taken.read(), {float16(5), float16(5)}));
}

// On the GPU, clipping sends more than 2^32 indices to the last slot. That would take the CPU
// minutes.
TEST_P(HugeArrays, ScatterFrom) {
  constexpr std::int64_t count = two_to_32 + two_to_32 / 64;
  constexpr scatter_options clipped{.mode = index_mode::clip};
  const std::int64_t slots = GetParam() == side::gpu ? 3 : 129;
  const std::int64_t in_last_slot = count / 128 * (130 - slots);
  const view indices = patterned(reserve(count), count);
  const std::uint8_t only_zero = 0;
  copy(GetParam(), indices.data() + count - 100, &only_zero, 1);
  const std::int64_t displaced = slots == 3 ? 1 : 0;

  const auto counts = output<std::int64_t>(slots);
  bincount(on(), indices, counts, {.mode = clipped.mode});
  EXPECT_EQ(counts.read().front(), 1);
  EXPECT_EQ(counts.read().back(), in_last_slot - displaced);

  const auto sums = output<float>(slots);
  constexpr float weight = 2 - 0x1p-23F;
  bincount(on(), indices, input<float>({weight}), sums, {.mode = clipped.mode});
  EXPECT_EQ(sums.read().front(), weight);
  EXPECT_EQ(sums.read().back(),
            static_cast<float>(static_cast<double>(in_last_slot - displaced) * weight));

  const auto latest = output<std::uint8_t>(slots);
  scatter(on(), latest, indices, indices, latest, clipped);
  EXPECT_EQ(latest.read().front(), only_zero);
}

TEST_P(HugeArrays, ExactSumOfTheLargestMantissa) {
  constexpr std::int64_t count = two_to_32 + 1001;
  const view items{reinterpret_cast<std::uint16_t*>(reserve(2 * count)), count};
  with_backend([&](auto on) { transform(on, items, items, all_ones_below_two{}); });
  const auto totals = output<double>(3);
  const auto sum_as = [&]<class T>(T, int slot) {
    exact_sum(on(), view{reinterpret_cast<T*>(items.data()), count * 2 / std::int64_t{sizeof(T)}},
              view{totals.data() + slot, 1});
  };
  sum_as(float16{}, 0);
  sum_as(bfloat16{}, 1);
  sum_as(double{}, 2);
  constexpr std::int64_t doubles = count / 4;
  const auto item = detail::bit_cast<double>(std::uint64_t{0x3fff'3fff'3fff'3fff});
  EXPECT_THAT(totals.read(),
              ElementsAre(count * (2 - 0x1p-10), count * (2 - 0x1p-7), doubles * item));
}

LANEWISE_ON_EACH_BACKEND(HugeArrays);

}  // namespace
}  // namespace lanewise::test

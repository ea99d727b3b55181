// Gathers from tables beyond the cache, where the indices decide how they are read.
#include "tests/support/backends.hpp"
#include "tests/support/cases.hpp"

namespace lanewise::test {
namespace {

enum class spread : std::uint8_t { everywhere, half_the_table, ascending };

class LargeGather : public on_each_backend {
 protected:
  static std::int64_t cache_bytes() { return last_cache_bytes(GetParam()); }

  template <class Index>
  std::vector<Index> indices(spread how, std::int64_t count, std::int64_t length) {
    std::vector<Index> made(static_cast<std::size_t>(count));
    const std::int64_t last = how == spread::half_the_table ? length / 2 : length - 1;
    for (std::int64_t i = 0; Index& index : made)
      index = static_cast<Index>(how == spread::ascending ? i++ : random_.between(0, last));
    return made;
  }

  // In `fill` mode, with some indices negative and some out of range.
  template <class T, class Index>
  void check(std::int64_t table_bytes, std::int64_t count, spread how) {
    SCOPED_TRACE(testing::Message()
                 << count << " items of " << sizeof(T) << " bytes from " << table_bytes);
    const std::int64_t length = table_bytes / std::int64_t{sizeof(T)};
    const array table(GetParam(), random_.any<T>(length), sizeof(T), guarded::no);
    std::vector<Index> picks = indices<Index>(how, count, length);
    picks[1] = static_cast<Index>(length - 1);
    std::vector<T> expected;
    for (const Index index : picks) expected.push_back(table.initial().data()[index]);
    for (std::size_t i = 0; i < picks.size(); i += 1001) picks[i] -= static_cast<Index>(length);
    for (const std::size_t i : {std::size_t{7}, picks.size() / 2, picks.size() - 1}) {
      picks[i] = static_cast<Index>(length);
      expected[i] = 0;
    }
    const array given(GetParam(), picks, sizeof(Index), guarded::no);
    const array out(GetParam(), poisoned<T>(count), 3 * sizeof(T));
    gather(on(), table, given, out, {.mode = index_mode::fill});
    EXPECT_TRUE(same_bits(out.read(), expected));
    if (sizeof(T) == 4) {
      EXPECT_TRUE(
          throws(error_code::index, "at position 7 ", [&] { gather(on(), table, given, out); }));
    }
  }

  generator random_{5};
};

// On the GPU, partitioning needs a table as large as the cache, and an index for each 24 bytes of
// it.
TEST_P(LargeGather, OnEachSideOfTheLeastSizes) {
  const std::int64_t bytes = cache_bytes();
  check<std::uint32_t, std::int32_t>(bytes, bytes / 24, spread::everywhere);
  check<std::uint32_t, std::int32_t>(bytes, bytes / 24 - 1, spread::everywhere);
  check<std::uint32_t, std::int32_t>(bytes - 4, bytes / 24, spread::everywhere);
}

TEST_P(LargeGather, EveryWidth) {
  const std::int64_t bytes = cache_bytes() + 8008;
  check<std::uint8_t, std::int64_t>(bytes, bytes / 23, spread::everywhere);
  check<std::uint16_t, std::int32_t>(bytes, bytes / 23, spread::everywhere);
  check<std::uint64_t, std::int64_t>(bytes, bytes / 23, spread::everywhere);
}

TEST_P(LargeGather, IndicesThatLeaveSlicesEmptyOrAreInOrder) {
  const std::int64_t bytes = cache_bytes();
  check<std::uint64_t, std::int32_t>(2 * bytes, bytes / 12, spread::half_the_table);
  check<std::uint32_t, std::int64_t>(bytes, bytes / 23, spread::ascending);
}

LANEWISE_ON_EACH_BACKEND(LargeGather);

}  // namespace
}  // namespace lanewise::test

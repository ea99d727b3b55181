#include "tests/host/recorder.hpp"

#include "sim/host/address_set.hpp"

#include <cstring>
#include <thread>

namespace lanewise::sim {
namespace {

using testing::ElementsAre;

using HostAccess = observed_test;

TEST_F(HostAccess, EachSizeAndKindIsReported) {
  at<char>(0) = at<char>(1);
  at<short>(2) = at<volatile short>(4);
  at<volatile float>(8) = at<float>(12);
  at<double>(16) = at<double>(24);
  at<__uint128_t>(32) = 1;
  EXPECT_THAT(take_events(),
              ElementsAre("read 1+1", "write 0+1", "volatile_read 4+2", "write 2+2", "read 12+4",
                          "volatile_write 8+4", "read 24+8", "write 16+8", "write 32+16"));
}

TEST_F(HostAccess, AssigningAStructMayCarryPadding) {
  struct padded {
    double value;
    char flag;
  };
  using triple = std::array<int, 3>;
  at<padded>(0) = at<padded>(16);
  at<triple>(64) = at<triple>(128);
  EXPECT_THAT(take_events(), testing::UnorderedElementsAre("copy_source 16+16", "write 0+16",
                                                           "copy_source 128+12", "write 64+12"));
}

TEST_F(HostAccess, OnlyWatchedPagesAreReported) {
  at<int>(-4) = 1;
  at<int>(-2) = 2;
  at<int>(4094) = 3;
  at<int>(4096) = 4;
  hooks().set_watched(address_of(page) + 100, 1, false);
  at<int>(0) = 5;
  EXPECT_THAT(take_events(), ElementsAre("write -2+4", "write 4094+4"));
}

TEST_F(HostAccess, MutedThreadsAndTheirChildrenAreHidden) {
  EXPECT_FALSE(hooks().set_muted(true));
  at<int>(0) = 1;
  std::thread([this] { at<int>(4) = 2; }).join();
  EXPECT_TRUE(hooks().set_muted(false));
  std::thread([this] { at<int>(8) = 3; }).join();
  EXPECT_THAT(take_events(), ElementsAre("write 8+4"));
}

TEST_F(HostAccess, AThreadMayWatchAllButItsOwnStack) {
  std::thread([this] {
    char* const target = page + page_bytes;
    host_hooks& control = hooks();
    std::array<char, 4> own{};
    control.set_watching_all(true);
    own[1] = *target;
    std::memset(own.data(), 0, own.size());
    std::memset(target, 0, 3);
    control.set_watching_all(false);
    *target = 1;
  }).join();
  // The last two are reads by the virtual call that ends the watch.
  EXPECT_THAT(take_events(), ElementsAre("read 4096+1", "write 4096+3", testing::_, testing::_));
}

TEST_F(HostAccess, ErrnoIsKept) {
  errno = EINTR;
  at<int>(0) = 1;
  EXPECT_EQ(errno, EINTR);
}

template <class Value>
void expect_right_atomics(Value* object) {
  constexpr int order = __ATOMIC_SEQ_CST;
  const Value top = Value{1} << (8 * sizeof(Value) - 1);
  __atomic_store_n(object, top + 5, order);
  Value expected = 9;
  const std::array<Value, 11> found{
      __atomic_exchange_n(object, 12, order),
      __atomic_fetch_add(object, 3, order),
      __atomic_fetch_sub(object, 1, order),
      __atomic_fetch_and(object, 7, order),
      __atomic_fetch_or(object, 3, order),
      __atomic_fetch_xor(object, 2, order),
      __atomic_fetch_nand(object, 6, order),
      __atomic_compare_exchange_n(object, &expected, 1, false, order, order),
      expected,
      __atomic_compare_exchange_n(object, &expected, 2, true, order, order),
      __atomic_load_n(object, order)};
  const std::array<Value, 11> right{static_cast<Value>(top + 5),   12, 15, 14, 6, 7, 5, 0,
                                    static_cast<Value>(~Value{4}), 1,  2};
  EXPECT_TRUE(found == right) << sizeof(Value) << " bytes";
}

TEST_F(HostAccess, AtomicsOfEachWidthGiveTheRightValues) {
  expect_right_atomics(&at<std::uint8_t>(0));
  expect_right_atomics(&at<std::uint16_t>(0));
  expect_right_atomics(&at<std::uint32_t>(0));
  expect_right_atomics(&at<std::uint64_t>(0));
  expect_right_atomics(&at<__uint128_t>(0));
}

TEST_F(HostAccess, AtomicsAreReportedAsSuch) {
  const std::atomic_ref<int> counter(at<int>(8));
  counter = 1;
  counter += counter;
  EXPECT_THAT(take_events(),
              ElementsAre("atomic_write 8+4", "atomic_read 8+4", "atomic_update 8+4"));
}

TEST(AddressSet, RangesAreExactAcrossWordsAndRegions) {
  static host::address_set<page_bytes> pages;
  hooks().set_muted(true);  // or the recorder would hear of each of its atomics
  for (const std::uint64_t edge : {1UL << 18, 1UL << 30, (1UL << 47) - (1UL << 30)}) {
    const std::uint64_t first = edge - 3 * page_bytes;
    const std::uint64_t end = edge + 70 * page_bytes;
    EXPECT_TRUE(pages.insert(first + 9, end - first - 20));
    EXPECT_TRUE(pages.contains(first) && pages.contains(edge) && pages.contains(end - 1));
    EXPECT_FALSE(pages.contains(first - 1) || pages.contains(end));
    EXPECT_FALSE(pages.touches(0, first) || pages.touches(end, SIZE_MAX) || pages.touches(edge, 0));
    EXPECT_TRUE(pages.touches(0, first + 1) && pages.touches(end - 1, SIZE_MAX));
    pages.erase(first, end - first);
    EXPECT_FALSE(pages.touches(0, SIZE_MAX));
  }
  hooks().set_muted(false);
}

}  // namespace
}  // namespace lanewise::sim

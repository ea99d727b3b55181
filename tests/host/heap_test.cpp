#include "tests/host/recorder.hpp"

#include <malloc.h>
#include <sys/mman.h>

#include <cstdlib>
#include <thread>

namespace lanewise::sim {
namespace {

using HostHeap = observed_test;

bool is_block(std::uint64_t first, std::size_t bytes) {
  const auto holds = [first, bytes](std::uint64_t address) {
    const std::optional<heap_block> found = hooks().heap_block_at(address);
    return found && found->address == first && found->bytes == bytes;
  };
  return holds(first) && holds(first + bytes - 1) && !holds(first + bytes) && !holds(first - 1);
}

TEST_F(HostHeap, EveryAllocatorGivesExactBounds) {
  for (const std::size_t bytes : {1UL, 100UL, 65535UL, 65536UL, 65537UL, 3UL << 20}) {
    void* aligned = nullptr;
    ASSERT_EQ(posix_memalign(&aligned, 256, bytes), 0);
    for (void* pointer : {std::malloc(bytes), std::calloc(bytes, 1), memalign(64, bytes), aligned,
                          std::realloc(std::malloc(7), bytes), reallocarray(nullptr, 1, bytes)}) {
      const std::uint64_t first = address_of(pointer);
      EXPECT_TRUE(is_block(first, bytes)) << bytes;
      EXPECT_EQ(malloc_usable_size(pointer), bytes);
      std::free(pointer);
      EXPECT_FALSE(is_block(first, bytes)) << bytes;
    }
  }
  std::vector<double> values(9);
  EXPECT_TRUE(is_block(address_of(values.data()), 72));
}

TEST_F(HostHeap, AFailedReallocKeepsTheBlock) {
  void* pointer = std::malloc(40);
  const std::uint64_t first = address_of(pointer);
  void* moved = std::realloc(pointer, PTRDIFF_MAX);
  EXPECT_EQ(moved, nullptr);
  EXPECT_TRUE(is_block(first, 40));
  std::free(reinterpret_cast<void*>(first));
}

TEST_F(HostHeap, AMutedThreadAddsNoBlockButRemovesThem) {
  void* noted = std::malloc(40);
  const std::uint64_t first = address_of(noted);
  hooks().set_muted(true);
  void* hidden = std::malloc(40);
  std::free(noted);
  hooks().set_muted(false);
  EXPECT_FALSE(is_block(first, 40) || is_block(address_of(hidden), 40));
  std::free(hidden);
}

TEST_F(HostHeap, FreeingWatchedMemoryIsReported) {
  void* pointer = std::aligned_alloc(page_bytes, 3 * page_bytes);
  const std::uint64_t middle = address_of(pointer) + page_bytes;
  hooks().set_watched(middle, 1, true);
  std::free(pointer);
  hooks().set_watched(middle, 1, false);
  munmap(page, page_bytes);
  EXPECT_THAT(take_events(),
              testing::ElementsAre(testing::MatchesRegex("free .*\\+12288"), "free 0+4096"));
}

TEST_F(HostHeap, ThreadsMayAllocateAtOnce) {
  std::atomic<int> wrong = 0;
  const auto churn = [&wrong] {
    for (std::size_t bytes = 1; bytes < 100'000; bytes += 97) {
      void* pointer = std::malloc(bytes);
      if (!is_block(address_of(pointer), bytes)) ++wrong;
      std::free(pointer);
    }
  };
  std::thread other(churn);
  churn();
  other.join();
  EXPECT_EQ(wrong, 0);
}

}  // namespace
}  // namespace lanewise::sim

// The happens-before relation and the checkers, driven by hand with no PTX.
#include "sim/checks/races.hpp"
#include "sim/checks/range_access.hpp"
#include "sim/checks/reaching_host.hpp"

#include <gtest/gtest.h>

#include <random>

namespace lanewise::sim {
namespace {

constexpr access_type plain_read{access_kind::read};
constexpr access_type plain_write{access_kind::write};

// Two blocks of four warps, and one page.
class ThreadRaces : public testing::Test, public race_listener {
 protected:
  ThreadRaces() {
    for (std::uint64_t block = 0; block < blocks.size(); ++block)
      blocks[block].start(launch, block, 128);
  }

  // Of the page's first word.
  bool races(unsigned block, unsigned thread, access_type type) {
    found = false;
    const lane_values addresses{};
    check_for_races(history, blocks[block],
                    {type, 1, 4, thread / warp_size, 1U << thread % warp_size, addresses, 0}, false,
                    *this);
    return found;
  }

  void on_race(unsigned /*lane*/, const past_access& /*rival*/) override { found = true; }
  void on_blind_spot(blind_spot which) override { met.push_back(which); }

  static constexpr signal_access device_flag{0x1000, false, scope::device};

  signal_table signals;
  launch_order launch{{0, 1}, {}, &signals};
  std::array<block_order, 2> blocks;
  access_history history{format_for(0, 2)};
  bool found = false;
  std::vector<blind_spot> met;
};

TEST_F(ThreadRaces, ABarrierOrdersOnlyItsOwnBlock) {
  EXPECT_FALSE(races(0, 0, plain_write));
  EXPECT_TRUE(races(0, 32, plain_read));
  blocks[0].barrier();
  EXPECT_FALSE(races(0, 64, plain_read));
  EXPECT_TRUE(races(1, 0, plain_read));
}

TEST_F(ThreadRaces, SyncwarpOrdersOnlyTheLanesOfItsMask) {
  races(0, 0, plain_write);
  blocks[0].synchronize_lanes(0, 0b11);
  EXPECT_FALSE(races(0, 1, plain_read));
  EXPECT_TRUE(races(0, 2, plain_read));
}

TEST_F(ThreadRaces, ARelaxedReadAcquiresOnlyThroughAFenceThatIsWideEnough) {
  races(0, 0, plain_write);
  blocks[0].write(0, device_flag, true, false);
  blocks[1].read(0, device_flag, read_order::relaxed);
  EXPECT_TRUE(races(1, 0, plain_read));
  blocks[1].fence(0, scope::block, true, true);
  EXPECT_TRUE(races(1, 0, plain_read));
  blocks[1].fence(0, scope::device, true, true);
  EXPECT_FALSE(races(1, 0, plain_read));
}

TEST_F(ThreadRaces, AnUnfencedAtomicIsABlindSpot) {
  races(0, 0, plain_write);
  blocks[0].write(0, device_flag, true, false);
  blocks[1].read(0, device_flag, read_order::assumed);
  EXPECT_FALSE(races(1, 0, plain_read));
  EXPECT_EQ(met, std::vector{blind_spot::unfenced_atomic});
}

TEST_F(ThreadRaces, ACopyInFlightRacesWithItsOwnThread) {
  races(0, 0, {access_kind::write, strength::in_flight});
  blocks[0].barrier();
  EXPECT_TRUE(races(0, 0, plain_read));
  complete_in_flight(history, access_kind::write, 0, 4, {0, 0, 0}, {0, 0, blocks[0].now()});
  EXPECT_FALSE(races(0, 0, plain_read));
  EXPECT_TRUE(races(0, 1, plain_read));
}

// With few threads for each word, none of them is forgotten before the first race.
TEST_F(ThreadRaces, TheFirstIsExactlyThatOfAModelWithAllAccesses) {
  struct past {
    std::uint64_t block;
    unsigned thread;
    tick barrier;
    access_kind kind;
    std::uint64_t first;
    std::uint64_t end;
  };
  for (unsigned seed = 0; seed < 500; ++seed) {
    std::mt19937 random(seed);
    history.clear();
    std::vector<past> all;
    const unsigned bytes = 1U << seed % 4;
    for (bool raced = found = false; !raced && all.size() < 600;) {
      block_order& order = blocks[random() % 8 / 7];
      if (random() % 4 == 0) order.barrier();
      const auto kind = std::array{access_kind::read, access_kind::write,
                                   access_kind::atomic_write}[random() % 3];
      const auto warp = static_cast<unsigned>(random() % 2);
      const std::uint64_t stride = 1 + random() % 4 / 3;
      const std::uint64_t start = random() % 6 * 2 * warp_size;
      const lane_mask lanes = all_lanes >> random() % 2 * 16;
      lane_values addresses{};
      for (const unsigned lane : lanes_in(lanes)) {
        addresses[lane] = (start + lane * stride) * bytes;
        const past now{order.block(), warp * warp_size + lane, order.last_barrier(),
                       kind,          addresses[lane],         addresses[lane] + bytes};
        raced |= std::ranges::any_of(all, [&](const past& one) {
          const bool ordered =
              one.block == now.block && (one.thread == now.thread || one.barrier < now.barrier);
          return !ordered && (one.kind != kind || kind == access_kind::write) &&
                 one.first < now.end && now.first < one.end;
        });
        all.push_back(now);
      }
      const strength how =
          kind == access_kind::atomic_write ? strength::device_scope : strength::weak;
      check_for_races(history, order,
                      {{kind, how}, 1, bytes, warp, lanes, addresses, 0, stride == 1}, false,
                      *this);
      ASSERT_EQ(found, raced) << "seed " << seed;
    }
  }
}

// Against a model that forgets nothing: every command is kept, with its bytes and its ancestors.
TEST(CommandRaces, AreExactlyTheUnorderedOverlapsWithAWrite) {
  struct command {
    std::uint64_t first;
    std::uint64_t end;
    bool writes;
    std::set<std::size_t> ancestors;
    vector_clock completion;
  };
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    device gpu({}, false);
    storage& buffer = *gpu.memory.allocate(memory_kind::device, {"a buffer", 3 * page_bytes});
    std::vector<command> past;
    for (bool raced = false; !raced && past.size() < 40;) {
      const std::uint64_t first = random() % buffer.size;
      command next{first,
                   std::min(first + 1 + random() % page_bytes, buffer.size),
                   random() % 3 == 0,
                   {},
                   {}};
      for (std::size_t i = 0; i < past.size(); ++i) {
        if (random() % 2 == 0) continue;
        next.ancestors.insert(i);
        next.ancestors.insert(past[i].ancestors.begin(), past[i].ancestors.end());
        next.completion.join(past[i].completion);
      }
      for (std::size_t i = 0; const command& one : past) {
        raced |= !next.ancestors.contains(i++) && (one.writes || next.writes) &&
                 one.first < next.end && next.first < one.end;
      }
      const command_epoch when = gpu.epochs.begin(next.completion);
      check_range(gpu, buffer, buffer.address + first, next.end - first,
                  {std::make_shared<accessor_label>(accessor_label::kind::transfer, when, "a copy",
                                                    host_trace()),
                   next.completion, next.writes ? plain_write : plain_read});
      gpu.epochs.end(when);
      next.completion.join(when);
      past.push_back(next);
      ASSERT_EQ(gpu.findings.total() != 0, raced) << "seed " << seed << ", command " << past.size();
    }
  }
}

TEST(Definedness, FollowsBytesThroughCopiesAtAnyOffset) {
  device gpu({}, false);
  storage& buffer = *gpu.memory.allocate(memory_kind::device, {"a buffer", 4 * page_bytes});
  const std::uint64_t half = buffer.size / 2;
  std::vector<bool> model(buffer.size);
  for (unsigned turn = 0; turn < 200; ++turn) {
    std::mt19937 random(turn);
    const std::uint64_t bytes = random() % page_bytes;
    const std::uint64_t from = random() % page_bytes;
    const std::uint64_t to = half + random() % page_bytes;
    const bool defined = random() % 2 == 0;
    buffer.set_defined(buffer.address + from, bytes / 3, defined);
    buffer.copy_definedness(buffer, buffer.address + from, buffer.address + to, bytes);
    for (std::uint64_t i = 0; i < bytes / 3; ++i) model[from + i] = defined;
    for (std::uint64_t i = 0; i < bytes; ++i) model[to + i] = model[from + i];
    std::vector<bool> seen(buffer.size, true);
    for_each_undefined_run(gpu, buffer, buffer.address, buffer.size,
                           [&](std::uint64_t first, std::uint64_t count) {
                             for (std::uint64_t i = 0; i < count; ++i)
                               seen[first - buffer.address + i] = false;
                           });
    ASSERT_EQ(seen, model) << "turn " << turn;
  }
}

}  // namespace
}  // namespace lanewise::sim

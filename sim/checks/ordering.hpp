// What orders one thread's accesses before another's: barriers, __syncwarp, and release and
// acquire.
//
// Each block has a clock that ticks at every such event, and an access is stamped with it. Within a
// block, order is a comparison of times. Between blocks, every address that has been released to
// keeps a log of the releases, and a thread knows the part of each log that it has acquired.
#pragma once

#include "sim/lanes.hpp"

#include <deque>
#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

namespace lanewise::sim {

using tick = std::uint32_t;

inline constexpr unsigned thread_bits_in_block = 10;

struct moment {
  std::uint64_t block;
  unsigned thread;
  tick time;
};

struct release_log;

// For each log, how many of its releases are known.
using knowledge = std::map<const release_log*, std::size_t>;

// What a thread has seen to be done, at a fence or a releasing store.
struct release {
  std::uint64_t block = 0;
  unsigned warp = 0;
  bool within_block = false;
  tick barrier = 0;                     // the whole block's accesses before this
  std::array<tick, warp_size> lanes{};  // and each lane's of its warp before this
  knowledge known;
};

struct release_log {
  struct inheritance {
    std::size_t position;
    const release_log* log;
    std::size_t length;
  };
  using entries = std::vector<std::pair<std::size_t, std::shared_ptr<const release>>>;

  std::size_t length = 0;
  std::unordered_map<std::uint64_t, entries> by_warp;
  std::unordered_map<std::uint64_t, entries> by_block;  // only those that move the barrier on
  std::vector<inheritance> inherited;
  knowledge most_inherited;
};

// The logs of one launch.
class release_logs {
 public:
  [[nodiscard]] const release_log* find(std::uint64_t address) const;
  void append(std::uint64_t address, const std::shared_ptr<const release>& entry);
  // A store that is no read-modify-write ends what earlier releases to the address pass on.
  void restart(std::uint64_t address) { current_.erase(address); }

 private:
  std::deque<release_log> logs_;
  std::unordered_map<std::uint64_t, release_log*> current_;
};

class block_order {
 public:
  void start(std::uint64_t block, unsigned threads);

  [[nodiscard]] std::uint64_t block() const { return block_; }
  [[nodiscard]] tick now() const { return now_; }

  // Whether an earlier access is ordered before what `thread` of this block does now.
  [[nodiscard]] bool precedes(const moment& earlier, unsigned thread) const {
    if (earlier.block == block_ && (earlier.thread == thread || earlier.time < barrier_))
      return true;
    return precedes_by_finer_means(earlier, thread);
  }

  void barrier();
  void synchronize_lanes(unsigned warp, lane_mask lanes);
  // A later atomic or volatile store by this thread releases what it has done and seen until now.
  void fence(unsigned thread, bool within_block);
  // An atomic read acquires even with no fence after it, as the usual last-block reduction assumes.
  void acquire(unsigned thread, const release_log* log);
  // Publishes the thread's last fence, and the others' that came before a barrier.
  void release_to(release_logs& logs, std::uint64_t address, unsigned thread) const;
  // Whether `thread` has acquired the whole log, and the earlier thread's warp has released to it.
  [[nodiscard]] bool has_read_release_by(const release_log* log, const moment& earlier,
                                         unsigned thread) const;

 private:
  struct thread_state {
    knowledge known;
    std::shared_ptr<const release> fenced;
  };

  [[nodiscard]] bool precedes_by_finer_means(const moment& earlier, unsigned thread) const;
  thread_state& state_of(unsigned thread);
  void share_fences();

  std::uint64_t block_ = 0;
  unsigned thread_count_ = 0;
  tick now_ = 0;
  tick barrier_ = 0;
  knowledge known_by_all_;
  // Both are empty until they are needed.
  std::vector<std::array<tick, warp_size>> seen_of_lanes_;  // by thread
  std::vector<thread_state> threads_;
  std::map<unsigned, std::shared_ptr<const release>> fenced_before_barrier_;  // by warp
  bool fenced_since_barrier_ = false;
};

}  // namespace lanewise::sim

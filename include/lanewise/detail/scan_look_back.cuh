// How a scan's tiles learn what came before them, within one launch.
//
// Decoupled look-back adds whichever totals happen to be ready, so a float's bits vary. Here the
// tiles of a column form a fixed tree of radix 16. Level 0 holds each tile's total, level 1 that of
// each 16 tiles, and so on. What precedes a tile is, at each level, as many entries as that digit
// of its number. No tile waits for a long chain of others, and the order of additions never varies.
#pragma once

#include <lanewise/detail/lanes.cuh>
#include <lanewise/detail/mailbox.cuh>

#include <cuda/atomic>

#include <cstdint>

// NOLINTBEGIN(bugprone-implicit-widening-*): offsets within a tile have 32 bits on purpose
namespace lanewise::detail::on_gpu {

inline constexpr int scan_radix_bits = 4;
inline constexpr int scan_radix = 1 << scan_radix_bits;
inline constexpr int most_scan_levels = 6;

// Of the tree over a column of `parts` tiles.
struct tree_shape {
  int parts;
  int levels = 0;                      // at which some tile has a digit other than 0
  int starts[most_scan_levels + 1]{};  // of each level's entries, and their end

  explicit tree_shape(int tiles) : parts(tiles) {
    for (int last = parts - 1; last > 0; last >>= scan_radix_bits) ++levels;
    for (int level = 0; level < most_scan_levels; ++level)
      starts[level + 1] = starts[level] + (level < levels ? parts >> level * scan_radix_bits : 0);
  }

  [[nodiscard]] LANEWISE_HOST_DEVICE int entries() const { return starts[most_scan_levels]; }
};

// Combines `values[i * step]` in order, for i from `first` up to but not including `end`, which is
// at most 16. It is unrolled so that all the reads are under way at once.
template <class Scanner, class Partial>
__device__ Partial fold_some(const Scanner& scanner, const Partial* values, int step, int first,
                             int end) {
  const unsigned chosen = ((1U << end) - 1) & ~0U << ::max(first, 0);
  Partial sum = scanner.identity();
  LANEWISE_UNROLL
  for (int i = 0; i < scan_radix; ++i) {
    if ((chosen & 1U << i) != 0) sum = scanner(sum, values[i * step]);
  }
  return sum;
}

// The tree of one column, as one of its tiles sees it.
template <class Scanner>
class total_tree {
  using partial = typename Scanner::partial;
  using entry = mailbox<partial>;

 public:
  // Its entries lie `columns` apart, between those of the other columns.
  __device__ total_tree(const Scanner& scanner, const tree_shape& shape, entry* entries,
                        std::int64_t columns, int part)
      : scanner_(scanner), shape_(shape), entries_(entries), columns_(columns), part_(part) {}

  [[nodiscard]] __device__ int digit(int level) const {
    return part_ >> level * scan_radix_bits & (scan_radix - 1);
  }

  // Whether this tile ends an entry of the next level, if it ends those below too.
  [[nodiscard]] __device__ bool completes(int level) const {
    return digit(level) == scan_radix - 1 && part_ + 1 < shape_.parts;
  }

  __device__ void post(int level, const partial& total) const { own(level)->post(total); }

  // Posts the entries from level 2 on that this tile ends. `earlier(level)` is what precedes it.
  template <class Earlier>
  __device__ void post_upper_levels(partial total, Earlier earlier) const {
    for (int level = 0; completes(level); ++level) {
      total = scanner_(earlier(level), total);
      if (level > 0) post(level + 1, total);
    }
  }

  // One thread waits for the entries that precede this tile's own within their 16, and combines
  // them.
  template <int Batch>
  [[nodiscard]] __device__ partial before(int level) const {
    int left = digit(level);
    entry* next = own(level) - left * columns_;
    // Polling only the latest keeps hundreds of blocks from holding up the posts that they await.
    while (left > 0 && !(own(level) - columns_)->peek().is_full()) continue;
    partial total = scanner_.identity();
    while (left > 0) {
      typename entry::glimpse seen[Batch];
      LANEWISE_UNROLL
      for (int i = 0; i < Batch; ++i) {
        if (i < left) seen[i] = next[i * columns_].peek();
      }
      LANEWISE_UNROLL
      for (int i = 0; i < Batch; ++i) {
        if (left == 0 || !seen[i].is_full()) break;
        total = scanner_(total, seen[i].value());
        next += columns_;
        --left;
      }
    }
    return total;
  }

  // The same in one trip to memory, with a lane for each entry. A whole warp calls it, for two
  // trees.
  [[nodiscard]] __device__ partial before_by_lanes(int level, bool is_wanted) const {
    const auto lane = static_cast<int>(threadIdx.x % scan_radix);
    entry* wanted =
        is_wanted && lane < digit(level) ? own(level) + (lane - digit(level)) * columns_ : nullptr;
    return fold_lanes(wanted, {});
  }

  // A whole block looks back for a single column, with a thread for each entry. It adds up the
  // entries of level 1 itself, which saves waiting for the tiles that would post them. So `sums`
  // gets those 16, of which the tile's own is cut short, and then what precedes at each higher
  // level.
  static constexpr int sums_of_a_block = scan_radix + most_scan_levels - 2;

  template <int Threads>
  __device__ void look_back_together(partial* sums) const {
    constexpr int at_once = Threads / scan_radix;
    constexpr int rounds = (sums_of_a_block + at_once - 1) / at_once;
    const auto lane = static_cast<int>(threadIdx.x % scan_radix);
    const auto first = static_cast<int>(threadIdx.x / scan_radix);
    entry* wanted[rounds];
    typename entry::glimpse seen[rounds];
    LANEWISE_UNROLL
    for (int round = 0; round < rounds; ++round) {
      wanted[round] = term_of(first + round * at_once, lane);
      if (wanted[round] != nullptr) seen[round] = wanted[round]->peek();
    }
    LANEWISE_UNROLL
    for (int round = 0; round < rounds; ++round) {
      const partial sum = fold_lanes(wanted[round], seen[round]);
      if (lane == 0 && first + round * at_once < sums_of_a_block)
        sums[first + round * at_once] = sum;
    }
    __syncthreads();
  }

  [[nodiscard]] __device__ partial before_from(const partial* sums, int level) const {
    if (level == 1) return fold_some(scanner_, sums, 1, 0, digit(1));
    return sums[level == 0 ? digit(1) : scan_radix + level - 2];
  }

 private:
  // A whole warp calls it. Each 16 lanes wait for their entries, if any, and combine them in order.
  [[nodiscard]] __device__ partial fold_lanes(entry* wanted, typename entry::glimpse seen) const {
    while (wanted != nullptr && !seen.is_full()) seen = wanted->peek();
    partial sum = scanner_.identity();
    if (!__any_sync(all_lanes, wanted != nullptr)) return sum;
    const partial term = wanted != nullptr ? seen.value() : sum;
    LANEWISE_UNROLL
    for (int i = 0; i < scan_radix; ++i) {
      sum = scanner_(sum, exchange_words(term, [=](std::uint32_t word) {
                       return __shfl_sync(all_lanes, word, i, scan_radix);
                     }));
    }
    return sum;
  }

  [[nodiscard]] __device__ entry* own(int level) const {
    return entries_ + (shape_.starts[level] + (part_ >> level * scan_radix_bits)) * columns_;
  }

  // Null if that sum has no such term.
  [[nodiscard]] __device__ entry* term_of(int sum, int term) const {
    if (sum < scan_radix) {
      const int tile = (part_ & -(scan_radix * scan_radix)) + sum * scan_radix + term;
      return tile < part_ ? entries_ + tile : nullptr;
    }
    const int level = sum - scan_radix + 2;
    return level < shape_.levels && term < digit(level) ? own(level) - digit(level) + term
                                                        : nullptr;
  }

  const Scanner& scanner_;
  const tree_shape& shape_;
  entry* entries_;
  std::int64_t columns_;
  int part_;
};

// What the blocks of one scan share. All of it is zero at the launch.
template <class Partial>
struct scan_meeting {
  unsigned* counters = nullptr;  // of the blocks that have started, and that have looked back
  mailbox<Partial>* entries = nullptr;
  int entries_to_clear = 0;  // all of them, if the memory is kept for the next launch

  // Every thread calls it. Tiles go to blocks in the order in which they start, so that a block
  // only ever waits for one that is running.
  [[nodiscard]] __device__ int draw_tile() const {
    __shared__ int ticket;
    if (threadIdx.x == 0)
      ticket = static_cast<int>(counter(0).fetch_add(1, cuda::memory_order_relaxed));
    __syncthreads();
    return ticket;
  }

  // After a barrier that follows the look-back. True in one thread of the block that is the last.
  [[nodiscard]] __device__ bool finish_looking() const {
    return entries_to_clear > 0 && threadIdx.x == blockDim.x - 1 &&
           counter(1).fetch_add(1, cuda::memory_order_release) == gridDim.x - 1;
  }

  // Every thread of that block calls it.
  __device__ void restore_zeros() const {
    __threadfence();
    if (threadIdx.x < 2)
      counter(static_cast<int>(threadIdx.x)).store(0, cuda::memory_order_relaxed);
    for (auto i = static_cast<int>(threadIdx.x); i < entries_to_clear;
         i += static_cast<int>(blockDim.x))
      entries[i].clear();
  }

 private:
  [[nodiscard]] __device__ auto counter(int which) const {
    constexpr int line_apart = 32;
    return cuda::atomic_ref<unsigned, cuda::thread_scope_device>(counters[which * line_apart]);
  }
};

}  // namespace lanewise::detail::on_gpu
// NOLINTEND(bugprone-implicit-widening-*)

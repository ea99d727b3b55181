// Reduces segments in two launches. In the first, each block streams its share of the items through
// shared memory, and its threads take turns at the segments. The second finishes those that cross
// from one block to another.
#pragma once

#include "gpu/overlap.cuh"
#include "gpu/range_tree.cuh"
#include "gpu/read_back.cuh"
#include "gpu/work_line.cuh"

#include <algorithm>

namespace lanewise::detail::on_gpu {

// The first segment that a block finishes, or -1, and the block in which it starts.
struct alignas(16) head_origin {
  std::int64_t segment;
  std::int64_t block;
};

// What a block leaves for the second launch.
template <class Partial>
struct loose_ends {
  head_origin where;
  Partial head;  // its items of that segment
  Partial tail;  // its items of the segment that it leaves unfinished
};

// What a block found wrong with its offsets.
struct alignas(16) offset_check {
  std::uint64_t first_bad = none_bad;
  bool decreases = false;  // even once confined

  __device__ offset_check operator()(const offset_check& a, const offset_check& b) const {
    return {::min(a.first_bad, b.first_bad), a.decreases || b.decreases};
  }
};

template <class Reducer>
struct segment_job {
  Reducer reducer;
  readable_array<typename Reducer::item> in;
  offset_list offsets;
  std::int64_t segments;
  int gap;
  unsigned blocks;
  loose_ends<typename Reducer::partial>* ends;  // for each block
  offset_check* checks;                         // for each block, and then for them all
};

// One thread's way through every `Threads`-th segment of its block. Items count from `base`, and
// each segment's offsets are requested a turn before they are needed.
template <int Threads>
class segment_cursor {
 public:
  __device__ segment_cursor(const offset_list& offsets, std::int64_t segments, const cut& from,
                            const cut& to, std::int64_t base)
      : offsets_(offsets),
        first_segment_(from.segment),
        base_(base),
        readable_(static_cast<int>(::min(to.segment + 1, segments) - from.segment)),
        low_(static_cast<int>(from.item - base)),
        high_(static_cast<int>(to.item - base)),
        turn(static_cast<int>(threadIdx.x) - Threads) {
    request();
    advance();
  }

  __device__ void advance() {
    turn += Threads;
    first = end = high_;
    if (turn >= readable_) return;
    if (offsets_.in_range(end_bits_) && first_bits_ <= end_bits_) [[likely]] {
      set(static_cast<std::int64_t>(first_bits_), static_cast<std::int64_t>(end_bits_));
    } else {
      const std::int64_t segment = first_segment_ + turn;
      const std::int64_t begin = offsets_.confine(first_bits_);
      const std::int64_t finish = offsets_.confine(end_bits_);
      check = check(check,
                    {static_cast<std::uint64_t>(segment + (offsets_.in_range(first_bits_) ? 1 : 0)),
                     finish < begin});
      set(begin, ::max(begin, finish));
    }
    request();
  }

 private:
  __device__ void request() {
    constexpr int prefetched_turns = 4;
    if (turn + Threads >= readable_) return;
    const std::int64_t segment = first_segment_ + (turn + Threads);
    first_bits_ = offsets_.bits(segment);
    end_bits_ = offsets_.bits(segment + 1);
    if (turn + (1 + prefetched_turns) * Threads < readable_) {
      asm volatile(
          "prefetch.global.L2 [%0];" ::"l"(offsets_.address(segment + prefetched_turns * Threads)));
    }
  }

  __device__ void set(std::int64_t begin, std::int64_t finish) {
    const auto local = [this](std::int64_t item) {
      return static_cast<int>(::min(::max(item - base_, std::int64_t{low_}), std::int64_t{high_}));
    };
    first = local(begin);
    end = local(finish);
  }

  const offset_list& offsets_;
  std::int64_t first_segment_;
  std::int64_t base_;
  int readable_;
  int low_;
  int high_;
  std::uint64_t first_bits_ = 0;
  std::uint64_t end_bits_ = 0;

 public:
  int turn;  // the segment, counted from the block's first
  int first = 0;
  int end = 0;
  offset_check check;
};

// Every thread calls it.
template <class Reducer>
__device__ void find_share(const segment_job<Reducer>& job, cut& from, cut& to) {
  __shared__ cut cuts[2];
  const work_line line(job.offsets, job.segments, job.gap, job.blocks);
  const unsigned warp = threadIdx.x / warp_size;
  if (warp < 2) {
    const cut found = line.start_of(blockIdx.x + warp);
    if (threadIdx.x % warp_size == 0) cuts[warp] = found;
  }
  __syncthreads();
  from = cuts[0];
  to = {cuts[1].segment, ::min(::max(cuts[1].item, from.item), from.item + line.most_items())};
  if (threadIdx.x != blockDim.x - 1) return;
  job.ends[blockIdx.x].where = {from.segment < to.segment ? from.segment : -1,
                                ::min(line.block_of(from.segment), std::int64_t{blockIdx.x})};
}

template <class Tuning, class Reducer>
__global__ void __launch_bounds__(Tuning::threads, Tuning::blocks_per_multiprocessor)
    reduce_shares_kernel(const __grid_constant__ segment_job<Reducer> job) {
  using tree_type = range_tree<Reducer, Tuning::threads, Tuning::packets_per_thread>;
  __shared__ tree_type tree;
  let_next_kernel_start();
  const Reducer& reducer = job.reducer;
  cut from;
  cut to;
  find_share(job, from, to);
  const std::int64_t base = from.item - skew_of(job.in.items + from.item);
  const auto items = static_cast<int>(to.item - base);
  const auto last_turn = static_cast<int>(to.segment - from.segment);

  segment_cursor<Tuning::threads> cursor(job.offsets, job.segments, from, to, base);
  long_chain<Reducer> total(reducer);
  for (int start = 0; start == 0 || start < items; start += tree_type::capacity) {
    const int count = ::min(items - start, tree_type::capacity);
    if (start > 0) __syncthreads();
    tree.build(reducer, job.in, job.in.items + base + start, count);
    for (; cursor.turn <= last_turn && cursor.first - start <= count; cursor.advance()) {
      total.add(reducer, tree.reduce(reducer, ::max(cursor.first - start, 0),
                                     ::max(::min(cursor.end - start, count), 0)));
      if (cursor.end - start > count) break;
      if (cursor.turn == last_turn) {
        job.ends[blockIdx.x].tail = total.value();
      } else if (cursor.turn == 0) {
        job.ends[blockIdx.x].head = total.value();
      } else {
        reducer.store(from.segment + cursor.turn, total.value());
      }
      total = long_chain<Reducer>(reducer);
    }
  }
  offset_check check;
  if (__syncthreads_or(cursor.check.first_bad != none_bad) != 0)
    check = combine_block<Tuning::threads>(check, cursor.check);
  if (threadIdx.x == 0) job.checks[blockIdx.x] = check;
}

// The shares mean nothing if offsets decrease. So that other segments still come out right, each is
// done again by one warp.
template <class Reducer>
__device__ void reduce_one_by_one(const segment_job<Reducer>& job) {
  for (std::int64_t segment = grid_rank() / warp_size; segment < job.segments;
       segment += grid_threads() / warp_size) {
    long_chain<Reducer> total(job.reducer);
    const std::int64_t end = job.offsets[segment + 1];
    for (std::int64_t i = job.offsets[segment] + threadIdx.x % warp_size; i < end; i += warp_size) {
      total.add(job.reducer, job.reducer.lift(job.in.items[i], i));
    }
    const auto result = combine_lanes(total.value(), warp_size, job.reducer);
    if (threadIdx.x % warp_size == 0) job.reducer.store(segment, result);
  }
}

inline constexpr int joining_threads = 512;

// A warp for each block of the first launch.
template <class Reducer>
__global__ void __launch_bounds__(joining_threads)
    join_shares_kernel(const __grid_constant__ segment_job<Reducer> job, bool raises) {
  wait_for_previous_kernel();
  const auto block = static_cast<unsigned>(grid_rank() / warp_size);
  const auto own = job.ends[::min(block, job.blocks - 1)].where;
  offset_check check;
#pragma unroll 4
  for (unsigned i = threadIdx.x; i < job.blocks; i += joining_threads)
    check = check(check, job.checks[i]);
  const bool decreases = __syncthreads_or(check.decreases) != 0;
  if (raises && blockIdx.x == 0) {
    check = combine_block<joining_threads>(check, check);
    if (threadIdx.x == 0) job.checks[job.blocks] = check;
  }
  if (decreases && !raises) reduce_one_by_one(job);
  if (decreases || block >= job.blocks || own.segment < 0) return;

  long_chain<Reducer> total(job.reducer);
  if (threadIdx.x % warp_size == 0) total.add(job.reducer, job.ends[block].head);
#pragma unroll 8
  for (auto i = own.block + threadIdx.x % warp_size; i < block; i += warp_size)
    total.add(job.reducer, job.ends[i].tail);
  const auto result = combine_lanes(total.value(), warp_size, job.reducer);
  if (threadIdx.x % warp_size == 0) job.reducer.store(own.segment, result);
}

template <class Tuning, class Reducer, class Item = typename Reducer::item>
std::optional<bad_index> reduce_segments(gpu_call& call, const Reducer& reducer,
                                         const segment_problem& problem) {
  using ends = loose_ends<typename Reducer::partial>;
  constexpr std::int64_t tile_items =
      range_tree<Reducer, Tuning::threads, Tuning::packets_per_thread>::capacity;
  constexpr std::int64_t longest_share = INT32_MAX / 2;
  const readable_array<Item> in{static_cast<const Item*>(problem.reduce.in),
                                problem.reduce.split.length};
  const int gap = Tuning::segment_cost_bytes / sizeof(Item);
  const std::int64_t work = in.count + problem.segments * gap;
  const std::int64_t blocks = std::max(
      divide_up(work, longest_share),
      std::min(divide_up(work, tile_items),
               call.multiprocessors() * Tuning::blocks_per_multiprocessor * Tuning::waves));

  const auto records = static_cast<std::size_t>(blocks) + 1;
  auto* checks =
      static_cast<offset_check*>(call.scratch(records * (sizeof(offset_check) + sizeof(ends))));
  const segment_job<Reducer> job{reducer,
                                 in,
                                 offset_list(problem),
                                 problem.segments,
                                 gap,
                                 static_cast<unsigned>(blocks),
                                 reinterpret_cast<ends*>(checks + records),
                                 checks};
  launch(call, reduce_shares_kernel<Tuning, Reducer>, {blocks, Tuning::threads}, job);
  launch_overlapping(call, join_shares_kernel<Reducer>,
                     {divide_up(blocks * warp_size, joining_threads), joining_threads}, job,
                     problem.raises);
  if (!problem.raises) return std::nullopt;
  return read_back(call, &checks[blocks].first_bad, problem.offsets, problem.offset_type.bytes);
}

}  // namespace lanewise::detail::on_gpu

// Exact sums along any axis, in one launch. Threads add into digits of their own, a team adds its
// threads' digits, the blocks that share a result add theirs, and one thread rounds. All these are
// additions of integers, so their order cannot matter.
#pragma once

#include "block/load.cuh"
#include "exact/digits.cuh"

#include <lanewise/detail/lanes.cuh>
#include <lanewise/detail/tile_grid.cuh>

#include <cuda/atomic>

#include <bit>

namespace lanewise::detail::on_gpu {

// A thread's rank holds, from the lowest bit: which of some adjacent results it works on, its lane
// in that result's team, and the rest of the result's number in the block.
struct exact_teams {
  int column_bits;
  int lane_bits;
  int result_bits;  // all of them

  [[nodiscard]] __device__ int result_of(int thread) const {
    return (thread >> (column_bits + lane_bits) << column_bits) |
           (thread & ((1 << column_bits) - 1));
  }
  [[nodiscard]] __device__ int lane_of(int thread) const {
    return thread >> column_bits & ((1 << lane_bits) - 1);
  }
  // Counts through the threads whose lanes are below 2^kept_bits.
  [[nodiscard]] __device__ int thread_of(int number, int kept_bits = 0) const {
    const int low = column_bits + kept_bits;
    return (number >> low << (column_bits + lane_bits)) | (number & ((1 << low) - 1));
  }
};

template <class Item>
struct exact_job {
  const Item* items;
  axis_split split;
  exact_teams teams;
  divisor parts;  // the blocks that share each result
  bool passes_carries;
  // If there are several parts, each group of results has a ticket counter and then its totals.
  std::uint64_t* meetings;
  int spacing;  // of those, in words
  void* out;
  float_format out_format;
  std::int64_t* unrounded;  // if not null, the only result's digits and counts go here instead
};

// Adds packets `first`, `first + stride` and so on, which lie `pitch` items apart.
template <int InFlight, int Items, class Adder, class Item>
__device__ void add_packets(Adder& adder, const Item* items, std::int64_t packets,
                            std::int64_t pitch, int first, int stride) {
  constexpr int most_rounds = digits_for<Item>::most_additions / (InFlight * Items) - 1;
  // Packets past the end are zeros, which add nothing.
  constexpr int together = Items > 1 ? 8 / Items : 4;
  static_assert(InFlight % together == 0);
  const std::int64_t step = stride * pitch;
  const Item* next = items + first * pitch;
  int rounds = 0;
  for (std::int64_t left = packets - first; left > 0;
       left -= InFlight * stride, next += InFlight * step) {
    const auto ahead = static_cast<int>(::min(left, std::int64_t{InFlight} * stride));
    packet<Item, Items> loaded[InFlight] = {};
    LANEWISE_UNROLL
    for (int i = 0; i < InFlight; ++i) {
      if (i * stride < ahead)
        loaded[i].template load<(Items > 1 ? cache_hint::streaming : cache_hint::normal)>(next +
                                                                                          i * step);
    }
    LANEWISE_UNROLL
    for (int i = 0; i < InFlight; i += together) {
      if (i * stride >= ahead) break;
      adder.template add_several<together>(loaded + i);
    }
    if (++rounds == most_rounds) adder.settle(true), rounds = 0;
  }
}

template <class Tuning, int Items, class Item>
__device__ void add_own_items(const exact_job<Item>& job, std::int64_t result, int part,
                              std::int64_t* table) {
  const auto thread = static_cast<int>(threadIdx.x);
  const auto [outer, length, inner] = job.split;
  const int lane = (part << job.teams.lane_bits) + job.teams.lane_of(thread);
  const int lanes = job.parts.value() << job.teams.lane_bits;
  exact_adder<Item, Tuning::threads> adder(table + thread);
  if (result >= outer * inner) return;
  if constexpr (Items > 1) {
    const Item* row = job.items + result * length;
    const auto range = packed_range<Items>::of(row, length);
    add_packets<Tuning::packets_in_flight, Items>(adder, row + range.head, range.packets, Items,
                                                  lane, lanes);
    for (int edge = lane; edge < range.edges; edge += lanes)
      adder.add(load_item(row + range.edge_item(edge)));
  } else {
    const Item* column = job.items + result + result / inner * inner * (length - 1);
    add_packets<Tuning::items_in_flight, 1>(adder, column, length, inner, lane, lanes);
  }
  adder.settle(job.passes_carries);
}

// Every thread calls it. Each team's totals end in its first thread's column.
template <int Threads, int Rows>
__device__ void add_up_teams(const exact_teams& teams, std::int64_t* table) {
  constexpr int radix_bits = 4;
  __syncthreads();
  for (int left = teams.lane_bits; left > 0; left -= radix_bits) {
    const int kept = ::max(left - radix_bits, 0);
    const int addends = 1 << (left - kept);
    const int shift = teams.column_bits + kept;
    const int row_bits = teams.result_bits + kept;
    for (auto sum = static_cast<int>(threadIdx.x); sum < Rows << row_bits; sum += Threads) {
      std::int64_t* first =
          table + (sum >> row_bits) * Threads + teams.thread_of(sum & ((1 << row_bits) - 1), kept);
      std::int64_t total = 0;
      // Neighbours start at different addends, and so in different banks.
      LANEWISE_UNROLL
      for (int i = 0; i < 1 << radix_bits; ++i) {
        if (i < addends) total += first[((i + (sum >> shift)) & (addends - 1)) << shift];
      }
      *first = total;
    }
    __syncthreads();
  }
}

using shared_word = cuda::atomic_ref<std::uint64_t, cuda::thread_scope_device>;

// Blocks add each half of a total into a word whose low bits count them. So whoever reads the word
// knows when it is complete, with no fence.
class counted_total {
 public:
  static constexpr int count_bits = 16;

  __device__ explicit counted_total(std::uint64_t* words) : words_(words) {}

  __device__ void add(std::int64_t total) const {
    word(0).fetch_add(((total & UINT32_MAX) << count_bits) + 1, cuda::memory_order_relaxed);
    word(1).fetch_add((total >> 32 << count_bits) + 1, cuda::memory_order_relaxed);
  }

  [[nodiscard]] __device__ bool read(int blocks, __int128& total) const {
    const auto low = static_cast<std::int64_t>(word(0).load(cuda::memory_order_relaxed));
    const auto high = static_cast<std::int64_t>(word(1).load(cuda::memory_order_relaxed));
    total = (static_cast<__int128>(high >> count_bits) << 32) + (low >> count_bits);
    return static_cast<std::uint16_t>(low) == blocks && static_cast<std::uint16_t>(high) == blocks;
  }

  __device__ void clear() const {
    word(0).store(0, cuda::memory_order_relaxed);
    word(1).store(0, cuda::memory_order_relaxed);
  }

 private:
  [[nodiscard]] __device__ shared_word word(int half) const { return shared_word(words_[half]); }

  std::uint64_t* words_;
};

// Every thread calls it. The block that drew the last ticket knows that the others are running, and
// waits for their totals. It returns true, and leaves the meeting place zero.
template <int Threads, class Item>
__device__ bool add_up_parts(const exact_job<Item>& job, std::uint64_t* meeting,
                             bool has_last_ticket, std::int64_t* table) {
  constexpr digit_layout layout = digits_for<Item>::layout();
  const int results = 1 << job.teams.result_bits;
  const int totals = (layout.count + special_kinds) * results;
  const auto thread = static_cast<int>(threadIdx.x);
  const auto own = [&](int i) -> std::int64_t& {
    return table[(i >> job.teams.result_bits) * Threads + job.teams.thread_of(i & (results - 1))];
  };
  const auto shared = [&](int i) { return counted_total(meeting + job.spacing * (i + 1)); };
  for (int i = thread; i < totals; i += Threads) shared(i).add(own(i));
  if (__syncthreads_or(has_last_ticket) == 0) return false;

  // A total can exceed 64 bits, so each digit passes its carry on once.
  for (int i = thread; i < totals; i += Threads) {
    const int row = i >> job.teams.result_bits;
    const bool takes_carry = row > 0 && row < layout.count;
    __int128 total = 0;
    __int128 below = 0;
    for (bool complete = false; !complete;) {
      complete = shared(i).read(job.parts.value(), total);
      complete &= shared(takes_carry ? i - results : i).read(job.parts.value(), below);
    }
    own(i) = static_cast<std::int64_t>((row < layout.count - 1 ? total & layout.mask() : total) +
                                       (takes_carry ? below >> layout.bits : 0));
  }
  __syncthreads();
  for (int i = thread; i <= totals; i += Threads) shared(i - 1).clear();
  return true;
}

template <class Item>
LANEWISE_HOST_DEVICE std::int64_t meeting_places(const exact_teams& teams) {
  return ((digits_for<Item>::layout().count + special_kinds) << teams.result_bits) + 1;
}

template <class Tuning, int Items, class Item>
__global__ void __launch_bounds__(Tuning::threads, Tuning::blocks_per_multiprocessor)
    exact_sum_kernel(const __grid_constant__ exact_job<Item> job) {
  constexpr int threads = Tuning::threads;
  constexpr int rows = exact_adder<Item, threads>::rows;
  __shared__ std::int64_t table[rows * threads];
  const auto thread = static_cast<int>(threadIdx.x);
  const int group = static_cast<int>(blockIdx.x) / job.parts;
  const std::int64_t first_result = std::int64_t{group} << job.teams.result_bits;
  const bool alone = job.parts.value() == 1;
  std::uint64_t* meeting =
      job.meetings + (alone ? 0 : group * meeting_places<Item>(job.teams) * job.spacing);
  std::uint64_t ticket = 0;  // not needed until the end, so the wait for it costs nothing
  if (!alone && thread == 0)
    ticket = shared_word(*meeting).fetch_add(1, cuda::memory_order_relaxed);
  if (!alone && thread < rows) prefetch_to_l2(meeting + job.spacing * (thread + 1));

  add_own_items<Tuning, Items>(job, first_result + job.teams.result_of(thread),
                               static_cast<int>(blockIdx.x) % job.parts, table);
  job.teams.result_bits == 0 ? add_up_block<threads, rows>(table)
                             : add_up_teams<threads, rows>(job.teams, table);
  if (!alone && !add_up_parts<threads>(job, meeting, ticket + 1 == job.parts.value(), table))
    return;

  if (job.unrounded != nullptr) {
    if (thread < rows) job.unrounded[thread] = table[thread * threads];
  } else if (thread < 1 << job.teams.result_bits &&
             first_result + thread < job.split.outer * job.split.inner) {
    const digit_column<threads> total{table + job.teams.thread_of(thread)};
    job.out_format.store(job.out, first_result + thread,
                         round_column<Item>(total, job.split.length, job.out_format));
  }
}

// Teams are as small as keeps their loads adjacent and the GPU full, since each thread's digits
// cost as much as a few dozen items.
template <class Tuning>
exact_teams teams_for(const axis_split& split, std::int64_t steps, int adjacent_lanes,
                      std::int64_t resident_threads) {
  const auto bits_for = [](std::int64_t count) {
    return static_cast<int>(
        std::bit_width(static_cast<std::uint64_t>(std::max<std::int64_t>(count, 1) - 1)));
  };
  const std::int64_t results = split.outer * split.inner;
  const int thread_bits = bits_for(Tuning::threads);
  const int column_bits = bits_for(std::min<std::int64_t>(split.inner, warp_size));
  const std::int64_t wanted = std::max<std::int64_t>(
      divide_up(Tuning::waves * resident_threads, results), adjacent_lanes >> column_bits);
  const int lane_bits = std::min(std::max(bits_for(std::min(wanted, steps / Tuning::least_steps)),
                                          thread_bits - bits_for(results)),
                                 thread_bits - column_bits);
  return {column_bits, lane_bits, thread_bits - lane_bits};
}

template <class Tuning, class Item>
void sum_exactly(gpu_call& call, const reduction_problem& problem, std::int64_t* unrounded) {
  constexpr int packet_items = items_per_packet<Item>;
  const axis_split split = problem.split;
  const bool in_packets =
      split.inner == 1 && split.length >= Tuning::least_row_packets * packet_items;
  const std::int64_t steps = split.length / (in_packets ? packet_items : 1);
  const std::int64_t resident_blocks = call.multiprocessors() * Tuning::blocks_per_multiprocessor;
  const exact_teams teams = teams_for<Tuning>(
      split, split.length / packet_items, in_packets ? cache_line_bytes / widest_access : warp_size,
      resident_blocks * Tuning::threads);
  const std::int64_t groups =
      divide_up(split.outer * split.inner, std::int64_t{1} << teams.result_bits);
  const std::int64_t lanes = std::int64_t{1} << teams.lane_bits;
  const std::int64_t lane_steps = split.length / (lanes * packet_items);
  // One wave if that nearly fills the GPU, and otherwise enough that the last hardly matters.
  const std::int64_t wanted_parts =
      8 * groups <= resident_blocks
          ? std::min(resident_blocks / groups, lane_steps / Tuning::least_part_steps)
          : std::min(divide_up(Tuning::waves * resident_blocks, groups),
                     lane_steps / Tuning::least_wave_steps);
  const std::int64_t parts = std::max<std::int64_t>(wanted_parts, 1);
  const std::int64_t team_items =
      (divide_up(steps, parts * lanes) * lanes + 2) * (in_packets ? packet_items : 1);

  // L2 adds one word at a time in each of its slices, so a few busy totals are set far apart.
  const int spacing = groups == 1 ? std::max(2, Tuning::widest_spacing >> teams.result_bits) : 2;
  const auto meeting_bytes =
      static_cast<std::size_t>(groups * meeting_places<Item>(teams) * spacing) *
      sizeof(std::uint64_t);
  const exact_job<Item> job{.items = static_cast<const Item*>(problem.in),
                            .split = split,
                            .teams = teams,
                            .parts = divisor(parts),
                            .passes_carries = team_items > digits_for<Item>::most_additions,
                            .meetings = parts > 1 ? static_cast<std::uint64_t*>(
                                                        call.mailboxes_for(meeting_bytes).mailboxes)
                                                  : nullptr,
                            .spacing = spacing,
                            .out = problem.out,
                            .out_format = float_format::of(problem.out_type),
                            .unrounded = unrounded};
  launch(
      call,
      in_packets ? exact_sum_kernel<Tuning, packet_items, Item> : exact_sum_kernel<Tuning, 1, Item>,
      {groups * parts, Tuning::threads}, job);
}

}  // namespace lanewise::detail::on_gpu

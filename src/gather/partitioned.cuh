// Gathers scattered items from a table that is larger than the cache.
//
// Read directly, each item costs a whole burst from DRAM. Instead the table is cut into slices that
// fit L2, and three passes stream all else:
//   sort    each tile of indices is ordered by slice, and each index's new place is noted
//   fetch   slice by slice, every tile's rows in that slice are replaced by their items
//   unsort  each tile's items go back into the order of its indices
//
// All are launched without waiting for the survey. If it finds that the cache would serve, the
// first and last return at once, and the second gathers directly.
#pragma once

#include "block/load.cuh"
#include "block/scan.cuh"
#include "gather/locality_survey.cuh"
#include "gpu/covering_packets.cuh"

#include <lanewise/detail/map.cuh>
#include <lanewise/detail/residency.hpp>
#include <lanewise/detail/tile_grid.cuh>

#include <bit>

namespace lanewise::detail::on_gpu {

template <class Tuning, class Word>
struct partition {
  // Holds a row, and later its item. Items that are wide enough use the output for this.
  using slot = std::conditional_t<sizeof(Word) < 4, std::uint32_t, Word>;
  static constexpr int threads = Tuning::threads;
  static constexpr int tile_items = Tuning::tile_bytes / sizeof(slot);
  static constexpr int items_per_thread = tile_items / threads;
  using place_packet = packet<std::uint16_t, 8>;
  static constexpr int place_packets = items_per_thread / 8;

  locality_survey survey;
  std::int64_t count;
  std::int64_t lead;  // so many indices ahead, a direct gather asks L2 for them
  int tiles;
  int slices;
  unsigned slices_per_row;  // in units of 2^-32
  slot* slots;
  place_packet* places;   // [tiles, place_packets, threads]
  std::uint16_t* starts;  // [slices + 1, tiles]: where each slice's rows start in each tile

  [[nodiscard]] __device__ int items_in(int tile) const {
    return static_cast<int>(
        ::min(count - std::int64_t{tile} * tile_items, std::int64_t{tile_items}));
  }
  [[nodiscard]] __device__ place_packet& own_places(int tile, int packet) const {
    return places[(std::int64_t{tile} * place_packets + packet) * threads + threadIdx.x];
  }
  [[nodiscard]] __device__ std::uint16_t& start(int slice, int tile) const {
    return starts[std::int64_t{slice} * tiles + tile];
  }
};

inline constexpr unsigned no_row = ~0U;

// Of every `Threads`-th index from `first`, as far as `first + items`.
template <int Threads, int Count, class Word, class Index>
__device__ void find_rows(const gather_arrays<Word, Index>& arrays, std::int64_t first, int items,
                          unsigned (&rows)[Count]) {
  Index indices[Count];
  Index highest = 0;
  LANEWISE_UNROLL
  for (int i = 0; i < Count; ++i)
    indices[i] = i * Threads < items ? __ldcs(arrays.indices + first + i * Threads) : 0;
  LANEWISE_UNROLL
  for (int i = 0; i < Count; ++i)
    rows[i] = static_cast<unsigned>(indices[i]), highest = ::max(highest, indices[i]);
  if (arrays.find.rule.is_plain(highest) && (Count - 1) * Threads < items) [[likely]]
    return;
  LANEWISE_UNROLL
  for (int i = 0; i < Count; ++i) {
    rows[i] = i * Threads < items
                  ? static_cast<unsigned>(arrays.find(first + i * Threads, indices[i]))
                  : no_row;
  }
}

// Indices that name no row go after the last slice, as zeros that nobody fetches.
template <class Tuning, class Word, class Index>
__device__ void sort_tile(const partition<Tuning, Word>& plan,
                          const gather_arrays<Word, Index>& arrays, int tile) {
  using layout = partition<Tuning, Word>;
  constexpr int threads = layout::threads;
  __shared__ int cursors[Tuning::most_slices + 1];
  auto* sorted = reinterpret_cast<unsigned*>(dynamic_shared_memory());
  const auto thread = static_cast<int>(threadIdx.x);
  const std::int64_t first = std::int64_t{tile} * layout::tile_items + thread;
  const int items = plan.items_in(tile) - thread;

  for (int slice = thread; slice <= plan.slices; slice += threads) cursors[slice] = 0;
  unsigned rows[layout::items_per_thread];
  find_rows<threads>(arrays, first, items, rows);
  __syncthreads();
  const auto cursor_of = [&](unsigned row) {
    return &cursors[row == no_row ? plan.slices : __umulhi(row, plan.slices_per_row)];
  };
  LANEWISE_UNROLL
  for (const unsigned row : rows) atomicAdd(cursor_of(row), 1);
  __syncthreads();

  const int own_count = thread < plan.slices ? cursors[thread] : 0;
  const int start = block_sums<threads>(own_count).before;
  if (thread < plan.slices) plan.start(thread, tile) = cursors[thread] = start;
  if (thread == plan.slices - 1)
    plan.start(plan.slices, tile) = cursors[plan.slices] = start + own_count;
  __syncthreads();

  LANEWISE_UNROLL
  for (int packet = 0; packet < layout::place_packets; ++packet) {
    typename layout::place_packet places;
    LANEWISE_UNROLL
    for (int i = 0; i < 8; ++i) {
      const unsigned row = rows[8 * packet + i];
      // What lies past the end of the last tile stays there.
      const int own = (8 * packet + i) * threads;
      const int place = own < items ? atomicAdd(cursor_of(row), 1) : own + thread;
      sorted[place] = row == no_row ? 0 : row;
      places.set(i, static_cast<std::uint16_t>(place));
    }
    plan.own_places(tile, packet) = places;
  }
  __syncthreads();
  LANEWISE_UNROLL
  for (int i = 0; i < layout::items_per_thread; ++i) {
    if (i * threads < items) plan.slots[first + i * threads] = sorted[i * threads + thread];
  }
}

// A few blocks take all the tiles, so that they cost little where they have nothing to do. Tickets
// keep the tiles in flight close together.
template <class Action>
__device__ void for_each_tile(int tiles, int* ticket_counter, Action action) {
  __shared__ int next[2];
  for (int tile = static_cast<int>(blockIdx.x), turn = 0; tile < tiles; turn ^= 1) {
    const int ticket = threadIdx.x == 0 ? atomicAdd(ticket_counter, 1) : 0;
    action(tile);
    if (threadIdx.x == 0) next[turn] = ticket + static_cast<int>(gridDim.x);
    __syncthreads();
    tile = next[turn];
  }
}

template <class Tuning, class Word, class Index>
__global__ void __launch_bounds__(Tuning::threads, Tuning::blocks_per_multiprocessor)
    sort_tiles_kernel(partition<Tuning, Word> plan, gather_arrays<Word, Index> arrays) {
  let_next_kernel_start();
  wait_for_previous_kernel();
  if (!plan.survey.found_scattered()) return;
  for_each_tile(plan.tiles, plan.survey.tickets, [&](int tile) { sort_tile(plan, arrays, tile); });
}

// A team of `lanes` takes one tile's rows in one slice. Blocks start in the order of the slices, so
// only one or two slices are in use at a time.
struct fetch_grid {
  divisor blocks_per_slice;
  int lanes_log2;
};

// A miss brings the item's whole line into L2, where other tiles will soon want the rest.
template <class Word>
__device__ auto load_with_line(const Word* item) {
  std::conditional_t<sizeof(Word) == 8, std::uint64_t, std::uint32_t> value = 0;
  if constexpr (sizeof(Word) == 1) {  // NOLINT(bugprone-branch-clone): it cannot read PTX
    asm("ld.global.cg.L2::128B.u8 %0, [%1];" : "=r"(value) : "l"(item));
  } else if constexpr (sizeof(Word) == 2) {
    asm("ld.global.cg.L2::128B.u16 %0, [%1];" : "=r"(value) : "l"(item));
  } else if constexpr (sizeof(Word) == 4) {
    asm("ld.global.cg.L2::128B.u32 %0, [%1];" : "=r"(value) : "l"(item));
  } else {
    asm("ld.global.cg.L2::128B.u64 %0, [%1];" : "=l"(value) : "l"(item));
  }
  return value;
}

template <class Tuning, class Word>
__device__ void fetch_rows(const partition<Tuning, Word>& plan, const Word* table,
                           const fetch_grid& grid) {
  using slot = typename partition<Tuning, Word>::slot;
  constexpr int in_flight = Tuning::fetches_in_flight;
  const auto block = static_cast<int>(blockIdx.x);
  const auto thread = static_cast<int>(threadIdx.x);
  const int lanes = 1 << grid.lanes_log2;
  const int slice = block / grid.blocks_per_slice;
  const int first_tile =
      ((block % grid.blocks_per_slice * static_cast<int>(blockDim.x) + thread) >> grid.lanes_log2) *
      Tuning::tiles_per_team;
  if (slice >= plan.slices) return;
  for (int tile = first_tile; tile < ::min(first_tile + Tuning::tiles_per_team, plan.tiles);
       ++tile) {
    slot* slots = plan.slots + std::int64_t{tile} * partition<Tuning, Word>::tile_items;
    const int start = plan.start(slice, tile);
    const int end = plan.start(slice + 1, tile);
    // Lanes keep to whole cache lines.
    const auto lead = static_cast<int>(reinterpret_cast<std::uintptr_t>(slots + start) %
                                       cache_line_bytes / sizeof(slot));
    for (int first = start + ((thread & (lanes - 1)) - lead); first < end;
         first += in_flight * lanes) {
      slot values[in_flight];
      const auto each = [&](auto action) {
        LANEWISE_UNROLL
        for (int i = 0; i < in_flight; ++i) {
          const int place = first + i * lanes;
          if (place >= start && place < end) action(values[i], slots + place);
        }
      };
      each([](slot& value, const slot* place) { value = __ldcg(place); });
      each([&](slot& value, const slot*) {
        value = load_with_line(table + static_cast<unsigned>(value));
      });
      each([](const slot& value, slot* place) { __stcs(place, value); });
    }
  }
}

template <class Tuning, class Word, class Index>
using direct_layout = map_layout<typename Tuning::direct, 1, true, Index>;

// An item waits for its index first, so an ordered gather has too few bytes in flight for the
// fastest memory. Any other needs L2 for its table. Every thread calls it, with adjacent indices.
template <int Count, class Index>
__device__ void prefetch_if_ordered(Index own, const Index* later) {
  constexpr int line_indices = cache_line_bytes / sizeof(Index);
  constexpr Index nearby = 32;
  static_assert(Count / line_indices % warp_size == 0);
  if (threadIdx.x >= Count / line_indices) return;
  const Index gap = own - __shfl_xor_sync(all_lanes, own, 1);
  if (__popc(__ballot_sync(all_lanes, gap + nearby < 2 * nearby)) > warp_size / 2)
    prefetch_to_l2(later + threadIdx.x * line_indices);
}

template <class Tuning, class Word, class Index>
__global__ void __launch_bounds__(Tuning::direct::threads,
                                  at_most_resident(Tuning::fetch_blocks_per_multiprocessor,
                                                   Tuning::direct::threads))
    fetch_kernel(partition<Tuning, Word> plan, gather_arrays<Word, Index> arrays, fetch_grid grid) {
  using layout = direct_layout<Tuning, Word, Index>;
  let_next_kernel_start();
  wait_for_previous_kernel();
  if (plan.survey.found_scattered()) return fetch_rows(plan, arrays.table, grid);
  const packed_range<1> range{0, plan.count, 0};
  const map_input<layout, Index> indices(arrays.indices, range);
  const std::int64_t ahead = std::int64_t{blockIdx.x} * layout::packets_per_block + plan.lead;
  if (ahead + layout::packets_per_block <= plan.count)
    prefetch_if_ordered<layout::packets_per_block>(indices.packets[0][0], arrays.indices + ahead);
  table_reader<Word> reader{arrays.table, arrays.find};
  map_packets<layout>(reader, range, arrays.out, indices);
}

template <class Tuning, class Word>
__global__ void __launch_bounds__(Tuning::threads)
    unsort_tiles_kernel(partition<Tuning, Word> plan, Word* out) {
  using layout = partition<Tuning, Word>;
  constexpr int threads = layout::threads;
  auto* sorted = reinterpret_cast<typename layout::slot*>(dynamic_shared_memory());
  wait_for_previous_kernel();
  if (!plan.survey.found_scattered()) return;
  const auto thread = static_cast<int>(threadIdx.x);
  for_each_tile(plan.tiles, plan.survey.tickets + 1, [&](int tile) {
    const std::int64_t first = std::int64_t{tile} * layout::tile_items + thread;
    const int items = plan.items_in(tile) - thread;
    typename layout::slot values[layout::items_per_thread];
    typename layout::place_packet places[layout::place_packets];
    LANEWISE_UNROLL
    for (int i = 0; i < layout::items_per_thread; ++i)
      values[i] = i * threads < items ? __ldcs(plan.slots + first + i * threads) : 0;
    LANEWISE_UNROLL
    for (int packet = 0; packet < layout::place_packets; ++packet)
      places[packet] = plan.own_places(tile, packet);
    LANEWISE_UNROLL
    for (int i = 0; i < layout::items_per_thread; ++i) sorted[i * threads + thread] = values[i];
    __syncthreads();
    LANEWISE_UNROLL
    for (int i = 0; i < layout::items_per_thread; ++i) {
      if (i * threads < items)
        out[first + i * threads] = static_cast<Word>(sorted[places[i / 8][i % 8]]);
    }
  });
}

// Nothing if there is no scratch to be had.
template <class Tuning, class Word>
std::optional<partition<Tuning, Word>> plan_partition(gpu_call& call, std::int64_t length,
                                                      std::int64_t count, Word* out) {
  using layout = partition<Tuning, Word>;
  const std::int64_t tiles = divide_up(count, layout::tile_items);
  const auto slices_of = [&](std::int64_t slices_in_l2) {
    const std::int64_t wanted = divide_up(length * sizeof(Word), call.l2_bytes() / slices_in_l2);
    return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(wanted)));
  };
  const std::int64_t slices = std::min<std::int64_t>(
      std::clamp<std::int64_t>(Tuning::wanted_slices, slices_of(Tuning::least_slices_in_l2),
                               slices_of(Tuning::most_slices_in_l2)),
      Tuning::most_slices);

  const std::int64_t places_at = 2 * cache_line_bytes;
  const std::int64_t slots_at =
      places_at + tiles * layout::tile_items * std::int64_t{sizeof(std::uint16_t)};
  const std::int64_t starts_at =
      slots_at + (sizeof(Word) < 4 ? count * std::int64_t{sizeof(std::uint32_t)} : 0);
  const std::int64_t bytes = starts_at + (slices + 1) * tiles * std::int64_t{sizeof(std::uint16_t)};
  auto* scratch =
      static_cast<std::byte*>(call.scratch_if_available(static_cast<std::size_t>(bytes)));
  if (scratch == nullptr) return std::nullopt;
  return layout{.survey = {scratch, call.l2_bytes() * Tuning::cached_percent_of_l2 / 100},
                .count = count,
                .lead = call.bytes_streamed_in(Tuning::prefetch_ns) /
                        std::int64_t{2 * sizeof(Word) + sizeof(std::uint32_t)},
                .tiles = static_cast<int>(tiles),
                .slices = static_cast<int>(slices),
                .slices_per_row = static_cast<unsigned>((slices << 32) / length),
                .slots = static_cast<typename layout::slot*>(
                    sizeof(Word) < 4 ? static_cast<void*>(scratch + slots_at) : out),
                .places = reinterpret_cast<typename layout::place_packet*>(scratch + places_at),
                .starts = reinterpret_cast<std::uint16_t*>(scratch + starts_at)};
}

// Returns false, having queued nothing, where partitioning could not pay or has no scratch.
template <class Tuning, class Word, class Index>
bool gather_partitioned(gpu_call& call, const gather_arrays<Word, Index>& arrays,
                        std::int64_t length, std::int64_t count) {
  const std::int64_t table_bytes = length * std::int64_t{sizeof(Word)};
  if (table_bytes < call.l2_bytes() * Tuning::least_table_percent_of_l2 / 100 ||
      length > INT32_MAX || table_bytes > call.l2_bytes() * Tuning::most_table_in_l2s ||
      count < table_bytes / Tuning::most_table_bytes_per_index) {
    return false;
  }
  const auto plan = plan_partition<Tuning>(call, length, count, arrays.out);
  if (!plan) return false;

  using direct = direct_layout<Tuning, Word, Index>;
  const int rows_per_run = std::max(1, plan->tile_items / plan->slices);
  const int lanes =
      std::clamp(rows_per_run / Tuning::rows_per_lane, Tuning::least_lanes, direct::threads);
  const std::int64_t blocks_per_slice =
      divide_up(plan->tiles, direct::threads / lanes * Tuning::tiles_per_team);
  const std::int64_t fetch_blocks = blocks_per_slice * plan->slices;
  const fetch_grid grid{divisor(blocks_per_slice), std::countr_zero(static_cast<unsigned>(lanes))};
  const launch_shape tile_shape{
      std::min<std::int64_t>(plan->tiles,
                             call.multiprocessors() * Tuning::blocks_per_multiprocessor),
      Tuning::threads, Tuning::tile_bytes};

  launch(call, survey_kernel<Index>, {locality_survey::windows, locality_survey::threads},
         plan->survey, arrays.indices, count, arrays.find.rule,
         static_cast<int>(sector_bytes / sizeof(Word)));
  launch_overlapping(call, sort_tiles_kernel<Tuning, Word, Index>, tile_shape, *plan, arrays);
  launch_overlapping(
      call, fetch_kernel<Tuning, Word, Index>,
      {std::max(fetch_blocks, divide_up(count, direct::packets_per_block)), direct::threads}, *plan,
      arrays, grid);
  launch_overlapping(call, unsort_tiles_kernel<Tuning, Word>, tile_shape, *plan, arrays.out);
  return true;
}

}  // namespace lanewise::detail::on_gpu

// Reduces columns, and rows too short for packets. A block copies a tile into shared memory in
// aligned packets, whatever its shape, and its threads then walk down the columns there.
#pragma once

#include "gpu/covering_packets.cuh"
#include "gpu/short_chains.cuh"
#include "reduce/teams.cuh"

namespace lanewise::detail::on_gpu {

// How tiles lie in shared memory. One is copied as runs that are equally far apart, each keeping
// its address modulo 16.
template <class Item>
class tile_layout {
  static constexpr int packet_items = items_per_packet<Item>;

 public:
  tile_layout(const axis_split& split, const tile_size& size)
      : row_pitch(size.columns), slab_pitch(size.rows * size.columns) {
    int runs = 1;
    int run_items = size.slabs * slab_pitch;
    if (size.columns < split.inner) {
      run_is_ = unit::row, runs = size.rows, run_items = size.columns, source_pitch_ = split.inner;
      row_pitch = pitch_ =
          run_items + 2 * packet_items + static_cast<int>((split.inner - run_items) % packet_items);
    } else if (size.slabs > 1 && slab_pitch % (2 * packet_items) == 0) {
      // A gap keeps the slabs from all starting in the same few banks.
      run_is_ = unit::slab, runs = size.slabs, source_pitch_ = run_items = slab_pitch;
      slab_pitch = pitch_ = run_items + packet_items;
    }
    run_packets_ = divisor(divide_up(run_items + packet_items - 1, packet_items));
    bytes_ = static_cast<int>(divide_up((runs - 1) * pitch_ + run_items, packet_items) + 1) *
             packet_bytes;
  }

  [[nodiscard]] int shared_bytes() const { return bytes_; }

  // Every thread calls it. Returns where the tile's first item will lie.
  template <int Threads>
  __device__ const Item* stage(const readable_array<Item>& in, std::int64_t offset,
                               const tile_size& size) const {
    const Item* source = in.items + offset;
    Item* staged = reinterpret_cast<Item*>(dynamic_shared_memory()) + skew_of(source);
    const auto thread = static_cast<int>(threadIdx.x);
    if (run_is_ == unit::tile) {
      const int count = size.slabs * size.rows * size.columns;
      in.with_stager(offset, offset + count, [&](auto copy) {
#pragma unroll 1
        for (int first = thread * packet_items - skew_of(source); first < count;
             first += Threads * packet_items)
          copy(staged + first, source + first);
      });
      return staged;
    }
    const int runs = run_is_ == unit::row ? size.rows : size.slabs;
    const int run_items = run_is_ == unit::row ? size.columns : size.rows * size.columns;
    in.with_stager(offset, offset + (runs - 1) * source_pitch_ + run_items, [&](auto copy) {
#pragma unroll 1
      for (int i = thread; i < runs * run_packets_.value(); i += Threads) {
        const int run = i / run_packets_;
        const Item* start = source + run * source_pitch_;
        const int first = i % run_packets_ * packet_items - skew_of(start);
        if (first < run_items) copy(staged + (run * pitch_ + first), start + first);
      }
    });
    return staged;
  }

  int row_pitch;
  int slab_pitch;

 private:
  enum class unit : std::uint8_t { tile, slab, row };

  unit run_is_ = unit::tile;
  std::int64_t source_pitch_ = 0;
  int pitch_ = 0;
  divisor run_packets_{1};
  int bytes_;
};

// The whole axis is in the tile, and a thread computes many results, `Ways` of them at a time.
template <class Tuning, class Reducer, class Item = typename Reducer::item>
__global__ void __launch_bounds__(Tuning::threads)
    reduce_short_axis_kernel(Reducer reducer, readable_array<Item> in, tile_grid tiles,
                             tile_layout<Item> layout, divisor columns) {
  constexpr int threads = Tuning::threads;
  const tile own = tiles.own_tile();
  const Item* staged = layout.template stage<threads>(in, tiles.offset_of(own), own);
  finish_staging();
  const std::int64_t first_slot = own.first_slab * tiles.extents().inner + own.first_column;
  const int slab_gap = layout.slab_pitch - columns.value();

  const auto compute = [&]<int Ways>(int first, std::integral_constant<int, Ways>) {
    const Item* column[Ways];
    short_chain<Reducer> chains[Ways];
    LANEWISE_UNROLL
    for (int way = 0; way < Ways; ++way) {
      const int result = first + way * threads;
      column[way] = staged + (result + result / columns * slab_gap);
      chains[way] = short_chain<Reducer>::empty(reducer);
    }
#pragma unroll 2
    for (int row = 0; row < own.rows; ++row) {
      LANEWISE_UNROLL
      for (int way = 0; way < Ways; ++way)
        chains[way].add(reducer, column[way][row * layout.row_pitch], row);
    }
    LANEWISE_UNROLL
    for (int way = 0; way < Ways; ++way)
      reducer.store(first_slot + first + way * threads, chains[way].value(0, 1));
  };
  const int results = own.slabs * own.columns;
  auto next = static_cast<int>(threadIdx.x);
  for (; next + (Tuning::ways - 1) * threads < results; next += Tuning::ways * threads) {
    compute(next, std::integral_constant<int, Tuning::ways>{});
  }
  for (; next < results; next += threads) compute(next, std::integral_constant<int, 1>{});
}

// A thread keeps to one column, and the block stages `staged_rows` of its tile at a time.
template <class Tuning, class Reducer, class Item = typename Reducer::item>
__global__ void __launch_bounds__(Tuning::threads)
    reduce_long_axis_kernel(Reducer reducer, readable_array<Item> in, tile_grid tiles,
                            tile_layout<Item> layout, int staged_rows, teams team,
                            part_results<Reducer> results) {
  let_next_kernel_start();
  const tile own = tiles.own_tile();
  const team_place place = team.own_place();
  const int start = place.slab * layout.slab_pitch + place.lane * layout.row_pitch + place.column;
  const int pitch = team.lanes() * layout.row_pitch;
  long_chain<Reducer> total(reducer);
  for (int done = 0; done < own.rows; done += staged_rows) {
    const int rows = ::min(staged_rows, own.rows - done);
    if (done > 0) __syncthreads();
    const Item* staged = layout.template stage<Tuning::threads>(
        in, tiles.offset_of(own) + done * tiles.extents().inner, {own.slabs, rows, own.columns});
    finish_staging();
    if (!place.lies_in(own)) continue;
    const int steps = team.steps_of(place.lane, rows);
    auto chain = short_chain<Reducer>::empty(reducer);
#pragma unroll 8
    for (int step = 0; step < steps; ++step) chain.add(reducer, staged[start + step * pitch], step);
    total.add(reducer, chain.value(own.first_row + done + place.lane, team.lanes()));
  }
  const auto result = team.combine<Tuning::threads>(reducer, total.value(), place.lane);
  if (place.lane != 0 || !place.lies_in(own)) return;
  results.store(reducer, own.first_slab + place.slab, own.part, own.first_column + place.column,
                result);
}

template <class Tuning, class Reducer, class Item>
void reduce_short_axis(const gpu_call& call, const Reducer& reducer, const readable_array<Item>& in,
                       const axis_split& split, std::int64_t capacity) {
  constexpr std::int64_t threads = Tuning::threads;
  const std::int64_t results =
      std::min(capacity / split.length / threads, std::int64_t{Tuning::most_results_per_thread}) *
      threads;
  const int columns = even_share(split.inner, results);
  const int slabs = columns < split.inner ? 1 : even_share(split.outer, results / columns);
  const tile_grid tiles(split, {slabs, static_cast<int>(split.length), columns});
  const tile_layout<Item> layout(split, tiles.size());
  launch(call, reduce_short_axis_kernel<Tuning, Reducer>,
         {tiles.blocks(), threads, layout.shared_bytes()}, reducer, in, tiles, layout,
         divisor(columns));
}

template <class Tuning, class Reducer, class Item>
void reduce_long_axis(gpu_call& call, const Reducer& reducer, const readable_array<Item>& in,
                      const axis_split& split) {
  constexpr int threads = Tuning::threads;
  const std::int64_t capacity = Tuning::long_tile_bytes / sizeof(Item);
  const int columns =
      even_share(split.inner, std::min<int>(threads, Tuning::strip_bytes / sizeof(Item)));
  const int lanes = threads / columns;
  const bool fits = split.length * columns <= capacity;
  const int staged_rows =
      static_cast<int>(fits ? split.length : capacity / columns / lanes * lanes);
  const int slabs = fits && columns == split.inner
                        ? even_share(split.outer, std::min<std::int64_t>(
                                                      capacity / (split.length * columns), lanes))
                        : 1;

  // The axis is split only as far as it takes to fill the GPU.
  const std::int64_t unsplit_blocks =
      divide_up(split.outer, slabs) * divide_up(split.inner, columns);
  const std::int64_t wanted_blocks = call.multiprocessors() * Tuning::wanted_per_multiprocessor;
  const std::int64_t stages = divide_up(split.length, staged_rows);
  const std::int64_t stages_per_block = std::clamp<std::int64_t>(
      divide_up(stages, std::max<std::int64_t>(1, wanted_blocks / unsplit_blocks)), 1,
      INT32_MAX / 2 / staged_rows);
  const tile_grid tiles(split, {slabs, static_cast<int>(stages_per_block * staged_rows), columns});

  const tile_size staged{slabs, staged_rows, columns};
  const tile_layout<Item> layout(split, staged);
  const part_results<Reducer> results(call, tiles);
  launch(call, reduce_long_axis_kernel<Tuning, Reducer>,
         {tiles.blocks(), threads, layout.shared_bytes()}, reducer, in, tiles, layout, staged_rows,
         teams(staged, threads), results);
  fold_parts(call, reducer, results);
}

template <class Tuning, class Reducer, class Item = typename Reducer::item>
void reduce_staged(gpu_call& call, const Reducer& reducer, const Item* items,
                   const axis_split& split) {
  const std::int64_t capacity = Tuning::short_tile_bytes / sizeof(Item);
  const readable_array<Item> in{items, split.outer * split.length * split.inner};
  if (split.length * Tuning::threads <= capacity)
    return reduce_short_axis<Tuning>(call, reducer, in, split, capacity);
  reduce_long_axis<Tuning>(call, reducer, in, split);
}

}  // namespace lanewise::detail::on_gpu

// Gathers long rows that do not start on packet boundaries. A team of threads copies each row, or a
// strip of it, with aligned stores and shifted loads.
#pragma once

#include "gpu/covering_packets.cuh"
#include "gpu/table_reader.cuh"
#include "gpu/tile_grid.cuh"

namespace lanewise::detail::on_gpu {

// Every lane of the team calls it. The `margin` at each end is copied byte by byte.
template <int InFlight>
__device__ void copy_strip(const std::uint8_t* source, std::uint8_t* target, int bytes, int margin,
                           int lane, int lanes) {
  const auto range = packed_range<packet_bytes, int>::of(target, bytes, margin);
  wide<std::uint8_t> loaded[InFlight];
  LANEWISE_UNROLL
  for (int step = 0; step < InFlight; ++step) {
    if (step * lanes + lane < range.packets)
      loaded[step].load_unaligned(source + range.packet_start(step * lanes + lane));
  }
  for (int edge = lane; edge < range.edges; edge += lanes)
    target[range.edge_item(edge)] = __ldg(source + range.edge_item(edge));
  LANEWISE_UNROLL
  for (int step = 0; step < InFlight; ++step) {
    if (step * lanes + lane < range.packets)
      loaded[step].template store<cache_hint::streaming>(target +
                                                         range.packet_start(step * lanes + lane));
  }
}

template <class Tuning, class Index>
__global__ void __launch_bounds__(Tuning::threads)
    gather_wide_rows_kernel(gather_arrays<std::uint8_t, Index> arrays, tile_grid tiles,
                            std::int64_t length, divisor slab_rows, int lanes_log2) {
  const tile own = tiles.own_tile();
  const int lanes = 1 << lanes_log2;
  const auto team = static_cast<int>(threadIdx.x) >> lanes_log2;
  const auto lane = static_cast<int>(threadIdx.x) & (lanes - 1);
  if (team >= own.slabs * own.rows) return;
  const auto [outer, count, row_bytes] = tiles.extents();
  const std::int64_t position = own.first_row + team % slab_rows;
  const std::int64_t row = arrays.find(position, arrays.indices[position]);
  std::uint8_t* target = arrays.out + tiles.offset_of(own) + team * row_bytes;
  if (row == index_rule::no_row) {
    for (int byte = lane; byte < own.columns; byte += lanes) target[byte] = 0;
    return;
  }
  // A shifted load takes in a few of the neighbours' bytes, which the table's ends do not have.
  const std::int64_t table_row = (own.first_slab + team / slab_rows) * length + row;
  const int margin = table_row == 0 || table_row == outer * length - 1 ? packet_bytes : 0;
  copy_strip<Tuning::packets_per_thread>(arrays.table + table_row * row_bytes + own.first_column,
                                         target, own.columns, margin, lane, lanes);
}

// `out` is [outer, index count, row bytes], and each slab of the table has `length` rows.
template <class Tuning, class Index>
void gather_wide_rows(const gpu_call& call, const gather_arrays<std::uint8_t, Index>& arrays,
                      const axis_split& out, std::int64_t length) {
  constexpr int lane_bytes = Tuning::packets_per_thread * packet_bytes;
  const auto lanes = static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::clamp<std::int64_t>(
      divide_up(out.inner, lane_bytes), Tuning::least_lanes, Tuning::threads))));
  const auto strip_bytes =
      static_cast<int>(std::min<std::int64_t>(out.inner, std::int64_t{lanes} * lane_bytes));
  const tile_grid tiles(out, contiguous_tile(out, Tuning::threads / lanes * strip_bytes));
  launch(call, gather_wide_rows_kernel<Tuning, Index>, {tiles.blocks(), Tuning::threads}, arrays,
         tiles, length, divisor(tiles.size().rows), std::countr_zero(static_cast<unsigned>(lanes)));
}

}  // namespace lanewise::detail::on_gpu

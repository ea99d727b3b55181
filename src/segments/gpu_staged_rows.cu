// Reduces segments of rows of any width and alignment in two launches. In the first, each block
// streams one strip of columns through shared memory, for an equal share of the merge path. The
// second finishes the segments that cross from one share to another.
#include "gpu/overlap.cuh"
#include "gpu/scratch_layout.hpp"
#include "segments/row_problem.hpp"
#include "segments/staged_share.cuh"
#include "segments/tuning.hpp"

#include <lanewise/detail/gpu_tuning.hpp>
#include <lanewise/detail/residency.hpp>

namespace lanewise::detail::on_gpu {
namespace {

using tuning = staged_row_tuning;

template <class Reducer>
__global__ void __launch_bounds__(
    tuning::threads,
    at_most_resident(tuning::blocks_per_multiprocessor<typename Reducer::item>, tuning::threads))
    reduce_staged_shares_kernel(const __grid_constant__ staged_job<Reducer> job) {
  __shared__ cut cuts[2];
  __shared__ carried_segment carried_in;
  let_next_kernel_start();
  // The kernel before only reads the offsets, so the search need not wait for it.
  const strip_place place = job.own_place();
  if (const unsigned warp = threadIdx.x / warp_size; warp < 2) {
    const merge_path line(job.offsets, job.segments, tuning::segment_cost_rows, job.shares.value());
    const cut found = line.start_of(place.share + warp);
    if (threadIdx.x % warp_size == 0) cuts[warp] = found;
    if (threadIdx.x == 0) {
      const auto first_share = static_cast<int>(line.block_of(found.segment));
      carried_in = found.segment < job.segments && first_share < place.share
                       ? carried_segment{found.segment, first_share,
                                         static_cast<int>(line.last_block_of(found.segment))}
                       : carried_segment{carried_segment::none, 0, 0};
    }
  }
  wait_for_previous_kernel();
  bool decreases_here = false;
  for (auto i = static_cast<int>(threadIdx.x); i < job.check_count; i += tuning::threads)
    decreases_here |= job.checks[i].decreases;
  // The shares mean nothing if offsets decrease. So that other segments still come out right, each
  // is then a share of its own.
  const bool one_by_one = __syncthreads_or(decreases_here) != 0;
  if (threadIdx.x == 0 && job.carried_in != nullptr)
    job.carried_in[blockIdx.x] =
        one_by_one ? carried_segment{carried_segment::none, 0, 0} : carried_in;

  staged_share<tuning, Reducer> share(job, place);
  for (std::int64_t segment = place.share; !one_by_one || segment < job.segments;
       segment += job.shares.value()) {
    const cut from = one_by_one ? cut{segment, job.offsets[segment]} : cuts[0];
    const cut to =
        one_by_one ? cut{segment + 1, ::max(from.item, job.offsets[segment + 1])} : cuts[1];
    share.reduce(from, to, !one_by_one && carried_in.segment != carried_segment::none);
    if (!one_by_one) return;
  }
}

// A block for each of the first launch. Those into which one segment was carried divide its
// columns, so each has about as much to add, however long the segment is.
template <class Reducer>
__global__ void __launch_bounds__(tuning::threads)
    join_staged_shares_kernel(const __grid_constant__ staged_job<Reducer> job) {
  __shared__ typename Reducer::partial totals[tuning::threads];
  const strip_place place = job.own_place();
  wait_for_previous_kernel();
  const carried_segment own = job.carried_in[blockIdx.x];
  if (own.segment == carried_segment::none) return;
  const int receivers = own.last_share - own.first_share;
  const int columns_each = (place.columns + receivers - 1) / receivers;
  const int first = (place.share - own.first_share - 1) * columns_each;
  const int end = ::min(first + columns_each, place.columns);
  const int lanes = ::min(columns_each, tuning::threads);
  const int teams = ::min(tuning::threads / lanes, receivers + 1);
  const int team = static_cast<int>(threadIdx.x) / lanes;
  const std::int64_t length = job.length_of(own.segment);
  for (int done = first; done < end; done += lanes) {
    const int column = done + static_cast<int>(threadIdx.x) - team * lanes;
    const bool has_column = team < teams && column < end;
    long_chain<Reducer> chain(job.reducer);
#pragma unroll 4
    for (int share = own.first_share + team; has_column && share <= own.last_share;
         share += teams) {
      const auto* parts = share < own.last_share ? job.tails : job.heads;
      chain.add(job.reducer, parts[job.slot_of_part(share - place.share, column)]);
    }
    const auto total = strided_segmented_scan(
        chain.value(), totals, lanes, [&](int distance) { return has_column && distance <= team; },
        job.reducer);
    if (has_column && team == teams - 1)
      job.store(job.slot_of(place, own.segment, column), total, length);
  }
}

bool widens(const segment_problem& problem) {
  return problem.reduce.out_type.bytes > problem.reduce.in_type.bytes;
}

// A team takes words of columns, which is ahead for wide rows of bytes, and for longer segments. It
// is behind where a row has few words, or where a word's results would lie apart.
bool suits_a_thread_for_each_result(const segment_problem& problem) {
  const auto [outer, length, inner] = problem.reduce.split;
  const auto item_bytes = static_cast<std::int64_t>(problem.reduce.in_type.bytes);
  const std::int64_t mean_length = length / problem.segments;
  if (inner > INT32_MAX / tuning::most_ends) return false;  // it numbers results in 32 bits
  if (inner * item_bytes < tuning::narrow_row_bytes || (item_bytes < 4 && widens(problem)))
    return mean_length < tuning::long_narrow_segment_rows;
  return item_bytes > 1 && mean_length < tuning::long_segment_rows;
}

template <class Reducer, class Item = typename Reducer::item>
void reduce_with(gpu_call& call, const Reducer& reducer, const segment_problem& problem,
                 const offset_check* checks, int check_count) {
  using share_type = staged_share<tuning, Reducer>;
  const axis_split split = problem.reduce.split;
  // The blocks of all strips run side by side, so the strips are as equal as sectors allow.
  const int columns = even_share(split.inner, tuning::threads * columns_per_word<Item>,
                                 sector_bytes / sizeof(Item));
  const std::int64_t strips = divide_up(split.inner, columns);
  const auto lanes = static_cast<int>(divide_up(columns, columns_per_word<Item>));
  const int most_rows = std::min<int>(
      call.tuning().row_segment_tile_bytes / (columns * sizeof(Item)), share_type::most_tile_rows);
  const int teams = tuning::threads / lanes;
  const int rows = most_rows - most_rows % (teams * tuning::rows_in_flight);
  const std::int64_t wanted_blocks =
      call.multiprocessors() * call.tuning().row_segment_blocks_per_multiprocessor *
      tuning::blocks_per_multiprocessor<Item> / tuning::blocks_per_multiprocessor<float>;
  const std::int64_t work = split.length + problem.segments * tuning::segment_cost_rows;
  const std::int64_t shares =
      std::clamp<std::int64_t>(wanted_blocks / (strips * split.outer), 1, divide_up(work, rows));
  staged_job<Reducer> job{
      .reducer = reducer,
      .divides = problem.reduce.operation == reduction::mean,
      .in = {static_cast<const Item*>(problem.reduce.in), split.outer * split.length * split.inner},
      .split = split,
      .offsets = offset_list(problem),
      .segments = problem.segments,
      .checks = checks,
      .check_count = check_count,
      .layout = tile_layout<Item>(split, {1, rows, columns}),
      .tile_rows = rows,
      .most_ends = std::clamp(rows, tuning::threads, tuning::most_ends),
      .strip_columns = divisor(columns),
      .strips = divisor(strips),
      .shares = divisor(shares),
      .lanes = divisor(lanes),
      .teams = divisor(teams),
      .has_aligned_words = is_aligned(problem.reduce.in, sizeof(column_word<Item>)) &&
                           split.inner % columns_per_word<Item> == 0,
      .expects_short_segments = suits_a_thread_for_each_result(problem)};
  const std::int64_t blocks = split.outer * shares * strips;
  if (shares > 1) {
    scratch_layout::allocate(call, [&](scratch_layout& scratch) {
      job.carried_in = scratch.unwritten<carried_segment>(blocks);
      job.heads = scratch.unwritten<typename Reducer::partial>(blocks * columns);
      job.tails = scratch.unwritten<typename Reducer::partial>(blocks * columns);
    });
  }
  launch_overlapping(call, reduce_staged_shares_kernel<Reducer>,
                     {blocks, tuning::threads, share_type::shared_bytes(job)}, job);
  if (shares > 1)
    launch_overlapping(call, join_staged_shares_kernel<Reducer>, {blocks, tuning::threads}, job);
}

}  // namespace

bool suits_staging(const segment_problem& problem) {
  const auto [outer, length, inner] = problem.reduce.split;
  const auto item_bytes = static_cast<std::int64_t>(problem.reduce.in_type.bytes);
  const std::int64_t row_bytes = inner * item_bytes;
  if (problem.bags || (outer > 1 && length * row_bytes < tuning::least_slab_bytes)) return false;
  const bool has_packets =
      row_bytes % packet_bytes == 0 && is_aligned(problem.reduce.in, packet_bytes);
  const bool is_wide =
      row_bytes >= (item_bytes < 4 ? tuning::wide_row_bytes / 4 : tuning::wide_row_bytes);
  return length / problem.segments >= tuning::long_segment_rows || !has_packets || !is_wide ||
         widens(problem);
}

void reduce_staged_row_segments(gpu_call& call, const segment_problem& problem,
                                const offset_check* checks, int check_count) {
  with_value_reducer(problem.reduce, [&](const auto& reducer) {
    reduce_with(call, reducer, problem, checks, check_count);
  });
}

}  // namespace lanewise::detail::on_gpu

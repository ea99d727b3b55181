#include "gpu/running_totals.cuh"
#include "gpu/tuning.hpp"

#include <algorithm>
#include <bit>

namespace lanewise::detail::on_gpu {
namespace {

// How an inner axis is shared out. Each result is computed in `parts` interleaved pieces, and each
// piece by `lanes` adjacent threads.
struct axis_plan {
  axis_split split;
  std::int64_t parts;
  int lanes;

  [[nodiscard]] LANEWISE_HOST_DEVICE std::int64_t pieces() const {
    return split.outer * parts * split.inner;
  }
};

axis_plan plan_for(const axis_split& split, std::int64_t resident_threads) {
  const std::int64_t useful_threads =
      std::max<std::int64_t>(1, split.length / axis_tuning::least_items_per_thread);
  // Adjacent threads read adjacent items: along a row, or else across the columns.
  const auto row_lanes = static_cast<unsigned>(std::min<std::int64_t>(useful_threads, warp_size));
  const int lanes = split.inner == 1 ? static_cast<int>(std::bit_floor(row_lanes)) : 1;
  const std::int64_t idle_factor = resident_threads / (split.outer * split.inner * lanes);
  return {split, std::clamp<std::int64_t>(idle_factor, 1, useful_threads / lanes), lanes};
}

// Writes piece [slab, part, column] to `partials`, or as a result if there is only one part.
template <class Reducer>
__global__ void reduce_axis_kernel(Reducer reducer, const typename Reducer::item* items,
                                   axis_plan plan, typename Reducer::partial* partials) {
  const auto [outer, length, inner] = plan.split;
  const std::int64_t piece = grid_rank() / plan.lanes;
  const int lane = static_cast<int>(threadIdx.x) % plan.lanes;
  running_total<Reducer> total(reducer);
  if (piece < plan.pieces()) {
    const std::int64_t slab = piece / inner / plan.parts;
    const std::int64_t part = piece / inner % plan.parts;
    const std::int64_t column_start = slab * length * inner + piece % inner;
    for (std::int64_t i = part * plan.lanes + lane; i < length; i += plan.parts * plan.lanes) {
      total.add(load_item(items + column_start + i * inner), i);
    }
  }
  const auto result = combine_lanes(total.value(), plan.lanes, reducer);
  if (lane != 0 || piece >= plan.pieces()) return;
  if (plan.parts > 1) {
    partials[piece] = result;
  } else {
    reducer.store(piece, result);
  }
}

// One warp folds the parts of one result, in two levels so that no chain of additions is long.
template <class Reducer>
__global__ void fold_parts_kernel(Reducer reducer, const typename Reducer::partial* partials,
                                  axis_plan plan) {
  constexpr std::int64_t group_parts = std::int64_t{64} * warp_size;
  const std::int64_t inner = plan.split.inner;
  const std::int64_t slot = grid_rank() / warp_size;
  if (slot >= plan.split.outer * inner) return;
  const auto* parts = partials + slot / inner * plan.parts * inner + slot % inner;
  auto total = reducer.identity();
  for (std::int64_t group = 0; group < plan.parts; group += group_parts) {
    const std::int64_t end = ::min(group + group_parts, plan.parts);
    auto subtotal = reducer.identity();
    for (std::int64_t part = group + threadIdx.x % warp_size; part < end; part += warp_size) {
      subtotal = reducer(subtotal, parts[part * inner]);
    }
    total = reducer(total, subtotal);
  }
  total = combine_lanes(total, warp_size, reducer);
  if (threadIdx.x % warp_size == 0) reducer.store(slot, total);
}

template <class Reducer>
void reduce_axis(gpu_call& call, const Reducer& reducer, const typename Reducer::item* items,
                 const axis_split& split) {
  using partial = typename Reducer::partial;
  constexpr int threads = axis_tuning::threads;
  const axis_plan plan =
      plan_for(split, call.multiprocessors() * axis_tuning::threads_per_multiprocessor);
  const auto partial_bytes = static_cast<std::size_t>(plan.pieces()) * sizeof(partial);
  auto* partials = static_cast<partial*>(plan.parts > 1 ? call.scratch(partial_bytes) : nullptr);
  launch(call, reduce_axis_kernel<Reducer>, divide_up(plan.pieces() * plan.lanes, threads), threads,
         reducer, items, plan, partials);
  if (plan.parts == 1) return;
  launch(call, fold_parts_kernel<Reducer>,
         divide_up(split.outer * split.inner * warp_size, threads), threads, reducer, partials,
         plan);
}

}  // namespace

void reduce(gpu_call& call, const reduction_problem& problem) {
  const axis_split split = problem.split;
  with_reducer(problem, [&]<class Reducer>(const Reducer& reducer) {
    const auto* items = static_cast<const typename Reducer::item*>(problem.in);
    if (split.outer * split.inner == 1) return reduce_whole(call, reducer, items, split.length);
    reduce_axis(call, reducer, items, split);
  });
}

}  // namespace lanewise::detail::on_gpu

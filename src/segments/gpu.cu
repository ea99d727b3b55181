#include "segments/kernels.cuh"
#include "segments/problem.hpp"
#include "segments/tuning.hpp"

namespace lanewise::detail::on_gpu {
namespace {

// Keeps the bits, and moves the sign to the top.
__global__ void widen_kernel(offset_list offsets, std::int64_t count, std::uint32_t* widened) {
  if (grid_rank() >= count) return;
  const std::uint64_t bits = offsets.bits(grid_rank());
  widened[grid_rank()] =
      static_cast<std::uint32_t>(bits) | (offsets.is_negative(bits) ? 1U << 31 : 0);
}

segment_problem with_wide_offsets(gpu_call& call, segment_problem problem) {
  if (problem.offset_type.bytes >= sizeof(std::uint32_t)) return problem;
  constexpr int threads = segment_tuning::threads;
  const std::int64_t count = problem.segments + 1;
  auto* widened = static_cast<std::uint32_t*>(call.scratch(count * sizeof(std::uint32_t)));
  launch(call, widen_kernel, {divide_up(count, threads), threads}, offset_list(problem), count,
         widened);
  problem.offsets = widened;
  problem.offset_type = item_type_of<std::int32_t>;
  return problem;
}

}  // namespace

std::optional<bad_index> reduce_segments(gpu_call& call, const segment_problem& problem) {
  const segment_problem widened = with_wide_offsets(call, problem);
  const std::uint64_t* first_bad = nullptr;
  with_value_reducer(problem.reduce, [&](const auto& reducer) {
    first_bad = reduce_segments<segment_tuning>(call, reducer, widened);
  });
  if (!problem.raises) return std::nullopt;
  return read_back(call, first_bad, problem.offsets, problem.offset_type.bytes);
}

}  // namespace lanewise::detail::on_gpu

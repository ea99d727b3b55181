#include "reduce/means.cuh"
#include "reduce/problem.hpp"
#include "reduce/rows.cuh"
#include "reduce/staged.cuh"
#include "reduce/tuning.hpp"

namespace lanewise::detail::on_gpu {
namespace {

struct same_count {
  std::int64_t count;

  __device__ std::int64_t operator()(std::int64_t /*slot*/) const { return count; }
};

void reduce_undivided(gpu_call& call, const reduction_problem& problem) {
  const axis_split split = problem.split;
  with_reducer(problem, [&]<class Reducer>(const Reducer& reducer) {
    const auto* items = static_cast<const typename Reducer::item*>(problem.in);
    if (split.outer * split.inner == 1) return reduce_whole(call, reducer, items, split.length);
    using rows =
        row_tuning<std::is_same_v<typename Reducer::partial, candidate>,
                   sizeof(*items) < 4 && std::is_same_v<typename Reducer::partial, std::uint32_t>>;
    const std::int64_t row_bytes = split.length * std::int64_t{sizeof(*items)};
    // Rows of whole sectors would all start in the same few banks of shared memory.
    if (split.inner == 1 && row_bytes >= (row_bytes % sector_bytes == 0 ? rows::least_round_bytes
                                                                        : rows::least_bytes)) {
      return reduce_rows<rows>(call, reducer, items, split);
    }
    reduce_staged<staged_tuning>(call, reducer, items, split);
  });
}

}  // namespace

void reduce(gpu_call& call, const reduction_problem& problem) {
  const std::int64_t results = problem.split.outer * problem.split.inner;
  if (problem.split.length == 0) {  // only a sum or a mean can be empty
    const auto bytes = static_cast<std::size_t>(results) * problem.out_type.bytes;
    return call.check(cudaMemsetAsync(problem.out, 0, bytes, call.stream()), "clear the output");
  }
  if (problem.operation != reduction::mean) return reduce_undivided(call, problem);
  sum_and_divide(call, problem, results, same_count{problem.split.length},
                 [&](const reduction_problem& sums) {
                   reduce_undivided(call, sums);
                   return true;
                 });
}

}  // namespace lanewise::detail::on_gpu

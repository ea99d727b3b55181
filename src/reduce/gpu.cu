#include "reduce/problem.hpp"
#include "reduce/rows.cuh"
#include "reduce/staged.cuh"
#include "reduce/tuning.hpp"

namespace lanewise::detail::on_gpu {

void reduce(gpu_call& call, const reduction_problem& problem) {
  const axis_split split = problem.split;
  if (split.length == 0) {  // only a sum can be empty
    const auto bytes = static_cast<std::size_t>(split.outer * split.inner) * problem.out_type.bytes;
    return call.check(cudaMemsetAsync(problem.out, 0, bytes, call.stream()), "clear the output");
  }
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

}  // namespace lanewise::detail::on_gpu

#include "gpu/gather_columns.cuh"
#include "gpu/gather_partitioned.cuh"
#include "gpu/gather_rows.cuh"
#include "gpu/gather_wide_rows.cuh"
#include "gpu/tuning.hpp"
#include "gpu/words.cuh"

#include <lanewise/detail/map.cuh>

namespace lanewise::detail::on_gpu {
namespace {

template <class Word, class Index>
gather_arrays<Word, Index> arrays_of(const gather_problem& problem, std::uint64_t* first_bad) {
  return {.table = static_cast<const Word*>(problem.table),
          .indices = static_cast<const Index*>(problem.indices),
          .out = static_cast<Word*>(problem.out),
          .find = {index_rule(problem), first_bad}};
}

template <class Word, class Index>
void launch_gather(gpu_call& call, const gather_problem& problem, std::uint64_t* first_bad) {
  const auto arrays = arrays_of<Word, Index>(problem, first_bad);
  const std::int64_t count = problem.index_count;
  const std::int64_t row_words = problem.row_bytes / std::int64_t{sizeof(Word)};
  if (sizeof(Word) < 4 && problem.row_bytes >= wide_row_tuning::least_row_bytes) {
    return gather_wide_rows<wide_row_tuning>(
        call, arrays_of<std::uint8_t, Index>(problem, first_bad),
        {problem.outer, count, problem.row_bytes}, problem.length);
  }
  const axis_split out{problem.outer, count, row_words};
  if ((sizeof(Word) < 4 || row_words == 1) &&
      gather_columns<column_gather_tuning>(call, arrays, out, problem.length))
    return;
  if (problem.outer > 1 || row_words > 1) {
    return gather_rows<row_gather_tuning>(call, arrays, out, problem.length);
  }
  if constexpr (sizeof(Word) <= 8 && sizeof(Index) >= 4) {
    if (gather_partitioned<partition_tuning>(call, arrays, problem.length, count)) return;
  }
  const std::int64_t table_bytes = problem.length * problem.row_bytes;
  const bool prefetches = problem.length <= count &&
                          table_bytes <= call.l2_bytes() / gather_tuning::prefetched_share_of_l2;
  map<gather_tuning>(
      call,
      table_reader<Word>{arrays.table, arrays.find, prefetches ? static_cast<int>(table_bytes) : 0},
      count, arrays.out, arrays.indices);
}

}  // namespace

std::optional<bad_index> gather(gpu_call& call, const gather_problem& problem) {
  std::uint64_t* first_bad = nullptr;
  if (problem.mode == index_mode::raise) {
    first_bad = static_cast<std::uint64_t*>(call.scratch(sizeof(none_bad)));
    call.check(cudaMemsetAsync(first_bad, 0xff, sizeof(none_bad), call.stream()), "clear scratch");
  }
  with_widest_word(problem.table, problem.out, problem.row_bytes, [&]<class Word>(Word) {
    with_unsigned(problem.index_type.bytes, [&]<class Index>(Index) {
      launch_gather<Word, Index>(call, problem, first_bad);
    });
  });
  if (first_bad == nullptr) return std::nullopt;
  return read_back(call, first_bad, problem.indices, problem.index_type.bytes);
}

}  // namespace lanewise::detail::on_gpu

#include "gather/columns.cuh"
#include "gather/partitioned.cuh"
#include "gather/problem.hpp"
#include "gather/rows.cuh"
#include "gather/tuning.hpp"
#include "gpu/words.cuh"

#include <lanewise/detail/map.cuh>

namespace lanewise::detail::on_gpu {
namespace {

template <class Word, class Index>
void launch_gather(gpu_call& call, const gather_problem& problem, std::uint64_t* first_bad) {
  const gather_arrays<Word, Index> arrays{.table = static_cast<const Word*>(problem.table),
                                          .indices = static_cast<const Index*>(problem.indices),
                                          .out = static_cast<Word*>(problem.out),
                                          .find = {problem.rule(), first_bad}};
  const std::int64_t count = problem.index_count;
  const std::int64_t row_words = problem.row_bytes / std::int64_t{sizeof(Word)};
  const axis_split out{problem.outer, count, row_words};
  using columns = column_gather_tuning;
  const bool has_short_rows = problem.row_bytes < (sizeof(Word) == 1 ? columns::least_odd_row_bytes
                                                                     : columns::least_row_bytes);
  const bool has_short_slabs =
      row_words == 1 && problem.length * problem.row_bytes <= columns::most_slab_bytes;
  if ((has_short_rows || has_short_slabs) &&
      gather_columns<columns>(call, arrays, out, problem.length))
    return;
  if (problem.outer > 1 || row_words > 1) {
    return gather_rows<row_gather_tuning<sizeof(Word)>>(call, arrays, out, problem.length);
  }
  if constexpr (sizeof(Word) <= 8 && sizeof(Index) >= 4) {
    if (gather_partitioned<partition_tuning>(call, arrays, problem.length, count)) return;
  }
  const table_reader<Word> reader{arrays.table, arrays.find};
  if (count <= call.resident_threads() * short_gather_tuning::most_items_per_resident_thread)
    return launch_map<short_gather_tuning, 1, true>(call, reader, count, arrays.out,
                                                    arrays.indices);
  map<gather_tuning>(call, reader, count, arrays.out, arrays.indices);
}

}  // namespace

std::optional<bad_index> gather(gpu_call& call, const gather_problem& problem) {
  std::uint64_t* first_bad =
      problem.mode == index_mode::raise ? no_bad_position_yet(call) : nullptr;
  with_widest_word(problem.table, problem.out, problem.row_bytes, [&]<class Word>(Word) {
    with_unsigned(problem.index_type.bytes, [&]<class Index>(Index) {
      launch_gather<Word, Index>(call, problem, first_bad);
    });
  });
  if (first_bad == nullptr) return std::nullopt;
  return read_back(call, first_bad, problem.indices, problem.index_type.bytes);
}

}  // namespace lanewise::detail::on_gpu

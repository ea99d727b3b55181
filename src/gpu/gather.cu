#include "core/index_rule.hpp"
#include "gpu/tuning.hpp"
#include "gpu/words.cuh"

#include <lanewise/detail/map.cuh>

#include <cuda/atomic>

namespace lanewise::detail::on_gpu {
namespace {

constexpr std::uint64_t none_bad = UINT64_MAX;

// Turns indices into rows, and remembers the lowest position that `raise` refuses.
struct row_finder {
  index_rule rule;
  std::uint64_t* first_bad;  // null unless the mode is `raise`

  template <class Index>
  __device__ std::int64_t operator()(std::int64_t position, Index index) const {
    return rule.is_plain(index) ? static_cast<std::int64_t>(index)
                                : unusual(*this, position, index);
  }

  // Out of line, which keeps the usual path short however far it is unrolled.
  template <class Index>
  __noinline__ __device__ static std::int64_t unusual(row_finder find, std::uint64_t position,
                                                      Index index) {
    const std::int64_t row = find.rule.row(index);
    if (row != index_rule::no_row || find.first_bad == nullptr) return row;
    const cuda::atomic_ref<std::uint64_t, cuda::thread_scope_device> lowest(*find.first_bad);
    // Reading first spares millions of bad indices from queueing for one address.
    if (position < lowest.load(cuda::memory_order_relaxed)) {
      lowest.fetch_min(position, cuda::memory_order_relaxed);
    }
    return row;
  }
};

// Gathers from a flat table whose items are one word each.
template <class Word>
struct table_reader {
  const Word* table;
  row_finder find;

  template <class Index, int Items>
  __device__ packet<Word, Items> operator()(std::int64_t first,
                                            const packet<Index, Items>& indices) const {
    Index highest = 0;
    LANEWISE_UNROLL
    for (int i = 0; i < Items; ++i) highest = indices[i] > highest ? indices[i] : highest;
    packet<Word, Items> items;
    if (find.rule.is_plain(highest)) [[likely]] {
      LANEWISE_UNROLL
      for (int i = 0; i < Items; ++i) items.set(i, __ldg(table + indices[i]));
      return items;
    }
    std::int64_t rows[Items];
    LANEWISE_UNROLL
    for (int i = 0; i < Items; ++i) rows[i] = find(first + i, indices[i]);
    LANEWISE_UNROLL
    for (int i = 0; i < Items; ++i) {
      items.set(i, rows[i] == index_rule::no_row ? Word{} : __ldg(table + rows[i]));
    }
    return items;
  }
};

// One thread for each word of the output, which is [outer, index_count, row_words].
template <class Word, class Index>
__global__ void gather_rows_kernel(row_finder find, const Word* table, const Index* indices,
                                   Word* out, std::int64_t out_words, std::int64_t index_count,
                                   std::int64_t length, std::int64_t row_words) {
  const std::int64_t word = grid_rank();
  if (word >= out_words) return;
  const std::int64_t out_row = word / row_words;
  const std::int64_t slab = out_row / index_count;
  const std::int64_t position = out_row - slab * index_count;
  const std::int64_t row = find(position, indices[position]);
  const std::int64_t source = word + (slab * length + row - out_row) * row_words;
  out[word] = row == index_rule::no_row ? Word{} : __ldg(table + source);
}

template <class Word, class Index>
void launch_gather(const gpu_call& call, const gather_problem& problem, std::uint64_t* first_bad) {
  const row_finder find{index_rule(problem), first_bad};
  const auto* table = static_cast<const Word*>(problem.table);
  const auto* indices = static_cast<const Index*>(problem.indices);
  auto* out = static_cast<Word*>(problem.out);
  const std::int64_t row_words = problem.row_bytes / std::int64_t{sizeof(Word)};
  if (problem.outer == 1 && row_words == 1) {
    return map<gather_tuning>(call, table_reader<Word>{table, find}, problem.index_count, out,
                              indices);
  }
  const std::int64_t out_words = problem.outer * problem.index_count * row_words;
  launch(call, gather_rows_kernel<Word, Index>, divide_up(out_words, axis_tuning::threads),
         axis_tuning::threads, find, table, indices, out, out_words, problem.index_count,
         problem.length, row_words);
}

// Waits for the stream. The value is little-endian, as on every host that CUDA supports.
std::uint64_t read_back(const gpu_call& call, const void* source, std::size_t bytes) {
  std::uint64_t value = 0;
  call.check(cudaMemcpyAsync(&value, source, bytes, cudaMemcpyDefault, call.stream()),
             "read back the index check");
  call.check(cudaStreamSynchronize(call.stream()), "wait for the stream");
  return value;
}

}  // namespace

std::optional<bad_index> gather(gpu_call& call, const gather_problem& problem) {
  std::uint64_t* first_bad = nullptr;
  if (problem.mode == index_mode::raise) {
    first_bad = static_cast<std::uint64_t*>(call.scratch(sizeof(none_bad)));
    call.check(cudaMemsetAsync(first_bad, 0xff, sizeof(none_bad), call.stream()), "clear scratch");
  }
  const std::size_t index_bytes = problem.index_type.bytes;
  with_widest_word(problem.table, problem.out, problem.row_bytes, [&]<class Word>(Word) {
    with_unsigned(index_bytes, [&]<class Index>(Index) {
      launch_gather<Word, Index>(call, problem, first_bad);
    });
  });
  if (first_bad == nullptr) return std::nullopt;
  const std::uint64_t position = read_back(call, first_bad, sizeof(none_bad));
  if (position == none_bad) return std::nullopt;
  const auto* index = static_cast<const std::byte*>(problem.indices) + position * index_bytes;
  return bad_index{static_cast<std::int64_t>(position), read_back(call, index, index_bytes)};
}

}  // namespace lanewise::detail::on_gpu

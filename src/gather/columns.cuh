// Gathers the same short rows from many slabs, as when picking columns of a matrix. The pattern of
// sources repeats along the output, so a thread works out its own once and uses them many times.
#pragma once

#include "gather/loose_packet.cuh"
#include "gather/table_reader.cuh"

#include <lanewise/detail/launch.cuh>

#include <numeric>

namespace lanewise::detail::on_gpu {

template <class Word>
struct column_pattern {
  static constexpr int words_per_store = loose_packet<Word>::count;

  packed_range<words_per_store> range;  // of the output
  std::int64_t row_words;
  std::int64_t index_count;
  std::int64_t slab_words;     // of the table
  std::int64_t period_stores;  // a whole number of slabs
  std::int64_t period_words;   // of the table
  int periods_per_thread;

  // Where `Count` adjacent words of the output come from. Null stands for zero.
  template <int Count, class Index>
  __device__ void find_sources(const gather_arrays<Word, Index>& arrays, std::int64_t first,
                               const Word* (&sources)[Count]) const {
    const std::int64_t out_row = first / row_words;
    std::int64_t word = first - out_row * row_words;
    std::int64_t slab = out_row / index_count;
    std::int64_t position = out_row - slab * index_count;
    LANEWISE_UNROLL
    for (const Word*& source : sources) {
      const std::int64_t row = arrays.find(position, arrays.indices[position]);
      source = row == index_rule::no_row
                   ? nullptr
                   : arrays.table + (slab * slab_words + row * row_words + word);
      if (++word == row_words) word = 0, ++position;
      if (position == index_count) position = 0, ++slab;
    }
  }
};

template <class Tuning, class Word, class Index>
__global__ void __launch_bounds__(Tuning::threads)
    gather_columns_kernel(gather_arrays<Word, Index> arrays, column_pattern<Word> pattern) {
  constexpr int width = column_pattern<Word>::words_per_store;
  constexpr int in_flight = Tuning::bytes_in_flight / (width * sizeof(Word));
  const auto read = [](const Word* source, std::int64_t further) {
    typename loose_packet<Word>::held word{};
    if (source != nullptr) word = __ldg(source + further);
    return word;
  };
  if (width > 1 && grid_rank() < pattern.range.edges) {
    const Word* source[1];
    pattern.find_sources(arrays, pattern.range.edge_item(grid_rank()), source);
    arrays.out[pattern.range.edge_item(grid_rank())] = static_cast<Word>(read(source[0], 0));
  }
  const std::int64_t period = pattern.period_stores;
  const std::int64_t first =
      grid_rank() + grid_rank() / period * period * (pattern.periods_per_thread - 1);
  const std::int64_t end =
      ::min(first + pattern.periods_per_thread * period, pattern.range.packets);
  if (first >= end) return;
  const Word* sources[width];
  pattern.find_sources(arrays, pattern.range.packet_start(first), sources);

  for (std::int64_t next = first, further = 0; next < end;
       next += in_flight * period, further += in_flight * pattern.period_words) {
    loose_packet<Word> loaded[in_flight];
    LANEWISE_UNROLL
    for (int step = 0; step < in_flight; ++step) {
      LANEWISE_UNROLL
      for (int i = 0; i < width; ++i) {
        if (next + step * period < end)
          loaded[step].words[i] = read(sources[i], further + step * pattern.period_words);
      }
    }
    LANEWISE_UNROLL
    for (int step = 0; step < in_flight; ++step) {
      if (next + step * period < end)
        loaded[step].store(arrays.out + pattern.range.packet_start(next + step * period));
    }
  }
}

// `out` is [outer, index count, row words], and each slab of the table has `length` rows. Returns
// false, having queued nothing, where the pattern would repeat too seldom.
template <class Tuning, class Word, class Index>
bool gather_columns(const gpu_call& call, const gather_arrays<Word, Index>& arrays,
                    const axis_split& out, std::int64_t length) {
  using pattern = column_pattern<Word>;
  constexpr std::int64_t width = pattern::words_per_store;
  const std::int64_t out_words = out.length * out.inner;
  const std::int64_t slab_words = length * out.inner;
  const std::int64_t whole_stores = width / std::gcd(width, out_words);
  const std::int64_t slabs =
      whole_stores * divide_up(Tuning::threads * width, whole_stores * out_words);
  const std::int64_t periods = divide_up(out.outer, slabs);
  // The slabs that are read at one time must stay in the cache, whatever the indices.
  const std::int64_t cached = call.l2_bytes() / Tuning::share_of_l2 / std::int64_t{sizeof(Word)} /
                              std::max<std::int64_t>(slabs * slab_words, 1);
  const std::int64_t most = std::min<std::int64_t>(std::min(periods, cached), Tuning::most_periods);
  if (most < Tuning::least_periods) return false;
  const std::int64_t turns = divide_up(periods, most);
  const pattern plan{.range = packed_range<width>::of(arrays.out, out.outer * out_words),
                     .row_words = out.inner,
                     .index_count = out.length,
                     .slab_words = slab_words,
                     .period_stores = slabs * out_words / width,
                     .period_words = slabs * slab_words,
                     .periods_per_thread = static_cast<int>(divide_up(periods, turns))};
  launch(call, gather_columns_kernel<Tuning, Word, Index>,
         {divide_up(turns * plan.period_stores, Tuning::threads), Tuning::threads}, arrays, plan);
  return true;
}

}  // namespace lanewise::detail::on_gpu

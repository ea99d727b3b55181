// Scans down an axis with a thread for each word of columns, straight from global memory. Where
// there are enough columns to keep memory busy, no thread needs anything from another.
#pragma once

#include <lanewise/detail/gpu_tuning.hpp>
#include <lanewise/detail/packet.cuh>
#include <lanewise/detail/tile_grid.cuh>

#include <cstdint>

namespace lanewise::detail::on_gpu {

// Measured on an H200.
struct column_scan_tuning {
  static constexpr int threads = 256;  // 512 gains 5% on long columns, and loses 15% on short ones
  template <class In>
  static constexpr int rows_in_flight = sizeof(In) == 8 ? 8 : 16;
  // Below any of these, tiles in shared memory are faster.
  static constexpr int least_row_bytes = 256;
  static constexpr int least_thread_bytes = 10;
  static constexpr int least_ns_in_flight = 500;
  // A float's carry takes one rounding for each batch of rows, which must keep within its bound.
  static constexpr int most_rounded_rows = 768;
};

template <class Scanner>
struct column_scan {
  Scanner scanner;
  typename Scanner::item* out;
  std::int64_t length;
  std::int64_t inner;
  divisor words_per_row;
  int words;  // of one row of each slab
  bool exclusive;
};

// Every thread calls it. A batch's last result has the same bits as the next one's carry, so sums
// never step back.
template <int Columns, class Scanner, class In>
__device__ void scan_down(const column_scan<Scanner>& job, const In* in,
                          typename Scanner::item* out, bool has_word) {
  using item = typename Scanner::item;
  using partial = typename Scanner::partial;
  constexpr int batch = column_scan_tuning::rows_in_flight<In>;
  const Scanner& scanner = job.scanner;
  partial carries[Columns];
  LANEWISE_UNROLL
  for (partial& carry : carries) carry = scanner.identity();
  for (std::int64_t left = job.length; left > 0; left -= batch) {
    const int rows = has_word ? static_cast<int>(::min(left, std::int64_t{batch})) : 0;
    // Warps that drift apart leave the sectors that they share partly written for longer.
    __syncthreads();
    packet<In, Columns> loaded[batch];
    LANEWISE_UNROLL
    for (int row = 0; row < batch; ++row, in += job.inner) {
      if (row < rows) loaded[row].load(in);
    }
    partial totals[Columns];
    LANEWISE_UNROLL
    for (int i = 0; i < Columns; ++i) totals[i] = Scanner::rounds ? scanner.identity() : carries[i];
    const auto with_carry = [&](int i, const partial& total) {
      return Scanner::rounds ? scanner(carries[i], total) : total;
    };
    LANEWISE_UNROLL
    for (int row = 0; row < batch && row < rows; ++row, out += job.inner) {
      packet<item, Columns> results;
      LANEWISE_UNROLL
      for (int i = 0; i < Columns; ++i) {
        const partial earlier = totals[i];
        totals[i] = scanner(earlier, scanner.lift(static_cast<item>(loaded[row][i])));
        results.set(i, scanner.lower(with_carry(i, job.exclusive ? earlier : totals[i])));
      }
      results.store(out);
    }
    LANEWISE_UNROLL
    for (int i = 0; i < Columns; ++i) carries[i] = with_carry(i, totals[i]);
  }
}

template <int Columns, class Scanner, class Source>
__global__ void __launch_bounds__(column_scan_tuning::threads)
    scan_columns_kernel(const __grid_constant__ column_scan<Scanner> job, Source source) {
  const bool has_word = grid_rank() < job.words;
  const int word = has_word ? static_cast<int>(grid_rank()) : 0;
  const std::int64_t first = word / job.words_per_row * job.length * job.inner +
                             std::int64_t{word % job.words_per_row} * Columns;
  source.with_items(
      [&](const auto* in) { scan_down<Columns>(job, in + first, job.out + first, has_word); });
}

// Returns false, having queued nothing, where the columns are too few or too narrow.
template <class Scanner, class Source>
bool scan_columns(const gpu_call& call, const Scanner& scanner, const Source& source,
                  typename Scanner::item* out, const axis_split& split, bool exclusive) {
  using tuning = column_scan_tuning;
  using item = typename Scanner::item;
  constexpr std::int64_t item_bytes = sizeof(item);
  constexpr int word_columns = item_bytes < 4 ? 4 / item_bytes : 1;
  const auto [outer, length, inner] = split;
  const bool has_words = inner % word_columns == 0 && is_aligned(out, 4) &&
                         (word_columns == 1 || is_aligned(source.items(), 4));
  const std::int64_t words_per_row = has_words ? inner / word_columns : inner;
  const std::int64_t words = outer * words_per_row;
  const bool is_one_batch = length <= tuning::rows_in_flight<item>;
  const std::int64_t thread_bytes = (has_words ? word_columns : 1) * item_bytes *
                                    (is_one_batch ? length : tuning::rows_in_flight<item>);
  const bool keeps_memory_busy =
      is_one_batch || words * thread_bytes >= call.bytes_streamed_in(tuning::least_ns_in_flight);
  if (!keeps_memory_busy || thread_bytes < tuning::least_thread_bytes ||
      inner * item_bytes < tuning::least_row_bytes || words > INT32_MAX ||
      (Scanner::rounds && length > tuning::most_rounded_rows))
    return false;
  const column_scan<Scanner> job{
      scanner, out, length, inner, divisor(words_per_row), static_cast<int>(words), exclusive};
  launch(call,
         has_words ? scan_columns_kernel<word_columns, Scanner, Source>
                   : scan_columns_kernel<1, Scanner, Source>,
         {divide_up(words, tuning::threads), tuning::threads}, job, source);
  return true;
}

}  // namespace lanewise::detail::on_gpu

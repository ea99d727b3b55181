// Finishes a staged tile's short segments with a thread for each result. Unlike a team's walk, that
// needs no search and no scan, and adjacent threads store adjacent results.
#pragma once

#include "segments/staged_job.cuh"

namespace lanewise::detail::on_gpu {

template <class Tuning, class Reducer>
class short_segments {
  using item = typename Reducer::item;
  using partial = typename Reducer::partial;
  using number = typename word_total<Reducer>::number;

 public:
  // Both arrays are in shared memory. Segment `s` has the rows from ends[s - 1] up to ends[s].
  __device__ short_segments(const staged_job<Reducer>& job, const strip_place& place,
                            const item* rows, const int* ends, int count)
      : job_(job), place_(place), rows_(rows), ends_(ends), count_(count) {}

  // Every thread calls it, and gets the same answer. A long segment would keep the block waiting.
  [[nodiscard]] __device__ bool are_worthwhile() const {
    if (count_ * place_.columns < Tuning::least_short_results) return false;
    bool has_long = false;
#pragma unroll 1
    for (auto segment = static_cast<int>(threadIdx.x); segment < count_; segment += Tuning::threads)
      has_long |= ends_[segment] - ends_[segment - 1] > Tuning::most_short_rows;
    return __syncthreads_or(has_long) == 0;
  }

  // Every thread calls it. Leaves out the tile's first `skipped` segments. The tile's results
  // lie within 2^31 items.
  __device__ void reduce(std::int64_t first_segment, int skipped) const {
    const int width = job_.strip_columns.value();
    const auto inner = static_cast<int>(job_.split.inner);
    const std::int64_t first_slot = job_.slot_of(place_, first_segment, 0);
#pragma unroll 1
    for (int result = skipped * width + static_cast<int>(threadIdx.x); result < count_ * width;
         result += Tuning::threads) {
      const int segment = result / job_.strip_columns;
      const int column = result - segment * width;
      if (column >= place_.columns) continue;
      const int start = ends_[segment - 1];
      const int length = ends_[segment] - start;
      const number total = total_of(rows_ + start * job_.layout.row_pitch + column, length);
      job_.store(first_slot + (segment * inner + column), static_cast<partial>(total), length);
    }
  }

 private:
  [[nodiscard]] __device__ number combined(number a, number b) const {
    return static_cast<number>(job_.reducer(a, b));
  }

  [[nodiscard]] __device__ number total_of(const item* first, int length) const {
    const int pitch = job_.layout.row_pitch;
    const auto row = [&](int i) {
      return static_cast<number>(job_.reducer.lift(first[i * pitch], 0));
    };
    auto total = static_cast<number>(job_.reducer.identity());
#pragma unroll 1
    for (; length >= 4; length -= 4, first += 4 * pitch)
      total = combined(total, combined(combined(row(0), row(1)), combined(row(2), row(3))));
    if (length == 0) return total;
    // The last rows are read with no branch between them, and one of them perhaps twice.
    const auto identity = static_cast<number>(job_.reducer.identity());
    const number rest[]{row(0), row(length / 2), row(length - 1)};
    return combined(combined(total, rest[0]),
                    combined(length > 1 ? rest[1] : identity, length > 2 ? rest[2] : identity));
  }

  const staged_job<Reducer>& job_;
  const strip_place& place_;
  const item* rows_;
  const int* ends_;
  int count_;
};

}  // namespace lanewise::detail::on_gpu

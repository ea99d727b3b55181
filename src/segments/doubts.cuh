// The results of an exact sum of rows that their enclosures left in doubt. The row kernel only
// notes them, a bit each. Two more launches add their members again, in digits: a thread for each
// result of a short segment, and a block for each of a long one.
#pragma once

#include "block/load.cuh"
#include "block/scan.cuh"
#include "exact/digits.cuh"
#include "gpu/overlap.cuh"
#include "segments/row_job.cuh"

namespace lanewise::detail::on_gpu {

// Results are numbered by segment, then by thread of the row kernel, then by that thread's column.
struct doubt_list {
  static constexpr int threads = 128;
  static constexpr int most_short_members = 1024;

  unsigned* bits;
  std::int64_t words;
  unsigned long long* long_count;
  std::int64_t* long_results;

  // `columns` has a bit for each result from `first`. They lie in one word.
  __device__ void note(std::int64_t first, unsigned columns) const {
    const auto number = static_cast<std::uint64_t>(first);
    atomicOr(&bits[number / warp_size], columns << number % warp_size);
  }
};

template <class Fold>
class doubted_result {
  using item = typename Fold::item;
  using adder = exact_adder<item, doubt_list::threads>;

 public:
  static constexpr int digit_rows = adder::rows;

  __device__ doubted_result(const row_job<Fold>& job, std::int64_t result) : job_(job) {
    const std::int64_t thread = result / Fold::items;
    const std::int64_t segment = thread / job.layout.groups();
    const auto own = job.layout.columns_of(thread % job.layout.groups());
    const auto item_of = [&](column_places places) {
      return places.first + result % Fold::items * places.step;
    };
    values_ = job.in + (job.is_scalar ? 0 : item_of(job.layout.places_of(own, job.in_length)));
    slot_ = job.row_of(segment) * job.width + item_of(job.layout.places_of(own, job.out_length));
    first_ = job.offsets[segment];
    end_ = job.offsets[segment + 1];
  }

  [[nodiscard]] __device__ bool is_long() const {
    return end_ - first_ > doubt_list::most_short_members;
  }

  // Sets a column of digits to the sum of members `first`, `first + stride` and so on. All are
  // rows, since a scatter leaves padding out. The old value goes with member 0.
  __device__ void add_members(int first, int stride, std::int64_t* digits) const {
    constexpr int in_flight = 8;
    constexpr int most_rounds = digits_for<item>::most_additions / in_flight - 1;
    adder sum(digits);
    packet<item, 1> old{};
    if (first == 0 && job_.updates_out) old.load(static_cast<const item*>(job_.out) + slot_);
    int rounds = 0;
    for (std::int64_t k = first_ + first; k < end_; k += std::int64_t{in_flight} * stride) {
      const some_members members{k, stride,
                                 static_cast<int>(::min(end_ - k, std::int64_t{INT32_MAX}))};
      std::uint64_t rows[in_flight];
      load_tile(bits_of(job_.members), members, rows);
      packet<item, 1> loaded[in_flight];
      LANEWISE_UNROLL
      for (int i = 0; i < in_flight; ++i) {
        if (members.has(i)) loaded[i].load(values_ + rows[i] * job_.row_pitch());
      }
      LANEWISE_UNROLL
      for (int i = 0; i < in_flight && members.has(i); ++i) sum.add(loaded[i]);
      if (++rounds == most_rounds) sum.settle(true), rounds = 0;
    }
    if (first == 0) sum.add(old);
    sum.settle(stride > 1);
  }

  __device__ void write(std::int64_t* digits) const {
    constexpr float_format format = format_of<item>;
    format.store(
        job_.out, slot_,
        round_column<item>(digit_column<doubt_list::threads>{digits}, end_ - first_ + 1, format));
  }

 private:
  struct some_members {
    std::int64_t first;
    int stride;
    int left;

    [[nodiscard]] __device__ bool has(int i) const { return i * stride < left; }
    [[nodiscard]] __device__ std::int64_t position(int i) const { return first + i * stride; }
  };

  const row_job<Fold>& job_;
  const item* values_;
  std::int64_t slot_;
  std::int64_t first_;
  std::int64_t end_;
};

// The place of the set bit that has `rank` others below it.
__device__ inline int place_of_set_bit(unsigned word, int rank) {
  int place = 0;
  LANEWISE_UNROLL
  for (int step = warp_size / 2; step > 0; step /= 2)
    place += __popc(word << (warp_size - place - step)) <= rank ? step : 0;
  return place;
}

// Each thread reads a word of the bits, and the block deals the doubts out evenly.
template <class Fold>
__global__ void __launch_bounds__(doubt_list::threads)
    settle_short_doubts_kernel(const __grid_constant__ row_job<Fold> job) {
  constexpr int threads = doubt_list::threads;
  __shared__ std::int64_t digits[doubted_result<Fold>::digit_rows * threads];
  __shared__ unsigned words[threads];
  __shared__ int doubts_before[threads];
  const doubt_list& doubts = job.fold.doubts;
  let_next_kernel_start();
  wait_for_previous_kernel();
  const unsigned own_word = grid_rank() < doubts.words ? doubts.bits[grid_rank()] : 0;
  if (__syncthreads_or(own_word != 0) == 0) return;
  const auto [before, count] = block_sums<threads>(__popc(own_word));
  words[threadIdx.x] = own_word;
  doubts_before[threadIdx.x] = before;
  __syncthreads();

  for (auto rank = static_cast<int>(threadIdx.x); rank < count; rank += threads) {
    int word = 0;
    LANEWISE_UNROLL
    for (int step = threads / 2; step > 0; step /= 2)
      word += doubts_before[word + step] <= rank ? step : 0;
    const std::int64_t number = (std::int64_t{blockIdx.x} * threads + word) * warp_size +
                                place_of_set_bit(words[word], rank - doubts_before[word]);
    const doubted_result result(job, number);
    if (result.is_long()) {
      doubts.long_results[atomicAdd(doubts.long_count, 1)] = number;
    } else {
      result.add_members(0, 1, digits + threadIdx.x);
      result.write(digits + threadIdx.x);
    }
  }
}

template <class Fold>
__global__ void __launch_bounds__(doubt_list::threads)
    settle_long_doubts_kernel(const __grid_constant__ row_job<Fold> job) {
  constexpr int threads = doubt_list::threads;
  constexpr int rows = doubted_result<Fold>::digit_rows;
  __shared__ std::int64_t digits[rows * threads];
  const doubt_list& doubts = job.fold.doubts;
  wait_for_previous_kernel();
  for (std::uint64_t i = blockIdx.x; i < *doubts.long_count; i += gridDim.x) {
    const doubted_result result(job, doubts.long_results[i]);
    result.add_members(static_cast<int>(threadIdx.x), threads, digits + threadIdx.x);
    add_up_block<threads, rows>(digits);
    if (threadIdx.x == 0) result.write(digits);
  }
}

}  // namespace lanewise::detail::on_gpu

#include "cpu/run_writer.hpp"
#include "cpu/tiles.hpp"
#include "reverse/problem.hpp"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reverse/cpu.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "cpu/stream_line.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::detail::on_cpu::HWY_NAMESPACE {
namespace {

constexpr std::int64_t chunk_bytes = run_writer::chunk_bytes;

// Reverses rows into a buffer, which it may overshoot. It reads nothing before `floor`.
class row_reverser {
  static constexpr int step_bytes = 16;

 public:
  // It prefetches what lies `ahead` of each step.
  row_reverser(const reverse_problem& problem, const std::byte* floor, std::int64_t ahead,
               run_writer* writer = nullptr)
      : floor_(floor),
        ahead_(ahead),
        writer_(writer),
        row_bytes_(problem.row_bytes),
        slab_bytes_(problem.length * problem.row_bytes) {
    if (row_bytes_ > step_bytes) return;
    // One shuffle moves as many whole rows as fit, or whole slabs if they are shorter still.
    const auto row = static_cast<int>(row_bytes_);
    const int unit =
        slab_bytes_ <= step_bytes ? static_cast<int>(slab_bytes_) : step_bytes / row * row;
    for (; advance_ + unit <= step_bytes; advance_ += unit) {
      for (int to = 0; to < unit; to += row) {
        for (int byte = 0; byte < row; ++byte)
          order_.data()[advance_ + to + byte] =
              static_cast<std::uint8_t>(advance_ + unit - row - to + byte);
      }
    }
    for (std::uint8_t& place : order_) place += static_cast<std::uint8_t>(step_bytes - advance_);
  }

  // The rows in the `bytes` before `end`, which lie in one slab.
  void rows(std::byte* to, const std::byte* end, std::int64_t bytes) const {
    if (row_bytes_ <= step_bytes) return shuffle(to, end, -advance_, bytes);
    for (std::int64_t done = 0; done < bytes; done += row_bytes_) {
      prefetch(end - done - row_bytes_, ahead_, row_bytes_);
      std::copy_n(end - done - row_bytes_, row_bytes_, to + done);
    }
  }

  // Where whole rows fill a step, exchanges the first of the `bytes` from `front` with the last
  // ones before `back`, with no buffer. Returns how many.
  std::int64_t swap_vectors([[maybe_unused]] std::byte* front, [[maybe_unused]] std::byte* back,
                            [[maybe_unused]] std::int64_t bytes) const {
    std::int64_t done = 0;
#if HWY_TARGET != HWY_SCALAR
    // Reversing the halves of a wider vector is slow on some processors, and memory is the limit.
    const hn::Full128<std::uint8_t> d;
    const auto order = hn::Load(d, order_.data());
    const bool prefetches = !processor.prefers_near_prefetches;
    for (const std::int64_t end = advance_ == step_bytes ? bytes : 0; done + line_bytes <= end;
         done += line_bytes) {
      auto* first = reinterpret_cast<std::uint8_t*>(front + done);
      auto* last = reinterpret_cast<std::uint8_t*>(back - done - step_bytes);
      if (prefetches) prefetch(first, prefetch_distance), prefetch(last, -prefetch_distance);
      HWY_UNROLL(4)
      for (std::int64_t i = 0; i < line_bytes; i += step_bytes) {
        const auto held = hn::LoadU(d, first + i);
        hn::StoreU(hn::TableLookupBytes(hn::LoadU(d, last - i), order), d, first + i);
        hn::StoreU(hn::TableLookupBytes(held, order), d, last - i);
      }
    }
#endif
    return done;
  }

  void slabs(std::byte* to, const std::byte* first, std::int64_t bytes) const {
    std::int64_t done = 0;
    if (slab_bytes_ <= step_bytes && bytes >= advance_) {
      done = bytes / advance_ * advance_;
      shuffle(to, first + advance_, advance_, done);
    }
    for (; done < bytes; done += slab_bytes_) {
      if (slab_bytes_ > step_bytes) {
        rows(to + done, first + done + slab_bytes_, slab_bytes_);
      } else {
        shuffle_by_bytes(to + done, first + done, 0, slab_bytes_);
      }
    }
  }

 private:
  // Each step takes the 16 bytes before `end`, and then moves that by `stride`.
  void shuffle(std::byte* to, const std::byte* end, std::int64_t stride, std::int64_t bytes) const {
    const std::byte* const floor = floor_;
    const std::int64_t advance = advance_;
    std::int64_t done = 0;
    std::int64_t at = end - floor;
#if HWY_TARGET != HWY_SCALAR
    for (; done < bytes && stride > 0 && at < line_bytes; done += advance, at += stride)
      shuffle_by_bytes(to + done, floor, at - advance, advance);
    const hn::Full128<std::uint8_t> d;
    const auto order = hn::Load(d, order_.data());
    const auto step = [&]() HWY_ATTR {
      const auto loaded =
          hn::LoadU(d, reinterpret_cast<const std::uint8_t*>(floor + at - step_bytes));
      hn::StoreU(hn::TableLookupBytes(loaded, order), d,
                 reinterpret_cast<std::uint8_t*>(to + done));
      done += advance, at += stride;
    };
    while (done + 3 * advance < bytes && at >= line_bytes) {
      prefetch(floor, at + ahead_);
      step(), step(), step(), step();
      if (writer_ != nullptr)
        writer_->keep_up(to + done, [](std::byte* target, const std::byte* source)
                                        HWY_ATTR { stream_line(target, source); });
    }
    prefetch(floor, at + ahead_);
    while (done < bytes && at >= step_bytes) step();
#endif
    for (; done < bytes; done += advance, at += stride)
      shuffle_by_bytes(to + done, floor, at - advance, std::min(advance, bytes - done));
  }

  // The first `bytes` of the step whose rows start `start` bytes from `base`.
  void shuffle_by_bytes(std::byte* to, const std::byte* base, std::int64_t start,
                        std::int64_t bytes) const {
    for (std::int64_t i = 0; i < bytes; ++i)
      to[i] = base[start + order_.data()[i] - (step_bytes - advance_)];
  }

  const std::byte* floor_;
  std::int64_t ahead_;
  run_writer* writer_;  // of the buffer, if it has one
  std::int64_t row_bytes_;
  std::int64_t slab_bytes_;
  int advance_ = 0;
  alignas(step_bytes) std::array<std::uint8_t, step_bytes> order_{};
};

// For slabs that fit a chunk, in place or not.
void reverse_short_slabs(const reverse_problem& problem, const tile& own, bool streams) {
  const std::int64_t slab_bytes = problem.length * problem.row_bytes;
  const std::int64_t bytes = own.slabs * slab_bytes;
  const std::byte* in = static_cast<const std::byte*>(problem.in) + own.first_slab * slab_bytes;
  run_writer out(static_cast<std::byte*>(problem.out) + own.first_slab * slab_bytes, streams);
  const row_reverser reverser(problem, in, prefetch_distance, &out);
  const std::int64_t most = chunk_bytes / slab_bytes * slab_bytes;
  for (std::int64_t done = 0; done < bytes; done += most) {
    const std::int64_t now = std::min(most, bytes - done);
    reverser.slabs(out.room(), in + done, now);
    out.commit(now);
  }
}

void copy_reversed(const reverse_problem& problem, const tile& own, bool streams) {
  const std::int64_t row_bytes = problem.row_bytes;
  const auto* in = static_cast<const std::byte*>(problem.in);
  run_writer out(static_cast<std::byte*>(problem.out) +
                     (own.first_slab * problem.length + own.first_row) * row_bytes +
                     own.first_column,
                 streams);
  // What comes next lies below, or else at the same place in the next slab.
  const row_reverser reverser(problem, in,
                              own.slabs > 1 ? own.rows * row_bytes : -prefetch_distance, &out);
  const std::int64_t most = chunk_bytes / row_bytes * row_bytes;
  const std::int64_t bytes = own.rows * row_bytes;
  for (std::int64_t slab = own.first_slab; slab < own.first_slab + own.slabs; ++slab) {
    const std::byte* end = in + ((slab + 1) * problem.length - own.first_row) * row_bytes;
    for (std::int64_t done = 0; most == 0 && done < bytes; done += row_bytes)
      out.copy(end - done - row_bytes + own.first_column, own.columns);
    for (std::int64_t done = 0; most > 0 && done < bytes; done += most) {
      const std::int64_t now = std::min(most, bytes - done);
      reverser.rows(out.room(), end - done, now);
      out.commit(now);
    }
  }
}

// The tile lies in the first half of the axis, and changes places with its mirror image.
void swap_reversed(const reverse_problem& problem, const tile& own) {
  const std::int64_t row_bytes = problem.row_bytes;
  const std::int64_t most = chunk_bytes / row_bytes * row_bytes;
  const std::int64_t bytes = own.rows * row_bytes;
  for (std::int64_t slab = own.first_slab; slab < own.first_slab + own.slabs; ++slab) {
    std::byte* front =
        static_cast<std::byte*>(problem.out) + (slab * problem.length + own.first_row) * row_bytes;
    std::byte* back = front + (problem.length - 2 * own.first_row) * row_bytes;
    for (std::int64_t done = 0; most == 0 && done < bytes; done += row_bytes) {
      std::byte* first = front + done + own.first_column;
      std::swap_ranges(first, first + own.columns, back - done - row_bytes + own.first_column);
    }
    const row_reverser of_front(problem, front, prefetch_distance);
    const row_reverser of_back(problem, back - bytes, -prefetch_distance);
    for (std::int64_t done = of_front.swap_vectors(front, back, bytes); most > 0 && done < bytes;
         done += most) {
      const std::int64_t now = std::min(most, bytes - done);
      std::array<std::byte, chunk_bytes + run_writer::overshoot_bytes> new_front;
      std::array<std::byte, chunk_bytes + run_writer::overshoot_bytes> new_back;
      of_back.rows(new_front.data(), back - done, now);
      of_front.rows(new_back.data(), front + done + now, now);
      std::copy_n(new_front.data(), now, front + done);
      std::copy_n(new_back.data(), now, back - done - now);
    }
  }
}

void reverse_tiles(cpu on, const reverse_problem& problem) {
  const std::int64_t slab_bytes = problem.length * problem.row_bytes;
  const bool in_place = problem.in == problem.out;
  const bool streams = !in_place && problem.outer * slab_bytes >= run_writer::least_streamed_bytes;
  const bool swaps = in_place && slab_bytes > chunk_bytes;
  const tiling tiles(
      {problem.outer, swaps ? problem.length / 2 : problem.length, problem.row_bytes}, 1,
      piece_bytes);
  tiles.for_each(on, [&](const tile& own) {
    if (swaps) return swap_reversed(problem, own);
    slab_bytes <= chunk_bytes ? reverse_short_slabs(problem, own, streams)
                              : copy_reversed(problem, own, streams);
  });
}

}  // namespace
}  // namespace lanewise::detail::on_cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lanewise::detail::on_cpu {

HWY_EXPORT(reverse_tiles);

void reverse(cpu on, const reverse_problem& problem) {
  HWY_DYNAMIC_DISPATCH(reverse_tiles)(on, problem);
}

}  // namespace lanewise::detail::on_cpu
#endif

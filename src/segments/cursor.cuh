#pragma once

#include "block/load.cuh"
#include "segments/merge_path.cuh"
#include "segments/offset_checks.cuh"

namespace lanewise::detail::on_gpu {

// One thread's way through its segments of a block's share, which the threads take in turns. The
// block leaves the last one unfinished. Segments may be a few bytes long, so the usual step is a
// handful of instructions, on offsets that were requested a turn before.
template <class Offset, class Tuning>
class segment_cursor {
  static constexpr int threads = Tuning::threads;

 public:
  // `found` is in shared memory.
  __device__ segment_cursor(const offset_list& offsets, std::int64_t segments, const share& own,
                            offset_check& found)
      : offsets_(offsets),
        own_(own),
        found_(found),
        bits_(static_cast<const Offset*>(offsets.address(own.from.segment))),
        readable_(static_cast<int>(::min(own.to.segment + 1, segments) - own.from.segment)),
        low_(static_cast<Offset>(own.from.item)),
        high_(static_cast<Offset>(own.to.item)),
        base_(static_cast<Offset>(own.base)),
        turn(static_cast<int>(threadIdx.x) - threads) {
    request();
    advance();
  }

  __device__ void advance() {
    turn += threads;
    first = static_cast<int>(first_bits_ - base_);
    end = static_cast<int>(end_bits_ - base_);
    if (turn >= readable_ || first_bits_ < low_ || end_bits_ < first_bits_ || end_bits_ > high_)
        [[unlikely]]
      confine();
    request();
  }

  // Calls `action(first, end)` for this segment, and for the later ones that start before `stop`.
  // Those are not checked, since the cursor has yet to reach them: `end` may be anything.
  template <class Action>
  __device__ void look_ahead(int stop, Action action) const {
    constexpr int in_flight = Tuning::turns_in_flight;
    if (first >= stop) return;
    action(first, end);
    for (int later = turn + threads; later < readable_; later += in_flight * threads) {
      Offset firsts[in_flight];
      Offset ends[in_flight];
      LANEWISE_UNROLL
      for (int i = 0; i < in_flight; ++i) {
        if (later + i * threads >= readable_) break;
        firsts[i] = __ldg(bits_ + later + i * threads);
        ends[i] = __ldg(bits_ + later + i * threads + 1);
      }
      LANEWISE_UNROLL
      for (int i = 0; i < in_flight; ++i) {
        if (later + i * threads >= readable_) return;
        if (firsts[i] - base_ < static_cast<Offset>(stop)) {
          action(static_cast<int>(firsts[i] - base_),
                 static_cast<int>(::min(ends[i] - base_, Offset{INT32_MAX})));
        } else if (!offsets_.is_negative(firsts[i])) {
          return;
        }
      }
    }
  }

  // Every thread calls it. Asks L2 for the offsets of so many segments after the current turn's.
  __device__ void prefetch(int segments) const {
    constexpr int line_offsets = cache_line_bytes / sizeof(Offset);
    const int ahead = static_cast<int>(threadIdx.x) * line_offsets;
    const int later = turn - static_cast<int>(threadIdx.x) + threads + ahead;
    if (ahead < segments && later < readable_) prefetch_to_l2(bits_ + later);
  }

 private:
  __device__ void request() {
    if (turn + threads >= readable_) return;
    const Offset* next = bits_ + (turn + threads);
    first_bits_ = __ldg(next);
    end_bits_ = __ldg(next + 1);
  }

  // For segments at the ends of the share, and for bad offsets.
  __device__ void confine() {
    std::int64_t begin = own_.to.item;
    std::int64_t finish = begin;
    if (turn < readable_) {
      begin = offsets_.confine(first_bits_);
      finish = offsets_.confine(end_bits_);
      if (!offsets_.in_range(end_bits_) || end_bits_ < first_bits_) {
        const std::int64_t position =
            own_.from.segment + turn + (offsets_.in_range(first_bits_) ? 1 : 0);
        atomicMin(reinterpret_cast<unsigned long long*>(&found_.first_bad), position);
        if (finish < begin) found_.decreases = true;
      }
    }
    const auto local = [this](std::int64_t item) {
      return static_cast<int>(::min(::max(item, own_.from.item), own_.to.item) - own_.base);
    };
    first = local(begin);
    end = local(::max(begin, finish));
  }

  const offset_list& offsets_;
  const share& own_;
  offset_check& found_;
  const Offset* bits_;
  int readable_;
  Offset low_;
  Offset high_;
  Offset base_;
  Offset first_bits_ = 0;
  Offset end_bits_ = 0;

 public:
  int turn;       // the segment, counted from the share's first
  int first = 0;  // its items, counted from the share's base
  int end = 0;
};

}  // namespace lanewise::detail::on_gpu

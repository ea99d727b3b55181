#pragma once

#include "gpu/read_back.cuh"
#include "segments/merge_path.cuh"

namespace lanewise::detail::on_gpu {

// What a block found wrong with its offsets.
struct alignas(16) offset_check {
  std::uint64_t first_bad;
  bool decreases;  // even once confined

  __device__ offset_check operator()(const offset_check& a, const offset_check& b) const {
    return {::min(a.first_bad, b.first_bad), a.decreases || b.decreases};
  }
};

// One thread's way through every `Threads`-th segment of a block's share, the last of which the
// block leaves unfinished. Segments may be a few bytes long, so the usual step is a handful of
// instructions, on offsets that were requested a turn before.
template <class Offset, int Threads>
class segment_cursor {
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
        turn(static_cast<int>(threadIdx.x) - Threads) {
    request();
    advance();
  }

  __device__ void advance() {
    turn += Threads;
    first = static_cast<int>(first_bits_ - base_);
    end = static_cast<int>(end_bits_ - base_);
    if (turn >= readable_ || first_bits_ < low_ || end_bits_ < first_bits_ || end_bits_ > high_)
        [[unlikely]]
      confine();
    request();
  }

 private:
  __device__ void request() {
    if (turn + Threads >= readable_) return;
    const Offset* next = bits_ + (turn + Threads);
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

// Most pages are only read, or have each byte touched by one thread. Nothing can race there, so
// their accesses are only logged, a warp's at a time, and no record is made for each cell.
#pragma once

#include "sim/checks/byte_mask.hpp"

namespace lanewise::sim {

struct logged_access {
  static constexpr std::uint16_t contiguous = UINT16_MAX;

  access_record of_warp;  // as lane 0 would record it
  tick barrier;           // its block's last
  lane_mask lanes;
  std::uint16_t first;    // the offset of its first lane
  std::uint16_t offsets;  // an index, unless it is `contiguous`
  std::uint8_t bytes;
  access_kind kind;
};

class access_log {
 public:
  // Returns false if it might race with an earlier access, or its lanes with each other. The log
  // can then only be read.
  bool add_if_apart(const page_access& now, access_record of_warp, tick barrier,
                    const record_format& format);
  void clear();

  [[nodiscard]] const std::vector<logged_access>& entries() const { return entries_; }

  [[nodiscard]] std::size_t offset_of(const logged_access& one, unsigned lane) const {
    if (one.offsets != logged_access::contiguous) return offsets_[one.offsets][lane];
    return one.first + std::size_t{lane - first_lane(one.lanes)} * one.bytes;
  }

  // Calls `action` with an offset and a count of bytes.
  template <class Action>
  void for_each_range(const logged_access& one, Action action) const {
    if (one.offsets == logged_access::contiguous)
      return action(one.first, std::size_t{lane_count(one.lanes)} * one.bytes);
    for (const unsigned lane : lanes_in(one.lanes)) action(offsets_[one.offsets][lane], one.bytes);
  }

 private:
  using lane_offsets = std::array<std::uint16_t, warp_size>;

  enum family : std::uint8_t { reads, stores, atomics };

  struct touched_bytes {
    std::array<byte_mask, 3> by_family;
    byte_mask by_several;  // threads, perhaps
  };

  static family family_of(access_kind kind);
  [[nodiscard]] bool repeats_earlier(std::size_t index, const record_format& format) const;
  bool mark(std::size_t index, const record_format& format);

  std::vector<logged_access> entries_;
  std::vector<lane_offsets> offsets_;
  unsigned families_ = 0;  // a bit for each
  // Made only when it is needed, from the first `marked_` entries.
  std::unique_ptr<touched_bytes> touched_;
  std::size_t marked_ = 0;
};

}  // namespace lanewise::sim

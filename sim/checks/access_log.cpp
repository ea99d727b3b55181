#include "sim/checks/access_log.hpp"

namespace lanewise::sim {
namespace {

// As in `x[i] += y[i]`, a thread mostly returns to a place soon, if at all.
constexpr std::size_t most_entries_back = 4;

LANEWISE_VECTORISED void narrow_to_offsets(std::array<std::uint16_t, warp_size>& offsets,
                                           const lane_values& addresses) {
  for (unsigned lane = 0; lane < warp_size; ++lane)
    offsets[lane] = static_cast<std::uint16_t>(addresses[lane] % page_bytes);
}

}  // namespace

access_log::family access_log::family_of(access_kind kind) {
  if (kind == access_kind::read) return reads;
  return kind == access_kind::write ? stores : atomics;
}

// Whether each of its threads has just touched the same bytes.
bool access_log::repeats_earlier(std::size_t index, const record_format& format) const {
  const logged_access& now = entries_[index];
  const agent_epoch by = format.epoch_in(now.of_warp);
  for (std::size_t back = 1; back <= std::min(index, most_entries_back); ++back) {
    const logged_access& earlier = entries_[index - back];
    const agent_epoch earlier_by = format.epoch_in(earlier.of_warp);
    if (earlier_by.block != by.block || earlier_by.agent != by.agent) return false;
    if (earlier.bytes != now.bytes || (now.lanes & ~earlier.lanes) != 0 ||
        offset_of(earlier, first_lane(now.lanes)) != now.first)
      continue;
    bool same = true;
    if (now.offsets != logged_access::contiguous || earlier.offsets != logged_access::contiguous) {
      for (const unsigned lane : lanes_in(now.lanes))
        same &= offset_of(earlier, lane) == offset_of(now, lane);
    }
    if (same) return true;
  }
  return false;
}

// Returns whether no other thread's access conflicts with the entry.
bool access_log::mark(std::size_t index, const record_format& format) {
  const logged_access& now = entries_[index];
  const family own = family_of(now.kind);
  const bool repeats = repeats_earlier(index, format);
  auto& [by_family, by_several] = *touched_;
  std::uint64_t conflicts = 0;
  for_each_range(now, [&](std::size_t first, std::size_t count) {
    byte_mask::for_each_word(first, count, [&](std::size_t word, std::uint64_t bits) {
      const std::uint64_t rivals = by_family[stores].word(word) |
                                   (own != reads ? by_family[reads].word(word) : 0) |
                                   (own != atomics ? by_family[atomics].word(word) : 0);
      if (!repeats) by_several.word(word) |= (rivals | by_family[own].word(word)) & bits;
      conflicts |= rivals & bits & by_several.word(word);
      by_family[own].word(word) |= bits;
    });
  });
  return conflicts == 0;
}

bool access_log::add_if_apart(const page_access& now, access_record of_warp, tick barrier,
                              const record_format& format) {
  logged_access& added = entries_.emplace_back(
      of_warp, barrier, now.lanes, static_cast<std::uint16_t>(now.offset(first_lane(now.lanes))),
      logged_access::contiguous, static_cast<std::uint8_t>(now.bytes), now.type.kind);
  if (!now.contiguous) {
    added.offsets = static_cast<std::uint16_t>(offsets_.size());
    narrow_to_offsets(offsets_.emplace_back(), now.addresses);
  }
  families_ |= 1U << family_of(now.type.kind);
  if (families_ == 1U << reads || families_ == 1U << atomics) return true;
  if (!touched_) touched_ = std::make_unique<touched_bytes>();
  bool apart = true;
  while (marked_ < entries_.size()) apart = mark(marked_++, format);
  if (!apart) entries_.pop_back();
  return apart;
}

void access_log::clear() {
  entries_.clear();
  offsets_.clear();
  families_ = 0;
  if (marked_ != 0) *touched_ = {};
  marked_ = 0;
}

}  // namespace lanewise::sim

#include "sim/context/repeats.hpp"

namespace lanewise::sim {
namespace {

constexpr std::size_t most_launches = 16;
constexpr std::size_t most_fills = 16;
constexpr std::uint64_t least_fill_bytes = 16 * page_bytes;
constexpr std::size_t most_pages_saved = (std::size_t{64} << 20) / page_bytes;
// After this many, a call is taken to move on each time, as a solver's step does.
constexpr unsigned most_misses_in_a_row = 3;

bool is_same_call(const kernel_call& a, const kernel_call& b) {
  return a.code == b.code && a.shape == b.shape && a.parameters == b.parameters;
}

std::uint64_t hash_of_pages(const storage& buffer, const std::vector<std::uint64_t>& pages) {
  std::uint64_t hash = 0;
  for (const std::uint64_t page : pages) hash = buffer.hash_of_page(page, hash);
  return hash;
}

}  // namespace

storage* repeat_cache::live(const buffer_use& use) const {
  storage* buffer = gpu_.memory.holding(use.label->address);
  return buffer != nullptr && buffer->label == use.label ? buffer : nullptr;
}

// Not every store of the host's can be seen, so its memory is always hashed.
bool repeat_cache::holds_the_same(remembered_launch& earlier) const {
  return std::ranges::all_of(earlier.buffers, [&](buffer_use& use) {
    storage* buffer = live(use);
    if (buffer == nullptr) return false;
    if (!buffer->host_visible() && use.unchanged_at_version == buffer->version) return true;
    if (hash_of_pages(*buffer, use.pages) != use.hash_before) return false;
    use.unchanged_at_version = buffer->version;
    return true;
  });
}

// Whether its last footprints lie as it left them, so that they can stand for the new launch too.
bool repeat_cache::is_undisturbed(const remembered_launch& earlier,
                                  const vector_clock& start) const {
  return start.covers(earlier.label->when) &&
         std::ranges::all_of(earlier.buffers, [&](const buffer_use& use) {
           const storage& buffer = *live(use);
           return use.after.empty() && !buffer.host_visible() &&
                  buffer.footprints_version == use.footprints_version;
         });
}

bool repeat_cache::meets_other_commands(const remembered_launch& earlier,
                                        const vector_clock& start) const {
  return std::ranges::any_of(earlier.buffers, [&](const buffer_use& use) {
    const storage& buffer = *live(use);
    return std::ranges::any_of(use.pages, [&](std::uint64_t page) {
      return std::ranges::any_of(buffer.page_at(page).footprints,
                                 [&](const footprint& one) { return !start.covers(one.by->when); });
    });
  });
}

void repeat_cache::redo(remembered_launch& earlier, const label_pointer& label,
                        const vector_clock& start) {
  for (buffer_use& use : earlier.buffers) {
    storage& buffer = *live(use);
    for (const storage::snapshot& page : use.after) page.restore();
    if (!use.after.empty()) ++buffer.version;
    for (std::size_t i = 0; i < use.pages.size(); ++i) {
      for (footprint& one : use.footprints[i]) {
        one.by = label;
        add_footprint(buffer.page_at(use.pages[i]).footprints, one, start, gpu_.settled);
      }
    }
    use.footprints_version = ++buffer.footprints_version;
  }
  earlier.label = label;
}

void repeat_cache::expect_to_record(remembered_launch& earlier) const {
  earlier.label = nullptr;
  earlier.knows_before =
      earlier.misses < most_misses_in_a_row || std::has_single_bit(earlier.misses);
  earlier.finding_counts = gpu_.findings.counts();
  ++earlier.misses;
  for (buffer_use& use : earlier.buffers) {
    storage* buffer = live(use);
    earlier.knows_before &= buffer != nullptr;
    if (earlier.knows_before) use = {use.label, use.pages, hash_of_pages(*buffer, use.pages)};
  }
}

bool repeat_cache::replay(const kernel_call& call, const label_pointer& label,
                          const vector_clock& start, std::set<storage*>& host_buffers_touched) {
  const auto found = std::ranges::find_if(
      launches_, [&](const auto& one) { return is_same_call(one.call, call); });
  if (found == launches_.end()) {
    launches_.emplace_front(call);
    if (launches_.size() > most_launches) launches_.pop_back();
    return false;
  }
  launches_.splice(launches_.begin(), launches_, found);
  remembered_launch& earlier = *found;
  if (!earlier.label || !holds_the_same(earlier)) {
    expect_to_record(earlier);
    return false;
  }
  if (is_undisturbed(earlier, start)) {
    *earlier.label = *label;
  } else if (!meets_other_commands(earlier, start)) {
    redo(earlier, label, start);
  } else {
    expect_to_record(earlier);
    return false;
  }
  earlier.misses = 0;
  gpu_.counted.add(earlier.counted);
  gpu_.findings.repeat(earlier.finding_counts);
  for (const buffer_use& use : earlier.buffers) {
    if (live(use)->host_visible()) host_buffers_touched.insert(live(use));
  }
  return true;
}

void repeat_cache::record(const grid& completed, const label_pointer& label) {
  remembered_launch& latest = launches_.front();
  std::vector<buffer_use> touched;
  for (const auto& [address, pages] : completed.pages_touched()) {
    const storage* buffer = gpu_.memory.holding(address);
    if (buffer == nullptr) return launches_.pop_front();
    touched.push_back({buffer->label, {pages.begin(), pages.end()}});
  }
  const auto is_same_use = [](const buffer_use& a, const buffer_use& b) {
    return a.label == b.label && a.pages == b.pages;
  };
  if (!latest.knows_before || !completed.can_be_replayed() ||
      !std::ranges::equal(touched, latest.buffers, is_same_use)) {
    latest.buffers = std::move(touched);
    return;
  }
  for (buffer_use& use : latest.buffers) {
    storage& buffer = *live(use);
    const bool changed = hash_of_pages(buffer, use.pages) != use.hash_before;
    if (changed && use.pages.size() > most_pages_saved) return;
    if (!changed) use.unchanged_at_version = buffer.version;
    use.footprints_version = buffer.footprints_version;
    for (const std::uint64_t page : use.pages) {
      if (changed) use.after.push_back(buffer.save(page));
      page_footprints& own = use.footprints.emplace_back(buffer.page_at(page).footprints);
      std::erase_if(own, [&](const footprint& one) { return one.by != label; });
      for (footprint& one : own) one.by_thread = nullptr;
    }
  }
  std::vector<std::uint64_t> counts = gpu_.findings.counts();
  for (std::size_t id = 0; id < latest.finding_counts.size(); ++id)
    counts[id] -= latest.finding_counts[id];
  latest.finding_counts = std::move(counts);
  latest.counted = completed.counted();
  latest.label = label;
}

bool repeat_cache::replay(const fill& what, const label_pointer& label, const vector_clock& start) {
  const auto found = fills_.find(what.target.address);
  const storage* buffer = gpu_.memory.holding(what.target.address);
  if (found == fills_.end() || buffer == nullptr) return false;
  const auto& [earlier, earlier_label, version, footprints_version] = found->second;
  if (std::tie(earlier.size, earlier.target.pitch, earlier.target.rows_in_slice, earlier.value,
               earlier.item_bytes) != std::tie(what.size, what.target.pitch,
                                               what.target.rows_in_slice, what.value,
                                               what.item_bytes) ||
      buffer->version != version || buffer->footprints_version != footprints_version ||
      !start.covers(earlier_label->when))
    return false;
  *earlier_label = *label;
  return true;
}

void repeat_cache::record(const fill& what, const label_pointer& label) {
  const storage* buffer = gpu_.memory.holding(what.target.address);
  if (buffer == nullptr || buffer->host_visible() || what.size.width < least_fill_bytes) return;
  if (fills_.size() == most_fills) fills_.clear();
  fills_.insert_or_assign(what.target.address, remembered_fill{what, label, buffer->version,
                                                               buffer->footprints_version});
}

void repeat_cache::clear() {
  launches_.clear();
  fills_.clear();
}

}  // namespace lanewise::sim

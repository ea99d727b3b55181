#include "sim/context/issue_log.hpp"

#include <ranges>

namespace lanewise::sim {
namespace {

// Past this, a thread that knows of an old entry counts as knowing of the next too.
constexpr std::ptrdiff_t most_entries_of_a_thread = 16;

}  // namespace

void issue_log::add(const host_thread& by, submission_pointer issued) {
  command_epoch first_issued = by.now;
  const auto open = std::ranges::find_if(
      entries_, [&](const entry& one) { return one.by == &by && one.releases == by.releases; });
  if (open != entries_.end()) {
    first_issued = open->first_issued;
    entries_.erase(open);
  }
  entries_.push_back({&by, by.releases, first_issued, std::move(issued)});
  if (std::ranges::count(entries_, &by, &entry::by) <= most_entries_of_a_thread) return;
  const auto oldest = std::ranges::find(entries_, &by, &entry::by);
  std::ranges::find(oldest + 1, entries_.end(), &by, &entry::by)->first_issued =
      oldest->first_issued;
  entries_.erase(oldest);
}

void issue_log::list(const host_thread& next, std::vector<dependency>& after,
                     dependency::kind how) const {
  std::vector<const host_thread*> listed;
  for (const entry& one : entries_ | std::views::reverse) {
    if (std::ranges::count(listed, one.by) != 0) continue;
    if (next.clock.covers(one.first_issued)) {
      after.push_back({one.last, how});
      listed.push_back(one.by);
    } else if (&one == &entries_.back()) {
      after.push_back({one.last, dependency::kind::by_chance});
    }
  }
}

void issue_log::list_all(std::vector<dependency>& after) const {
  for (const entry& one : entries_) after.push_back({one.last});
}

}  // namespace lanewise::sim

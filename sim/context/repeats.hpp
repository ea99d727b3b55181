// A launch that repeats an earlier one on the same contents of memory must do the same and find the
// same, so only its effects are made again. That is what makes timing loops cheap.
//
// The first run of a call shows which pages it touches. The second is recorded: what those pages
// held before, and what it left in them. Later ones are replayed if the pages hold the same as
// before.
#pragma once

#include "sim/context/command.hpp"

#include <list>

namespace lanewise::sim {

class repeat_cache {
 public:
  explicit repeat_cache(device& gpu) : gpu_(gpu) {}

  using label_pointer = std::shared_ptr<accessor_label>;

  // Each returns whether it has done the command's work. If not, the command must run now, and
  // `record` be called if it completes at once.
  bool replay(const kernel_call& call, const label_pointer& label, const vector_clock& start,
              std::set<storage*>& host_buffers_touched);
  bool replay(const fill& what, const label_pointer& label, const vector_clock& start);
  void record(const grid& completed, const label_pointer& label);
  void record(const fill& what, const label_pointer& label);

  void clear();

 private:
  // A buffer, as it was when last seen.
  struct buffer_use {
    std::shared_ptr<const buffer_label> label;
    std::vector<std::uint64_t> pages;
    std::uint64_t hash_before = 0;
    std::vector<page_footprints> footprints = {};  // by page
    std::vector<storage::snapshot> after = {};     // only if the launch changes it
    std::optional<std::uint64_t> unchanged_at_version = {};
    std::uint64_t footprints_version = 0;
  };

  struct remembered_launch {
    kernel_call call;
    std::vector<buffer_use> buffers = {};
    bool knows_before = false;
    unsigned misses = 0;
    label_pointer label = nullptr;  // of its last run or replay; null until it is recorded
    tally counted = {};
    std::vector<std::uint64_t> finding_counts =
        {};  // by finding: those before it, and then its own
  };

  struct remembered_fill {
    fill what;
    label_pointer label;
    std::uint64_t version;
    std::uint64_t footprints_version;
  };

  [[nodiscard]] storage* live(const buffer_use& use) const;
  bool holds_the_same(remembered_launch& earlier) const;
  [[nodiscard]] bool is_undisturbed(const remembered_launch& earlier,
                                    const vector_clock& start) const;
  [[nodiscard]] bool meets_other_commands(const remembered_launch& earlier,
                                          const vector_clock& start) const;
  void redo(remembered_launch& earlier, const label_pointer& label, const vector_clock& start);
  void expect_to_record(remembered_launch& earlier) const;

  device& gpu_;
  std::list<remembered_launch> launches_;           // the latest first
  std::map<std::uint64_t, remembered_fill> fills_;  // by address
};

}  // namespace lanewise::sim

#include "sim/exec/blocks.hpp"

#include "sim/exec/barriers.hpp"
#include "sim/exec/calls.hpp"
#include "sim/exec/interpreter.hpp"
#include "sim/exec/meetings.hpp"
#include "sim/failure.hpp"

#include <fmt/format.h>

namespace lanewise::sim {
namespace {

constexpr unsigned polls_before_stalling = 256;

void reset_shared_memory(const launch& task, block& fresh) {
  for (const auto& [slot, address] : task.code.shared.addresses) {
    if (fresh.shared.size() <= slot) fresh.shared.resize(slot + 1);
    if (fresh.shared[slot]) {
      fresh.shared[slot]->reset();
      continue;
    }
    const auto label = slot == dynamic_shared_slot
                           ? std::make_shared<buffer_label>("dynamic shared memory",
                                                            task.shape.dynamic_shared_bytes)
                           : task.code.parent->shared_label(slot);
    fresh.shared[slot] =
        std::make_unique<storage>(memory_kind::shared, base_of(window::shared) + address, label);
  }
}

// The block's shared memory is given to another as soon as it ends.
void check_copies_at_exit(worker& self, block& ended) {
  for (unsigned thread = 0; thread < ended.copies[1].size(); ++thread) {
    for (const access_in_flight& one : ended.copies[1][thread].accesses) {
      if (one.buffer->kind != memory_kind::shared || writes(one.kind)) continue;
      const step issued{self, ended, ended.warps[thread / warp_size], self.root, *one.code, 0};
      issued.report(finding_kind::race, thread % warp_size, 0, [&] {
        return finding{"a block ends while a bulk copy may still read its shared memory",
                       {{"the copy", one.site}},
                       one.buffer->label};
      });
      break;
    }
  }
}

}  // namespace

void start_block(worker& self, block& fresh, std::uint64_t index) {
  launch& task = self.task;
  const auto threads = static_cast<unsigned>(task.shape.threads());
  fresh.index = index;
  fresh.position = position_in(task.shape.grid, index);
  fresh.order.start(task.order, task.format.first_block + index, threads);
  fresh.barriers = {};
  fresh.mbarriers.clear();
  for (std::vector<copy_queue>& queues : fresh.copies) {
    for (copy_queue& one : queues) one.accesses.clear();
  }
  fresh.idle_polls = 0;
  fresh.let_dependents_start = fresh.has_unordered_arrivals = false;
  reset_shared_memory(task, fresh);
  fresh.warps.resize((threads + warp_size - 1) / warp_size);
  for (unsigned number = 0; warp& one : fresh.warps) {
    one.index = number++;
    one.live = static_cast<lane_mask>(low_bits(threads - one.index * warp_size));
    one.splits.assign({{&self.root, 0, one.live}});
    one.steps = one.slept = 0;
    one.idle_polls = 0;
    one.paused = 0;
    enter_frame(one, self.root, one.live);
  }
}

block_progress advance_block(worker& self, block& running) {
  bool moved = false;
  for (warp& one : running.warps) moved |= run_time_slice(self, running, one);
  if (std::ranges::all_of(running.warps, [](const warp& one) { return one.live == 0; })) {
    check_copies_at_exit(self, running);
    return block_progress::finished;
  }
  if (!open_barriers(self, running) && !moved) {
    for (warp& one : running.warps) moved |= complete_collectives(self, running, one, true);
    if (!moved) report_deadlock(self, running);
  }
  if (std::exchange(running.has_paused, false)) return block_progress::paused;
  if (running.idle_polls < polls_before_stalling) return block_progress::running;
  running.idle_polls = 0;
  return block_progress::stalled;
}

bool is_looping(worker& self) {
  const loop_watch::verdict found = self.loops.end_round(self.steps);
  const std::uint64_t limit = self.task.gpu.limits.steps;
  if (found == loop_watch::verdict::goes_on && self.steps > limit) {
    const std::vector<site_id>& loops = self.loops.loops();
    const site& at = self.task.gpu.sites[loops.empty() ? 0 : loops.front()];
    throw cannot_simulate(fmt::format(
        "no block of kernel {} has finished in {} warp instructions, and its loop{} may yet end; "
        "raise --max-steps",
        self.task.code.name, limit,
        at.file.empty() ? "" : fmt::format(" ({}:{})", at.file, at.line)));
  }
  return found == loop_watch::verdict::repeats;
}

void report_hang(worker& self, block& stuck) {
  const auto spinning = [](const warp& one) {
    return std::ranges::any_of(one.splits, &split::can_run);
  };
  auto blamed = std::ranges::find_if(stuck.warps, spinning);
  if (blamed == stuck.warps.end())
    blamed = std::ranges::find_if(stuck.warps, [](const warp& one) { return one.live != 0; });
  const step now = step_of(self, stuck, *blamed, blamed->splits.front());
  now.report(finding_kind::hang, first_lane(now.lanes), 0, [&] {
    finding made{"the kernel never ends: its loops repeat, and what decides them does not change",
                 {}};
    for (const site_id loop : self.loops.loops())
      made.places.push_back({"this loop keeps running", loop});
    made.places.push_back({"stopped here", now.site()});
    return made;
  });
}

}  // namespace lanewise::sim

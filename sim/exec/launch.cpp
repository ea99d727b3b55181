// Blocks run on every core as long as nothing is found. Then what they compute cannot depend on the
// schedule, since any two that touch the same word have raced. At the first finding the launch is
// undone and run again in one fixed order, so findings are the same on every run.
#include "sim/exec/step.hpp"
#include "sim/failure.hpp"

#include <fmt/format.h>
#include <malloc.h>
#include <sched.h>

#include <list>
#include <thread>

namespace lanewise::sim {
namespace {

constexpr std::uint64_t least_threads_in_parallel = 2048;
// A launch that overwrites more than this, and half of the device's memory, runs in order.
constexpr std::uint64_t spare_undo_bytes = std::uint64_t{128} << 20;
constexpr unsigned polls_before_stalling = 256;
constexpr std::uint64_t steps_to_find_loops = 200'000;
constexpr std::uint64_t steps_between_progress = 1 << 16;

enum class progress : std::uint8_t { finished, running, stalled };

void start(worker& self, block& fresh, std::uint64_t index) {
  const launch& task = self.task;
  const auto threads = static_cast<unsigned>(task.shape.threads());
  fresh.index = index;
  fresh.position = position_in(task.shape.grid, index);
  fresh.order.start(index, threads);
  fresh.arrived = {};
  fresh.idle_polls = 0;
  for (const std::uint64_t slot : task.code.shared_slots) {
    if (fresh.shared.size() <= slot) fresh.shared.resize(slot + 1);
    if (fresh.shared[slot]) {
      fresh.shared[slot]->reset();
      continue;
    }
    const auto label = slot == dynamic_shared_slot
                           ? std::make_shared<buffer_label>("dynamic shared memory",
                                                            task.shape.dynamic_shared_bytes)
                           : task.code.parent->shared_array(slot);
    fresh.shared[slot] = std::make_unique<storage>(
        memory_kind::shared, base_of(window::shared) + slot_address(slot), label);
  }
  fresh.warps.resize((threads + warp_size - 1) / warp_size);
  for (unsigned number = 0; warp& one : fresh.warps) {
    one.index = number++;
    one.live = static_cast<lane_mask>(low_bits(threads - one.index * warp_size));
    one.splits.assign({{&self.root, 0, one.live}});
    one.clock = 0;
    one.idle_polls = 0;
    enter_frame(one, self.root, one.live);
  }
}

// Gives every warp a turn.
progress advance(worker& self, block& running) {
  bool moved = false;
  for (warp& one : running.warps) moved |= run_time_slice(self, running, one);
  if (std::ranges::all_of(running.warps, [](const warp& one) { return one.live == 0; }))
    return progress::finished;
  if (!open_barriers(self, running) && !moved) {
    for (warp& one : running.warps) moved |= complete_collectives(self, running, one, true);
    if (!moved) report_deadlock(self, running);
  }
  if (running.idle_polls < polls_before_stalling) return progress::running;
  running.idle_polls = 0;
  return progress::stalled;
}

void watch_for_hang(worker& self, block& running) {
  const std::uint64_t limit = self.task.gpu.limits.steps;
  if (self.task.in_parallel && self.steps > limit / 4) throw must_run_in_order{};
  if (self.steps <= limit) return;
  if (!self.loops_seen) {
    self.loops_seen.emplace();
    self.steps = limit;
  }
  if (self.steps < limit + steps_to_find_loops) return;
  const auto unfinished = [](const warp& one) { return one.live != 0; };
  const auto spinning = [](const warp& one) {
    return std::ranges::count(one.splits, waiting_for::next_slice, &split::waits) > 0;
  };
  auto blamed = std::ranges::find_if(running.warps, spinning);
  if (blamed == running.warps.end()) blamed = std::ranges::find_if(running.warps, unfinished);
  const step now = step_of(self, running, *blamed, blamed->splits.front());
  now.report(finding_kind::hang, first_lane(now.lanes), 0, [&] {
    finding made{
        fmt::format(
            "no block has finished in {} warp instructions; if it is only slow, raise --max-steps",
            limit),
        {}};
    for (const site_id loop : self.loops_seen.value_or(std::vector<site_id>()))
      made.places.push_back({"this loop keeps running", loop});
    made.places.push_back({"stopped here", now.site()});
    return made;
  });
  throw launch_aborted{launch_end::hung};
}

void tell_progress(const worker& self, std::uint64_t blocks_done) {
  const launch& task = self.task;
  if (task.gpu.on_progress) task.gpu.on_progress(task.code.name, blocks_done, task.shape.blocks());
}

// One block at a time, unless it stalls waiting for another: then more start, up to what a GPU
// holds.
void run_in_order(worker& self) {
  const launch& task = self.task;
  const std::size_t most_resident =
      std::size_t{h100::multiprocessors} *
      resident_blocks_per_multiprocessor(task.code, task.shape.threads(),
                                         task.shape.dynamic_shared_bytes);
  std::list<block> resident;
  std::list<block> spare;
  std::uint64_t next = 0;
  for (bool all_stalled = true; next < task.shape.blocks() || !resident.empty();) {
    if (next < task.shape.blocks() && resident.size() < most_resident &&
        (all_stalled || resident.empty())) {
      // Doubling spares a grid barrier a round of all the blocks for each that arrives.
      for (std::size_t more = std::max<std::size_t>(resident.size(), 1);
           more > 0 && next < task.shape.blocks() && resident.size() < most_resident; --more) {
        if (spare.empty()) spare.emplace_back();
        resident.splice(resident.end(), spare, spare.begin());
        start(self, resident.back(), next++);
      }
    }
    all_stalled = true;
    for (auto one = resident.begin(); one != resident.end();) {
      progress made = progress::running;
      for (const std::uint64_t until = self.steps + steps_between_progress;
           made == progress::running && self.steps < until;) {
        made = advance(self, *one);
      }
      all_stalled &= made == progress::stalled;
      if (made != progress::finished) {
        watch_for_hang(self, *one++);
        continue;
      }
      self.steps = 0;
      self.loops_seen.reset();
      spare.splice(spare.begin(), resident, one++);
    }
    tell_progress(self, next - resident.size());
  }
}

unsigned core_count() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof(allowed), &allowed) == 0
             ? static_cast<unsigned>(CPU_COUNT(&allowed))
             : 1;
}

// Returns false if the launch must be undone.
bool run_in_parallel(std::list<worker>& workers) {
  const launch& task = workers.front().task;
  const std::uint64_t blocks = task.shape.blocks();
  // Neighbouring blocks share pages, so each worker takes a run of them.
  const std::uint64_t batch = std::clamp<std::uint64_t>(blocks / workers.size() / 8, 1, 64);
  std::atomic<std::uint64_t> next = 0;
  std::atomic<bool> failed = false;
  const auto work = [&](worker& self) {
    try {
      block running;
      for (std::uint64_t first = 0; (first = next.fetch_add(batch)) < blocks;) {
        for (std::uint64_t index = first; index < std::min(first + batch, blocks) && !failed;
             ++index) {
          start(self, running, index);
          for (self.steps = 0; !failed && advance(self, running) != progress::finished;)
            watch_for_hang(self, running);
          if (&self == &workers.front()) tell_progress(self, index);
        }
        if (failed) return;
      }
    } catch (...) {  // running in order meets it again
      failed = true;
    }
  };
  std::vector<std::jthread> helpers;
  for (auto one = std::next(workers.begin()); one != workers.end(); ++one)
    helpers.emplace_back(work, std::ref(*one));
  work(workers.front());
  helpers.clear();
  return !failed;
}

void forget_history(worker& self) {
  for (const auto& [buffer, offset] : self.pages_with_history) {
    storage::page& page = buffer->page_at(offset);
    page.history = nullptr;
    page.saved = false;
  }
}

void keep_results(worker& self) {
  device& gpu = self.task.gpu;
  forget_history(self);
  gpu.counts_by_site.resize(gpu.sites.size());
  for (std::size_t site = 0; site < self.counted.size(); ++site)
    gpu.counts_by_site[site] += self.counted[site];
  for (const auto& [buffer, stores] : self.written) {
    const bool same_kernel =
        buffer->widest_store != 0 && buffer->writer_kernel == self.task.code.name;
    buffer->writer_site = same_kernel ? std::min(buffer->writer_site, stores.site) : stores.site;
    buffer->writer_kernel = self.task.code.name;
    buffer->widest_store = std::max(buffer->widest_store, stores.widest);
    buffer->holds_undefined_stores |= stores.any_undefined;
  }
}

launch prepare(device& gpu, const kernel& code, const launch_shape& shape,
               std::span<const std::byte> parameters, std::uint64_t workspace, bool in_parallel) {
  launch task{gpu,
              code,
              shape,
              parameters,
              workspace,
              in_parallel,
              race_checker(shape.blocks(), in_parallel),
              {}};
  for (std::uint64_t thread = 0; thread < shape.threads() + warp_size; ++thread) {
    const coordinates position = position_in(shape.block, thread);
    for (std::size_t axis = 0; axis < position.size(); ++axis)
      task.thread_positions[axis].push_back(position[axis]);
  }
  return task;
}

bool try_in_parallel(const launch& task, unsigned cores) {
  std::list<worker> workers;
  const std::uint64_t undo_bytes = spare_undo_bytes + task.gpu.memory.used() / 2;
  while (workers.size() < cores)
    workers.emplace_back(task).most_snapshots = undo_bytes / page_bytes / cores;
  const bool stands = run_in_parallel(workers);
  for (worker& one : workers) {
    if (!stands) std::ranges::for_each(one.snapshots, &storage::snapshot::restore);
    stands ? keep_results(one) : forget_history(one);
  }
  return stands;
}

}  // namespace

unsigned resident_blocks_per_multiprocessor(const kernel& code, std::uint64_t threads,
                                            std::uint64_t dynamic_shared_bytes) {
  const std::uint64_t warps = std::max<std::uint64_t>(1, (threads + warp_size - 1) / warp_size);
  const std::uint64_t shared_bytes =
      code.static_shared_bytes + dynamic_shared_bytes + reserved_shared_bytes;
  return static_cast<unsigned>(std::min<std::uint64_t>(
      {h100::blocks_per_multiprocessor, h100::threads_per_multiprocessor / warp_size / warps,
       h100::shared_bytes_per_multiprocessor / shared_bytes}));
}

launch_end run(device& gpu, kernel& code, const launch_shape& shape,
               std::span<const std::byte> parameters) {
  gpu.memory.notice_host_writes();
  const auto cores = static_cast<unsigned>(std::min<std::uint64_t>(core_count(), shape.blocks()));
  if (!code.blocks_run_in_order && !shape.cooperative && cores > 1 &&
      shape.blocks() * shape.threads() >= least_threads_in_parallel) {
    if (try_in_parallel(prepare(gpu, code, shape, parameters, 0, true), cores))
      return launch_end::completed;
    code.blocks_run_in_order = true;
    malloc_trim(0);  // what the other threads freed lies in heaps that this one cannot reuse
  }
  constexpr std::uint64_t workspace_bytes = 64;  // where grid.sync() counts the blocks
  storage* workspace =
      shape.cooperative
          ? gpu.memory.allocate(memory_kind::device, {"the grid's barrier", workspace_bytes})
          : nullptr;
  if (workspace != nullptr) workspace->set_defined(0, workspace_bytes);
  const launch task =
      prepare(gpu, code, shape, parameters, workspace != nullptr ? workspace->address : 0, false);
  worker self(task);
  launch_end end = launch_end::completed;
  try {
    run_in_order(self);
  } catch (const launch_aborted& aborted) {
    end = aborted.why;
  }
  keep_results(self);
  if (workspace != nullptr) gpu.memory.free(*workspace, {});
  return end;
}

}  // namespace lanewise::sim

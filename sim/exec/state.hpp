// A launch in flight.
#pragma once

#include "sim/checks/races.hpp"
#include "sim/exec/launch.hpp"

namespace lanewise::sim {

// A chain of calls. Equal chains are the same object.
struct frame {
  const function* code;
  const frame* caller = nullptr;
  std::uint32_t call_index = 0;  // of the caller's instruction
  std::uint32_t depth = 0;
  std::size_t first_register = 0;
  std::uint64_t stack_offset = 0;
  std::uint64_t first_stack_slot = 0;
  site_id user_site = 0;  // the innermost line of the user's among the callers
};

enum class waiting_for : std::uint8_t { nothing, next_slice, barrier, other_lanes };

// Lanes of a warp that are at the same point.
struct split {
  const frame* in;
  std::uint32_t next;
  lane_mask lanes;
  waiting_for waits = waiting_for::nothing;

  [[nodiscard]] const instruction& instruction_at() const { return in->code->instructions[next]; }
};

struct thread_stack {
  static constexpr origin_id written = UINT32_MAX;

  std::vector<std::byte> bytes;
  std::vector<origin_id> origins;  // one for each byte
};

// Lanes in different calls may use the same registers, each in its own column.
struct warp {
  unsigned index = 0;
  lane_mask live = 0;
  std::vector<split> splits;
  std::vector<warp_register> registers;
  std::vector<std::array<undefined_bits, warp_size>> undefined;  // by row; grown on demand
  std::array<thread_stack, warp_size> stacks;
  std::uint64_t clock = 0;
  unsigned idle_polls = 0;  // atomic and volatile reads since it last changed memory

  // Merges it with a split at the same point, if there is one.
  void add(const split& more);
};

inline constexpr unsigned barriers_per_block = 16;

struct block {
  std::uint64_t index = 0;
  coordinates position{};
  std::vector<warp> warps;
  std::vector<std::unique_ptr<storage>> shared;  // by slot
  block_order order;
  std::array<unsigned, barriers_per_block> arrived{};  // threads that arrived and did not wait
  unsigned idle_polls = 0;                             // since it last changed global memory
};

// What all the workers of a launch share.
struct launch {
  device& gpu;
  const kernel& code;
  const launch_shape& shape;
  std::span<const std::byte> parameters;
  std::uint64_t grid_workspace;
  bool in_parallel;
  race_checker races;
  std::array<std::vector<std::uint32_t>, 3> thread_positions;  // by axis, padded to whole warps
};

// Blocks in parallel have met something whose outcome could depend on the schedule.
struct must_run_in_order {};

struct launch_aborted {
  launch_end why;
};

// One host thread's part of a launch.
struct worker {
  struct stores {
    unsigned widest = 0;
    site_id site = UINT16_MAX;  // the lowest, which does not depend on the schedule
    bool any_undefined = false;
  };

  explicit worker(const launch& of) : task(of), counted(of.gpu.sites.size()) {}

  const launch& task;
  frame root{task.code.entry};
  std::map<std::tuple<const frame*, std::uint32_t, const function*>, frame> frames;
  std::vector<counts> counted;  // by site
  std::map<std::tuple<origin::source, site_id, bool, const void*>, origin_id> origins;
  std::unordered_map<storage*, stores> written;
  std::vector<std::pair<storage*, std::uint64_t>> pages_with_history;
  std::vector<storage::snapshot> snapshots;
  std::size_t most_snapshots = 0;
  storage* last_allocation = nullptr;
  release_logs releases;
  std::uint64_t steps = 0;                         // since a block last finished
  std::optional<std::vector<site_id>> loops_seen;  // once a hang is suspected
};

}  // namespace lanewise::sim

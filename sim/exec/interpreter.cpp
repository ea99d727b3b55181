// Control flow. Of a warp's splits, the one furthest back runs first, so that those ahead are
// caught up with and merged. A split that spins on memory lets the others go, as on a GPU since
// Volta.
#include "sim/exec/step.hpp"
#include "sim/failure.hpp"
#include "sim/ptx/names.hpp"

#include <fmt/format.h>

namespace lanewise::sim {
namespace {

constexpr std::uint64_t steps_in_a_slice = 20'000;
constexpr unsigned polls_before_yielding = 8;
constexpr std::uint32_t deepest_call = 1024;
// So that a delay loop on clock64() ends soon.
constexpr std::uint64_t cycles_per_step = 64;
constexpr std::size_t most_loops_shown = 4;

bool is_behind(const split& a, const split& b) {
  std::array point{std::pair(a.in, a.next), std::pair(b.in, b.next)};
  while (point[0].first != point[1].first) {
    auto& deeper = point[point[0].first->depth >= point[1].first->depth ? 0 : 1];
    deeper = {deeper.first->caller, deeper.first->call_index};
  }
  return point[0].second != point[1].second ? point[0].second < point[1].second
                                            : a.in->depth < b.in->depth;
}

lane_mask lanes_where(const lane_values& predicate) {
  lane_mask lanes = 0;
  for (unsigned lane = 0; lane < warp_size; ++lane)
    lanes |= static_cast<lane_mask>(predicate[lane] & 1) << lane;
  return lanes;
}

std::uint64_t special_value(const step& now, unsigned lane) {
  const launch& task = now.self.task;
  const std::uint32_t axis = now.code.number;
  switch (now.code.reads) {
    case special::thread: return task.thread_positions[axis][now.thread(lane)];
    case special::block_size: return task.shape.block[axis];
    case special::block: return now.in_block.position[axis];
    case special::grid_size: return task.shape.grid[axis];
    case special::lane: return lane;
    case special::warp: return now.in_warp.index;
    case special::multiprocessor: return now.in_block.index % h100::multiprocessors;
    case special::lanes_below: return low_bits(lane);
    case special::lanes_up_to: return low_bits(lane + 1);
    case special::lanes_equal: return std::uint64_t{1} << lane;
    case special::lanes_from: return ~low_bits(lane);
    case special::lanes_above: return ~low_bits(lane + 1);
    case special::active_lanes: return now.lanes;
    case special::clock: return now.in_warp.clock * cycles_per_step;
    case special::grid_workspace_high: return task.grid_workspace >> 32;
    case special::grid_workspace_low: return task.grid_workspace;
    case special::dynamic_shared_bytes: return task.shape.dynamic_shared_bytes;
  }
  return 0;
}

void read_special(const step& now) {
  lane_values& result = now.write(now.code.out[0]);
  const special which = now.code.reads;
  if (which == special::block_size || which == special::block || which == special::grid_size) {
    for_lanes(now.lanes,
              [&result, value = special_value(now, 0)](unsigned lane) { result[lane] = value; });
  } else {
    for_lanes(now.lanes, [&](unsigned lane) { result[lane] = special_value(now, lane); });
  }
}

void compute(const step& now) {
  const instruction& code = now.code;
  const warp_register& a = now.read(code.in[0]);
  const warp_register& b = now.read(code.in[1]);
  const warp_register& c = now.read(code.in[2]);
  const warp_register& d = now.read(code.in[3]);
  if (((a.undefined | b.undefined | c.undefined | d.undefined) & now.lanes) != 0)
    return compute_with_undefined(now);
  code.compute(now.write(code.out[0]), {&a.values, &b.values, &c.values, &d.values}, now.lanes,
               code.how);
}

[[noreturn]] void abort_launch(const step& now, finding_kind kind, const std::string& message) {
  now.report(kind, first_lane(now.lanes), 0,
             [&] { return finding{message, {{"here", now.site()}}}; });
  throw launch_aborted{launch_end::trapped};
}

[[noreturn]] void refuse(const step& now) {
  const site& at = now.gpu().sites[now.site()];
  throw cannot_simulate(
      fmt::format("kernel {} uses `{}`, which is not supported{}", now.self.task.code.name,
                  ptx::readable_name(now.code.opcode),
                  at.file.empty() ? "" : fmt::format(" ({}:{})", at.file, at.line)));
}

// Runs one split until it waits, exits, divides or must let another go first.
class split_run {
 public:
  split_run(worker& self, block& in_block, warp& in_warp, const split& start,
            std::uint64_t slice_ends)
      : self_(self),
        block_(in_block),
        warp_(in_warp),
        at_(start),
        slice_ends_(slice_ends),
        alone_(std::ranges::none_of(in_warp.splits, [](const split& other) {
          return other.waits == waiting_for::nothing || other.waits == waiting_for::next_slice;
        })) {}

  void run() {
    const unsigned lanes = lane_count(at_.lanes);
    do {
      step now = step_of(self_, block_, warp_, at_);
      if (now.code.counted) {
        counts& counted = self_.counted[now.site()];
        ++counted.warp_instructions;
        counted.thread_instructions += lanes;
      }
      ++warp_.clock;
      if (now.code.guard) now.lanes = guarded_lanes(now, *now.code.guard);
      if (now.lanes == 0) {
        ++at_.next;
      } else if (!execute(now)) {
        return;
      }
    } while (at_.waits == waiting_for::nothing && (alone_ || !at_.instruction_at().may_join));
    warp_.add(at_);
  }

 private:
  lane_mask guarded_lanes(const step& now, std::uint32_t guard_register) {
    const operand guard{nullptr, guard_register, 1};
    now.require_defined(guard, "decides a branch");
    const lane_mask passing =
        (lanes_where(now.read(guard).values) ^ (now.code.guard_negated ? all_lanes : 0)) &
        now.lanes;
    if (now.code.what == action::branch) {
      counts& counted = self_.counted[now.site()];
      ++counted.branches;
      counted.divergent_branches += passing != 0 && passing != now.lanes ? 1 : 0;
    }
    return passing;
  }

  // Returns false if the split has been handed back to the warp, whole or in parts.
  bool execute(const step& now) {
    switch (now.code.what) {
      case action::nothing: break;
      case action::compute: compute(now); break;
      case action::read_special: read_special(now); break;
      case action::stack_address:
        for_lanes(now.lanes, [&result = now.write(now.code.out[0]),
                              address = slot_address(now.in.first_stack_slot + now.code.number) +
                                        now.in.code->stack[now.code.number].offset](unsigned lane) {
          result[lane] = address;
        });
        break;
      case action::load: load(now); break;
      case action::store: store(now); break;
      case action::atomic: update_atomically(now); break;
      case action::fence:
        for (const unsigned lane : lanes_in(now.lanes))
          block_.order.fence(now.thread(lane), now.code.memory.within_block);
        break;
      case action::branch: return jump(now, now.code.number);
      case action::branch_indexed: return jump_by_index(now);
      case action::call: return call(now);
      case action::leave_function: return leave(now);
      case action::exit: return exit(now);
      case action::trap: abort_launch(now, finding_kind::assertion, "the kernel traps");
      case action::barrier: return reach_barrier(now);
      case action::collective: return wait(now, waiting_for::other_lanes);
      case action::unsupported: refuse(now);
    }
    ++at_.next;
    return true;
  }

  // Lanes whose guard is false go on to the next instruction.
  void leave_behind_others(const step& now) {
    if (now.lanes != at_.lanes) warp_.add({at_.in, at_.next + 1, at_.lanes & ~now.lanes});
  }

  bool move_to(const step& now, const split& target) {
    if (alone_ && now.lanes == at_.lanes) {
      at_ = target;
      return true;
    }
    leave_behind_others(now);
    warp_.add(target);
    return false;
  }

  bool jump(const step& now, std::uint32_t target) {
    split jumped{at_.in, target, now.lanes};
    if (target <= at_.next) {
      if (warp_.idle_polls >= polls_before_yielding || warp_.clock >= slice_ends_)
        jumped.waits = waiting_for::next_slice;
      if (auto& loops = self_.loops_seen; loops && loops->size() < most_loops_shown &&
                                          std::ranges::count(*loops, now.site()) == 0) {
        loops->push_back(now.site());
      }
    }
    return move_to(now, jumped);
  }

  // Hands back a split for each lane, which `destination` makes; equal ones merge.
  bool scatter(const step& now, const auto& destination) {
    now.require_defined(now.code.selector, "decides a branch");
    leave_behind_others(now);
    for (const unsigned lane : lanes_in(now.lanes)) {
      step one = now;
      one.lanes = 1U << lane;
      warp_.add(destination(one, now.read(now.code.selector).values[lane]));
    }
    return false;
  }

  bool jump_by_index(const step& now) {
    return scatter(now, [&](const step& one, std::uint64_t value) {
      const auto index = static_cast<std::uint32_t>(value);
      if (index >= now.code.targets.size())
        abort_launch(one, finding_kind::out_of_bounds, "a branch leaves its jump table");
      return split{at_.in, now.code.targets[index], one.lanes};
    });
  }

  bool call(const step& now) {
    if (now.code.calls_builtin != builtin::none) {
      call_builtin(now);
      ++at_.next;
      return true;
    }
    if (now.code.callee != nullptr) return move_to(now, enter(now, now.code.callee));
    return scatter(now, [&](const step& one, std::uint64_t address) {
      return enter(one, self_.task.code.parent->function_at(address));
    });
  }

  split enter(const step& now, const function* callee) {
    if (callee == nullptr || callee->parameter_registers != now.code.arguments.size() ||
        callee->result_registers < now.code.results.size()) {
      abort_launch(now, finding_kind::out_of_bounds,
                   "a call goes through a pointer that leads to no such function");
    }
    const frame& from = now.in;
    const frame made{callee,
                     &from,
                     at_.next,
                     from.depth + 1,
                     from.first_register + from.code->registers,
                     from.stack_offset + from.code->stack_bytes,
                     from.first_stack_slot + from.code->stack.size(),
                     now.code.user_site != 0 ? now.code.user_site : from.user_site};
    if (made.depth > deepest_call ||
        made.stack_offset + callee->stack_bytes > largest_slot_object ||
        made.first_stack_slot + callee->stack.size() > slot_count) {
      abort_launch(now, finding_kind::out_of_bounds,
                   fmt::format("the stack overflows, {} calls deep", made.depth));
    }
    const frame& entered = self_.frames.try_emplace({&from, at_.next, callee}, made).first->second;
    enter_frame(warp_, entered, now.lanes);
    for (std::uint32_t i = 0; i < callee->parameter_registers; ++i) {
      copy_register(now, from, now.code.arguments[i], entered, {nullptr, callee->result_registers + i});
    }
    return {&entered, 0, now.lanes};
  }

  bool leave(const step& now) {
    const frame* caller = now.in.caller;
    if (caller == nullptr) return exit(now);
    const std::vector<operand>& results = caller->code->instructions[now.in.call_index].results;
    for (std::uint32_t i = 0; i < results.size(); ++i)
      copy_register(now, now.in, {nullptr, i}, *caller, results[i]);
    return move_to(now, {caller, now.in.call_index + 1, now.lanes});
  }

  bool exit(const step& now) {
    leave_behind_others(now);
    warp_.live &= ~now.lanes;
    complete_collectives(self_, block_, warp_, false);
    return false;
  }

  bool reach_barrier(const step& now) {
    if (now.code.at_barrier != barrier_use::arrive) return wait(now, waiting_for::barrier);
    for (const unsigned lane : lanes_in(now.lanes))
      ++block_.arrived[now.read(now.code.selector).values[lane] % barriers_per_block];
    ++at_.next;
    return true;
  }

  bool wait(const step& now, waiting_for what) {
    leave_behind_others(now);
    warp_.add({at_.in, at_.next, now.lanes, what});
    if (what == waiting_for::other_lanes) complete_collectives(self_, block_, warp_, false);
    return false;
  }

  worker& self_;
  block& block_;
  warp& warp_;
  split at_;
  std::uint64_t slice_ends_;  // after that, it yields wherever it loops back
  bool alone_;               // no other split could run, so there is none to merge with on the way
};

}  // namespace

void warp::add(const split& more) {
  const auto can_run = [](const split& one) {
    return one.waits == waiting_for::nothing || one.waits == waiting_for::next_slice;
  };
  for (split& one : splits) {
    if (one.in == more.in && one.next == more.next &&
        (one.waits == more.waits || (can_run(one) && can_run(more)))) {
      one.lanes |= more.lanes;
      one.waits = std::max(one.waits, more.waits);
      return;
    }
  }
  splits.push_back(more);
}

coordinates position_in(const coordinates& extents, std::uint64_t index) {
  return {static_cast<std::uint32_t>(index % extents[0]),
          static_cast<std::uint32_t>(index / extents[0] % extents[1]),
          static_cast<std::uint32_t>(index / extents[0] / extents[1])};
}

thread_name step::name_of(std::uint64_t block_index, unsigned thread_index) const {
  return {position_in(self.task.shape.grid, block_index),
          position_in(self.task.shape.block, thread_index)};
}

void enter_frame(warp& in_warp, const frame& entered, lane_mask lanes) {
  const function& code = *entered.code;
  if (in_warp.registers.size() < entered.first_register + code.registers)
    in_warp.registers.resize(entered.first_register + code.registers);
  for (const std::uint32_t index : code.registers_maybe_unset) {
    warp_register& one = in_warp.registers[entered.first_register + index];
    // Whatever was left there depends on which blocks this host thread has run.
    for_lanes(lanes, [&](unsigned lane) { one.values[lane] = 0; });
    one.undefined |= lanes;
    one.unread |= lanes;
  }
  if (code.stack_bytes == 0) return;
  for (const unsigned lane : lanes_in(lanes)) {
    thread_stack& stack = in_warp.stacks[lane];
    for (const std::uint64_t size :
         {entered.stack_offset, entered.stack_offset + code.stack_bytes}) {
      stack.bytes.resize(size);
      stack.origins.resize(size, never_read);
    }
  }
}

bool run_time_slice(worker& self, block& in_block, warp& in_warp) {
  const std::uint64_t start = in_warp.clock;
  std::vector<split>& splits = in_warp.splits;
  for (split& one : splits) {
    if (one.waits == waiting_for::next_slice) one.waits = waiting_for::nothing;
  }
  while (true) {
    auto chosen = splits.end();
    for (auto one = splits.begin(); one != splits.end(); ++one) {
      if (one->waits == waiting_for::nothing &&
          (chosen == splits.end() || is_behind(*one, *chosen)))
        chosen = one;
    }
    if (chosen == splits.end()) break;
    const split next = *chosen;
    splits.erase(chosen);
    split_run(self, in_block, in_warp, next, start + steps_in_a_slice).run();
  }
  self.steps += in_warp.clock - start;
  return in_warp.clock != start;
}

}  // namespace lanewise::sim

// Instructions about when things run: sleeping, trapping, and programmatic dependent launch.
#include "sim/exec/step.hpp"
#include "sim/instructions/opcodes.hpp"

namespace lanewise::sim {
namespace {

void sleep(const step& now) {
  now.in_warp.slept += (now.read(now.code.in[0]).values[first_lane(now.lanes)] & low_bits(32)) + 1;
}

// The launch before has always run by now. Waiting for it only orders this thread after it.
void wait_for_primary(const step& now) {
  launch& task = now.task();
  if (!task.after_primary) return;
  if (!now.in_block.let_dependents_start) task.waited_before_dependents = true;
  for (const unsigned lane : lanes_in(now.lanes))
    now.in_block.order.acquire(now.thread(lane), *task.after_primary);
}

void let_dependents_start(const step& now) { now.in_block.let_dependents_start = true; }

void trap(const step& now) { now.abort(finding_kind::assertion, "the kernel traps"); }

template <auto Handler>
void with_no_operands(builder& out, ptx::opcode&, const ptx_operands&) {
  out.emit({.run = Handler});
}

void decode_sleep(builder& out, ptx::opcode&, const ptx_operands& given) {
  out.emit({.in = {out.source(operand_at(given, 0), word_type)}, .run = sleep});
}

}  // namespace

opcode_family scheduling_opcodes() {
  return {{"nanosleep", decode_sleep},
          {"griddepcontrol.wait", with_no_operands<wait_for_primary>},
          {"griddepcontrol.launch_dependents", with_no_operands<let_dependents_start>},
          {"trap", with_no_operands<trap>},
          {"brkpt", with_no_operands<trap>}};
}

}  // namespace lanewise::sim

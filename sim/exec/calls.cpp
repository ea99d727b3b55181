#include "sim/exec/calls.hpp"

#include "sim/failure.hpp"
#include "sim/ptx/names.hpp"

#include <fmt/format.h>

namespace lanewise::sim {
namespace {

constexpr std::uint32_t deepest_call = 1024;

bool is_running(const function* callee, const frame& from) {
  for (const frame* one = &from; one != nullptr; one = one->caller) {
    if (one->code == callee) return true;
  }
  return false;
}

// The driver makes room for all calls but recursive ones, which must fit cudaLimitStackSize. Their
// frames are those of optimised code, where a call that has become a loop has none.
std::uint64_t recursion_bytes_of(const step& now, const function* callee) {
  if (!is_running(callee, now.in)) return 0;
  now.require_order();
  const event::resources& known = now.gpu().resources();
  if (known.empty()) now.meet(blind_spot::stack_depth);
  const auto found = known.find(ptx::demangled(callee->source->name));
  return found == known.end() ? 0 : found->second.stack_bytes;
}

frame frame_for(const step& now, std::uint32_t call_index, const function* callee) {
  const frame& from = now.in;
  const frame made{callee,
                   &from,
                   call_index,
                   from.depth + 1,
                   from.first_register + from.code->registers,
                   from.stack_offset + from.code->stack_bytes,
                   from.first_stack_slot + from.code->stack.size(),
                   now.code.user_site != 0 ? now.code.user_site : from.user_site,
                   from.recursion_bytes + recursion_bytes_of(now, callee)};
  if (made.recursion_bytes > now.gpu().stack_limit) {
    now.abort(finding_kind::out_of_bounds,
              fmt::format("the stack overflows, {} calls deep; it holds {} bytes unless "
                          "cudaDeviceSetLimit raises cudaLimitStackSize",
                          made.depth, now.gpu().stack_limit));
  }
  if (made.depth > deepest_call || made.stack_offset + callee->stack_bytes > largest_slot_object ||
      made.first_stack_slot + callee->stack.size() > slot_count) {
    throw cannot_simulate(fmt::format("calls in kernel {} nest {} deep, past the simulator's stack",
                                      now.task().code.name, made.depth));
  }
  return made;
}

}  // namespace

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

const frame& enter_function(const step& now, std::uint32_t call_index, const function* callee) {
  if (callee == nullptr || callee->parameter_registers != now.code.in.size() ||
      callee->result_registers < now.code.out.size()) {
    now.abort(finding_kind::out_of_bounds,
              "a call goes through a pointer that leads to no such function");
  }
  const std::tuple key{&now.in, call_index, callee};
  auto found = now.self.frames.find(key);
  if (found == now.self.frames.end())
    found = now.self.frames.emplace(key, frame_for(now, call_index, callee)).first;
  const frame& entered = found->second;
  enter_frame(now.in_warp, entered, now.lanes);
  for (std::uint32_t i = 0; i < callee->parameter_registers; ++i)
    copy_register(now, now.in, now.code.in[i], entered, {nullptr, callee->result_registers + i});
  return entered;
}

}  // namespace lanewise::sim

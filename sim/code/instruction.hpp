// Decoded code. One PTX instruction becomes one or a few of these.
#pragma once

#include "sim/arithmetic/operation.hpp"
#include "sim/checks/finding.hpp"
#include "sim/memory/windows.hpp"

#include <set>
#include <string>

namespace lanewise::sim {

// One register in every lane.
struct row {
  lane_values values{};
  lane_mask undefined = 0;  // lanes with some undefined bits
  lane_mask unread = 0;     // of those, the ones never written and not yet used
};

// An operand: a row of the frame, or a constant. An absent one reads as zero.
struct slot {
  static inline const row zeros{};

  const warp_register* constant = &zeros;
  std::uint32_t index = 0;
  std::uint8_t bits = 64;

  [[nodiscard]] bool is_register() const { return constant == nullptr; }
};

enum class action : std::uint8_t {
  nothing,
  compute,
  read_special,
  stack_address,
  load,
  store,
  atomic,
  fence,
  branch,
  branch_indexed,
  call,
  leave_function,
  exit,
  trap,
  barrier,
  collective,
  unsupported,
};

enum class special : std::uint8_t {
  thread,  // these four take an axis
  block_size,
  block,
  grid_size,
  lane,
  warp,
  multiprocessor,
  lanes_below,
  lanes_up_to,
  lanes_equal,
  lanes_from,
  lanes_above,
  active_lanes,
  clock,
  grid_workspace_high,
  grid_workspace_low,
  dynamic_shared_bytes,
};

enum class collective : std::uint8_t {
  synchronize,
  shuffle_index,
  shuffle_up,
  shuffle_down,
  shuffle_xor,
  vote_all,
  vote_any,
  vote_uniform,
  ballot,
  match_any,
  match_all,
  reduce,
};

enum class barrier_use : std::uint8_t { wait, arrive, count, all, any };
enum class strength : std::uint8_t { plain, is_volatile, atomic };
enum class builtin : std::uint8_t { none, print, allocate, free, assert_failed };

struct memory_use {
  ptx::space space = ptx::space::generic;
  std::uint64_t offset = 0;
  ptx::type item = {};
  unsigned items = 1;
  unsigned split_vector_bytes = 0;  // see debug_code.hpp
  strength how = strength::plain;
  bool releases = false;
  bool within_block = false;  // the scope of a release or a fence
  bool compares = false;      // atom.cas
  bool exchanges = false;     // atom.exch
};

struct function;

struct instruction {
  action what = action::nothing;
  bool counted = false;   // the first of those that one PTX instruction became
  bool may_join = false;  // other lanes may be waiting to run it too
  bool in_library = false;
  bool guard_negated = false;
  site_id user_site = 0;  // the innermost line of the user's in this function, if any
  site_id own_site = 0;
  std::optional<std::uint32_t> guard = {};

  std::array<slot, 4> in = {};
  std::array<slot, 4> out = {};
  operand selector =
      {};  // an address, a member mask, a barrier's number, a callee, or a branch's index

  lane_function compute = nullptr;
  modifiers how = {};
  propagation undefined = propagation::everywhere;
  memory_use memory = {};

  special reads = {};
  collective together = {};
  barrier_use at_barrier = {};
  builtin calls_builtin = builtin::none;
  std::uint32_t number = 0;  // a branch's target, an axis, or a stack object
  std::vector<std::uint32_t> targets = {};
  const function* callee = nullptr;
  std::vector<operand> arguments = {};
  std::vector<operand> results = {};
  std::string_view opcode = {};
};

struct stack_object {
  std::uint64_t offset;  // in the frame, and from its slot's address
  std::uint64_t bytes;
};

struct function {
  const ptx::function* source = nullptr;
  std::vector<instruction> instructions;  // empty until it is decoded

  // The frame's first registers hold the results, and the next the parameters, eight bytes in each.
  std::uint32_t result_registers = 0;
  std::uint32_t parameter_registers = 0;
  std::uint32_t registers = 0;
  std::vector<std::uint32_t> registers_maybe_unset;  // those that might be read before they are written
  std::vector<stack_object> stack;
  std::uint64_t stack_bytes = 0;

  std::set<function*> callees;
  std::set<std::uint64_t> shared_slots;
  bool calls_by_pointer = false;
  bool sensitive_to_order = false;  // it has atomics, fences, volatile accesses, or output
};

}  // namespace lanewise::sim

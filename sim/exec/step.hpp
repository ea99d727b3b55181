// One instruction, as some lanes of a warp execute it.
#pragma once

#include "sim/exec/state.hpp"

#include <algorithm>

namespace lanewise::sim {

struct step {
  worker& self;
  block& in_block;
  warp& in_warp;
  const frame& in;
  const instruction& code;
  lane_mask lanes;

  [[nodiscard]] device& gpu() const { return self.task.gpu; }
  [[nodiscard]] unsigned thread(unsigned lane) const { return in_warp.index * warp_size + lane; }
  [[nodiscard]] thread_name name_of(std::uint64_t block_index, unsigned thread_index) const;

  // The innermost line of the user's, or failing that the instruction's own.
  [[nodiscard]] site_id site() const {
    return code.user_site != 0 ? code.user_site : in.user_site != 0 ? in.user_site : code.own_site;
  }

  [[nodiscard]] const warp_register& read(const operand& value) const {
    return operand.is_register() ? in_warp.registers[in.first_register + operand.index] : *operand.constant;
  }

  // For filling in the active lanes, which it marks as defined.
  [[nodiscard]] lane_values& write(const operand& result) const {
    warp_register& target = in_warp.registers[in.first_register + result.index];
    target.undefined &= ~lanes;
    target.unread &= ~lanes;
    return target.values;
  }

  // Using a register that was never written gives it an origin: this instruction.
  [[nodiscard]] undefined_bits undefined_in(const operand& value, unsigned lane) const {
    return has_lane(read(operand).undefined, lane) ? explain_undefined(operand, lane)
                                                   : undefined_bits{};
  }
  void set_undefined(const operand& result, unsigned lane, undefined_bits bits) const;
  [[nodiscard]] origin_id origin_here(origin::source from, const storage* buffer = nullptr) const;

  // Reports the active lanes in which the operand is undefined, and returns them.
  lane_mask require_defined(const operand& value, const char* effect) const {
    const lane_mask undefined = read(operand).undefined & lanes;
    for (const unsigned lane : lanes_in(undefined))
      report_use(undefined_in(operand, lane).origin, lane, effect);
    return undefined;
  }
  void report_use(origin_id source, unsigned lane, const char* effect) const;

  // `describe` returns a finding, and runs only for the first of its kind at these sites.
  template <class Describe>
  void report(finding_kind kind, unsigned lane, site_id other_site, Describe describe) const {
    if (self.task.in_parallel) throw must_run_in_order{};
    const auto [low, high] = std::minmax({site(), other_site});
    if (finding* made = gpu().findings.add({kind, &self.task.code, low, high}, describe)) {
      made->kernel = self.task.code.name;
      made->by = name_of(in_block.index, thread(lane));
    }
  }

 private:
  [[nodiscard]] undefined_bits explain_undefined(const operand& value, unsigned lane) const;
};

inline step step_of(worker& self, block& in_block, warp& in_warp, const split& at) {
  return {self, in_block, in_warp, *at.in, at.instruction_at(), at.lanes};
}

coordinates position_in(const coordinates& extents, std::uint64_t index);

// Copies a row's active lanes as they are, between any two frames.
void copy_register(const step& now, const frame& from, const operand& source, const frame& to,
              const operand& target);
void compute_with_undefined(const step& now);

void load(const step& now);
void store(const step& now);
void update_atomically(const step& now);
// A checked load for the built-in functions. Nothing if it is at fault.
std::optional<std::uint64_t> load_for_host(const step& now, unsigned lane, std::uint64_t address,
                                           unsigned bytes);

void call_builtin(const step& now);

// Completes the collectives that all their lanes have reached; if `forced`, the others too.
bool complete_collectives(worker& self, block& in_block, warp& in_warp, bool forced);
// Opens the barriers that all their threads have reached.
bool open_barriers(worker& self, block& in_block);
[[noreturn]] void report_deadlock(worker& self, block& in_block);

void enter_frame(warp& in_warp, const frame& entered, lane_mask lanes);
// Runs until every lane waits or has exited, or for a time slice. Returns whether anything ran.
bool run_time_slice(worker& self, block& in_block, warp& in_warp);

}  // namespace lanewise::sim

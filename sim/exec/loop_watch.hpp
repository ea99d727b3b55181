// Tells a loop that never ends from one that is only long.
//
// Now and then it watches a stretch of the run. It remembers the operands that each instruction has
// in the first third. The kernel is going round in circles if, in the rest, no instruction that
// decides where threads go has operands that it has not had before.
#pragma once

#include "sim/code/instruction.hpp"

#include <unordered_map>
#include <unordered_set>

namespace lanewise::sim {

class loop_watch {
 public:
  enum class verdict : std::uint8_t { none, goes_on, repeats };

  explicit loop_watch(std::uint64_t step_limit);

  [[nodiscard]] bool watching() const { return phase_ != phase::idle; }
  // Call it before each instruction, while it is watching.
  void see(const step& now);
  // Call it whenever every warp has had a turn. `steps` are those since the last restart.
  verdict end_round(std::uint64_t steps);
  void restart(std::size_t resident_blocks = 1);

  // The backward branches of the last stretch that it watched.
  [[nodiscard]] const std::vector<site_id>& loops() const { return loops_; }

 private:
  enum class phase : std::uint8_t { idle, learning, comparing };

  struct executed {
    const function* in;
    bool had_new_operands = false;
  };

  [[nodiscard]] bool control_flow_repeats() const;

  std::uint64_t step_limit_;
  phase phase_ = phase::idle;
  std::uint64_t phase_ends_ = 0;  // in steps
  unsigned rounds_left_ = 0;
  std::unordered_set<std::uint64_t> operands_seen_;  // hashed, with the instruction and the warp
  std::unordered_map<const instruction*, executed> executed_;
  std::vector<site_id> loops_;
};

}  // namespace lanewise::sim

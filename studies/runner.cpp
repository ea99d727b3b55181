#include "studies/runner.hpp"

#include <fmt/format.h>

#include <array>
#include <span>

namespace lanewise::studies {
namespace {

// Around a quad, a warp, a pair of warps, the largest block and the most static shared memory.
constexpr std::array<std::int64_t, 13> awkward_sizes{1,    2,    7,    31,    33,    66,   1000,
                                                     1023, 1024, 1025, 12288, 12289, 40003};

// One thread, partial warps, a count of warps that is no power of two, the limit, and three axes.
constexpr std::array awkward_blocks{dim3(1),    dim3(33),   dim3(96),
                                    dim3(1000), dim3(1024), dim3(5, 7, 3)};

// The simulator is slow, and there a warp of one thread costs nearly what a full one does.
constexpr std::int64_t most_simulated_items = 1 << 16;
constexpr std::int64_t most_simulated_items_in_one_thread = 1025;

lab::trial only_on(lab::processor wanted, lab::trial trial) {
  for (lab::variant& one : trial.variants) {
    if (one.runs_on != wanted) one.left_out_because = "it is judged apart";
  }
  return trial;
}

// Times the CPU rows at the full size, and counts the GPU rows at one that suits the simulator.
// That keeps the size's remainder, on which a kernel's path may depend.
lab::trial_result measure_and_simulate(lab::engine& judge, const experiment& one, const setup& full,
                                       const lab::timing_options& timing,
                                       const lab::engine::known_faults& faults) {
  setup small = full;
  if (full.items > most_simulated_items) small.items = most_simulated_items + full.items % 1024;
  lab::trial_result result =
      judge.measure(only_on(lab::processor::cpu, one.build(full)), timing, faults);
  const lab::trial_result simulated =
      judge.measure(only_on(lab::processor::gpu, one.build(small)), timing, faults);
  for (std::size_t i = 0; i < result.rows.size(); ++i) {
    if (result.rows[i].runs_on == lab::processor::gpu) result.rows[i] = simulated.rows[i];
  }
  result.simulated_items = small.items;
  return result;
}

}  // namespace

awkward_outcome verify_awkward(lab::engine& judge, const experiment& subject, bool managed_memory) {
  awkward_outcome outcome;
  // Block shapes mean nothing to the CPU rows.
  const auto blocks =
      std::span(awkward_blocks).first(judge.gpu() != nullptr ? awkward_blocks.size() : 1);
  for (const std::int64_t items : awkward_sizes) {
    for (const dim3 block : blocks) {
      const bool one_thread = block.x * block.y * block.z == 1;
      if (judge.simulates() && one_thread && items > most_simulated_items_in_one_thread) continue;
      ++outcome.setups;
      const lab::trial_result result = judge.verify(subject.build({items, block, managed_memory}));
      for (const lab::row& row : result.rows) {
        if (!row.rejection) continue;
        const std::string message = fmt::format("with {} items and {}x{}x{} threads, {}", items,
                                                block.x, block.y, block.z, row.rejection->message);
        outcome.faults.try_emplace(row.name, lab::fault{row.rejection->what, message});
      }
    }
  }
  return outcome;
}

void run(lab::engine& judge, const study& subject, const run_options& options,
         const std::function<void(const lab::trial_result&, int awkward_setups)>& on_table) {
  const bool managed = options.managed_memory && subject.takes_managed_memory;
  for (const experiment& one : subject.experiments) {
    const awkward_outcome awkward = verify_awkward(judge, one, managed);
    for (const std::int64_t items : options.items ? std::vector{*options.items} : one.sizes) {
      const setup chosen{items, one.block, managed};
      on_table(judge.simulates()
                   ? measure_and_simulate(judge, one, chosen, options.timing, awkward.faults)
                   : judge.measure(one.build(chosen), options.timing, awkward.faults),
               awkward.setups);
    }
  }
}

}  // namespace lanewise::studies

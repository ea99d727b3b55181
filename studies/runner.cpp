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

}  // namespace

awkward_outcome verify_awkward(lab::engine& judge, const experiment& subject, bool managed_memory) {
  awkward_outcome outcome;
  // Block shapes mean nothing to the CPU rows.
  const auto blocks =
      std::span(awkward_blocks).first(judge.gpu() != nullptr ? awkward_blocks.size() : 1);
  for (const std::int64_t items : awkward_sizes) {
    for (const dim3 block : blocks) {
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
      const lab::trial trial = one.build({items, one.block, managed});
      on_table(judge.measure(trial, options.timing, awkward.faults), awkward.setups);
    }
  }
}

}  // namespace lanewise::studies

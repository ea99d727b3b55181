// Turns a group of recorded launches into a trial for the engine.
#pragma once

#include "lab/compare/replayed_kernel.hpp"
#include "lab/compare/tolerance.hpp"
#include "lab/engine/engine.hpp"

namespace lanewise::lab {

struct captured_trial {
  trial subject;
  // For each section of each buffer.
  std::vector<std::vector<memory_use>> baseline_use;
  std::vector<std::vector<memory_use>> candidates_use;
};

// The first launch is the baseline. All get its memory, and its scalars too unless they are joined
// launches. Nothing is expected yet.
captured_trial trial_of(std::span<const captured_launch> launches,
                        const std::filesystem::path& folder, loaded_modules& modules);

// Runs the baseline, and expects of every variant what it leaves. Returns its fault, if it fails.
std::optional<fault> expect_baseline(engine& judge, trial& subject,
                                     const float_tolerance& tolerance,
                                     const std::filesystem::path& folder);

}  // namespace lanewise::lab

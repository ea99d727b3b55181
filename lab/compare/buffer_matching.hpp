// Lets variants that take other parameters, or are sequences of kernels, work on the same memory.
#pragma once

#include "lab/compare/plan.hpp"

#include <span>

namespace lanewise::lab {

// The launches as if they were one. It reaches each array once, meets what the first to reach it
// met, and has the launches as its `steps`.
captured_launch joined(std::span<const captured_launch> launches,
                       std::span<const std::size_t> chosen);

// Gives each array of a joined candidate the `way` of the baseline's array that does the same job,
// or else one that the baseline does not have. Returns why they cannot be compared, if so.
std::string match_buffers(const captured_launch& baseline, captured_launch& candidate);

// A launch for each variant, ready for `trial_of`. Throws cannot_judge if buffers do not match.
std::vector<captured_launch> variants_from(std::span<const captured_launch> launches,
                                           std::span<const std::vector<std::size_t>> chosen,
                                           arguments_from arguments);

// Whether a joined launch leaves a result there, which is not just for a later step to read.
bool is_result(const captured_launch& launch, const reach& one);
// For an array of the first variant: whether some variant has no result to leave there.
bool is_scratch(std::span<const captured_launch> variants, const reach& one);
// Sentences that name the arrays which are written and not compared.
std::vector<std::string> notes_on_scratch(std::span<const captured_launch> variants);

}  // namespace lanewise::lab

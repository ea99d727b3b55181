#pragma once

#include "lab/engine/result.hpp"
#include "studies/study.hpp"

#include <span>
#include <string>
#include <vector>

namespace lanewise::studies {

// A sentence for each of the study's contrasts, from times or else from the simulator's counts.
// `tables` are in the order that `run` gave them: one for each size of each experiment, or, if the
// user chose a size, one for each experiment.
std::vector<std::string> answer_from(const study& subject,
                                     std::span<const lab::trial_result> tables);

}  // namespace lanewise::studies

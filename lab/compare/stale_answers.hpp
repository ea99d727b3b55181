// Finds candidates that are right only because part of the answer was in the output already.
#pragma once

#include "lab/compare/captured_trial.hpp"

namespace lanewise::lab {

enum class prior_contents : bool {
  answer,  // nothing that a kernel may count on
  fill,    // one value throughout, or something that a candidate reads: the program may mean it
};

// The same trial, but with every item spoiled that the baseline writes without reading, in the
// sections that held such contents. Nothing if there are none. It runs the baseline.
std::optional<trial> with_outputs_spoiled(engine& judge, const captured_trial& original,
                                          prior_contents which,
                                          const std::filesystem::path& folder);

}  // namespace lanewise::lab

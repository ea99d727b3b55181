#pragma once

#include "lab/engine/result.hpp"

#include <string>

namespace lanewise::lab {

// What a table's figures show, in words. It claims no more than the verdicts do.
std::string conclusion_of(const trial_result& result);

}  // namespace lanewise::lab

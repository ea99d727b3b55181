// Unoptimised PTX is mostly moves and constants. These passes spare the interpreter that work. They
// drop no access of memory and no check, and every instruction is still counted.
#pragma once

#include "sim/code/module.hpp"

namespace lanewise::sim {

// Folds constants and moves within each basic block, and turns what is then unused into nothing.
void simplify(function& decoded, module& parent);

void pack_straight_runs(function& decoded);

}  // namespace lanewise::sim

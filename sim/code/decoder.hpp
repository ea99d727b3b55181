#pragma once

#include "sim/code/module.hpp"

namespace lanewise::sim {

// Fills in a function from its source. An instruction that the simulator lacks becomes one that
// stops the run if it is reached.
void decode(module& parent, function& target);

}  // namespace lanewise::sim

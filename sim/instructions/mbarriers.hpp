#pragma once

#include "sim/exec/step.hpp"

namespace lanewise::sim {

// The mbarrier that a lane addresses. Aborts the launch if there is none that is initialised.
mbarrier& mbarrier_at(const step& now, unsigned lane, const address_operand& at);

}  // namespace lanewise::sim

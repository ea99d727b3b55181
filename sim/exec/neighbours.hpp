// Which threads have touched the bytes around a fault, for drawing it.
#pragma once

#include "sim/exec/access_faults.hpp"

namespace lanewise::sim {

// The faulty warp's own accesses, and what the launch's history holds of the nearest items.
std::vector<touch> touches_near(const attempt& made, const storage& buffer,
                                const past_access* rival = nullptr);

}  // namespace lanewise::sim

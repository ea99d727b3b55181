#pragma once

#include <stdexcept>

namespace lanewise::sim {

// The program is malformed, past a limit, or uses something that the simulator does not have.
class cannot_simulate : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace lanewise::sim

#pragma once

#include <cstdint>
#include <string>

namespace lanewise::lab {

// Why a variant was rejected.
struct fault {
  enum class kind : std::uint8_t {
    wrong_value,
    not_a_number,
    unwritten,
    stray_write,
    changed_input,
    failed_to_run,
    found_by_simulator,
  };

  kind what;
  std::string message;
};

}  // namespace lanewise::lab

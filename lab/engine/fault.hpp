#pragma once

#include <cstdint>
#include <string>
#include <vector>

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
  std::size_t differing_items = 0;
  std::vector<std::string> next_differences = {};  // the few after the one in the message
};

}  // namespace lanewise::lab

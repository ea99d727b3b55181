#pragma once

#include <cstdint>

namespace lanewise::cli {

enum class exit_code : std::uint8_t { all_well = 0, kernel_at_fault = 1, could_not_judge = 2 };

}  // namespace lanewise::cli

#pragma once

#include <cstdint>

namespace lanewise::cli {

enum class exit_code : std::uint8_t { all_well = 0, kernel_at_fault = 1, could_not_judge = 2 };

inline constexpr const char* exit_codes_text =
    "Exit codes: 0 all is well, 1 a kernel is at fault, 2 the lab could not judge.";

}  // namespace lanewise::cli

// Arithmetic that is legal, and seldom meant.
#pragma once

#include "sim/code/instruction.hpp"

namespace lanewise::sim {

// For 32-bit add, shl, mul.lo and mad.lo: whether the true result does not fit an index's type.
bool index_overflows(std::string_view opcode, bool is_signed, std::uint32_t a, std::uint32_t b,
                     std::uint32_t c);

// Whether any of the value's halves, or its one float or double, is infinite or NaN.
bool is_not_finite(std::uint64_t bits, ptx::type type);

}  // namespace lanewise::sim

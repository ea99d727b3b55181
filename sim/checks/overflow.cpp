#include "sim/checks/overflow.hpp"

namespace lanewise::sim {

bool index_overflows(std::string_view opcode, bool is_signed, std::uint32_t a, std::uint32_t b,
                     std::uint32_t c) {
  const auto exactly = [&](auto x, auto y, auto z) -> __int128 {
    if (opcode.starts_with("add")) return __int128{x} + y;
    if (opcode.starts_with("shl")) return x * (__int128{1} << b % 32);
    return __int128{x} * y + z;
  };
  const __int128 as_signed = exactly(static_cast<std::int32_t>(a), static_cast<std::int32_t>(b),
                                     static_cast<std::int32_t>(c));
  if (as_signed >= INT32_MIN && as_signed <= INT32_MAX) {
    // Unsigned code subtracts by adding, but has no reason to multiply a number past 2^31.
    return !is_signed && !opcode.starts_with("add") && as_signed >= 0 &&
           exactly(a, b, 0U) > UINT32_MAX;
  }
  return is_signed || exactly(a, b, c) > UINT32_MAX;
}

bool is_not_finite(std::uint64_t bits, ptx::type type) {
  const auto has_top_exponent = [=](std::uint64_t exponent) {
    return (bits & exponent) == exponent;
  };
  if (type.bits == 64) return has_top_exponent(0x7ff0'0000'0000'0000);
  if (type.bits == 32 && !type.packed) return has_top_exponent(0x7f80'0000);
  const std::uint64_t exponent = type.kind == ptx::type::family::brain ? 0x7f80 : 0x7c00;
  return has_top_exponent(exponent) || (type.packed && has_top_exponent(exponent << 16));
}

}  // namespace lanewise::sim

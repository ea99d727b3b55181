// Logic, shifts, bit fields and selection.
#include "sim/arithmetic/operation.hpp"

#include <algorithm>

namespace lanewise::sim {
namespace {

using u8 = std::uint8_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using std::string_view;

constexpr ptx::type word{ptx::type::family::unsigned_integer, 32};
constexpr ptx::type predicate{ptx::type::family::predicate, 1};

template <class T>
constexpr unsigned width = 8 * sizeof(T);

template <class T>
u64 shifted_right(T value, u32 count) {
  if (count < width<T>) return static_cast<u64>(value >> count);
  return std::is_signed_v<T> ? static_cast<u64>(value >> (width<T> - 1)) : 0;
}

template <class T>
u64 extracted(T value, u8 position, u8 length) {
  if (length == 0) return 0;
  const u64 field = shifted_right(value, position);
  if (length >= 64) return field;
  return std::is_signed_v<T> ? sign_extended(field, length) : field & low_bits(length);
}

u64 inserted(u64 field, u64 base, u8 position, u8 length) {
  if (position >= 64) return base;
  const u64 mask = low_bits(length) << position;
  return (base & ~mask) | (field << position & mask);
}

template <class T>
u64 reversed(T value) {
  u64 result = 0;
  for (unsigned bit = 0; bit < width<T>; ++bit)
    result = result << 1 | (static_cast<u64>(value) >> bit & 1);
  return result;
}

// The highest bit that is not a sign bit, or -1.
template <class T>
int highest_bit(T value) {
  const auto bits =
      static_cast<std::make_unsigned_t<T>>(value < T{1} && value != 0 ? ~value : value);
  return static_cast<int>(std::bit_width(bits)) - 1;
}

u32 permuted(u32 a, u32 b, u32 selectors) {
  u32 result = 0;
  for (unsigned i = 0; i < 4; ++i) {
    const u32 selector = selectors >> 4 * i;
    const auto byte = static_cast<u32>((u64{b} << 32 | a) >> 8 * (selector & 7) & 0xff);
    result |= ((selector & 8) == 0 ? byte : (byte >> 7) * 0xff) << 8 * i;
  }
  return result;
}

u32 by_truth_table(u32 a, u32 b, u32 c, u32 table) {
  u32 result = 0;
  for (const unsigned row : lanes_in(table & 0xff)) {
    result |= ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) & ((row & 1) != 0 ? c : ~c);
  }
  return result;
}

template <bool Clamps>
lane_function funnel_shift(bool left) {
  static constexpr auto amount = [](u32 count) {
    return Clamps ? std::min(count, 32U) : count % 32;
  };
  if (left)
    return each_lane(
        [](u32 low, u64 high, u32 count) { return (high << 32 | low) << amount(count) >> 32; });
  return each_lane(
      [](u32 low, u64 high, u32 count) { return (high << 32 | low) >> amount(count); });
}

std::optional<operation> untyped(ptx::opcode& code, ptx::type type) {
  const string_view name = code.name;
  const std::vector two{type, type};
  if (name == "mov")
    return operation{each_lane_vectorised([](u64 a) { return a; }), {type}, propagation::copied};
  if (name == "and")
    return operation{each_lane_vectorised([](u64 a, u64 b) { return a & b; }), two,
                     propagation::by_and};
  if (name == "or")
    return operation{each_lane_vectorised([](u64 a, u64 b) { return a | b; }), two,
                     propagation::by_or};
  if (name == "xor")
    return operation{each_lane_vectorised([](u64 a, u64 b) { return a ^ b; }), two,
                     propagation::by_xor};
  if (name == "not")
    return operation{each_lane_vectorised([](u64 a) { return ~a; }), {type}, propagation::by_xor};
  if (name == "selp") {
    return operation{
        each_lane_vectorised([](u64 a, u64 b, u64 p) { return b ^ ((a ^ b) & (0 - (p & 1))); }),
        {type, type, predicate},
        propagation::selected};
  }
  if (name == "shl")
    return operation{each_lane_vectorised([](u64 a, u64 n) {
                       return a << (n & 63) & (0 - u64{(n & 0xffff'ffc0) == 0});
                     }),
                     {type, word},
                     propagation::moved};
  if (name == "bfi") {
    return operation{each_lane([](u64 a, u64 b, u8 c, u8 d) { return inserted(a, b, c, d); }),
                     {type, type, word, word},
                     propagation::moved_two};
  }
  if (name == "prmt") {
    return operation{each_lane([](u32 a, u32 b, u32 c) { return permuted(a, b, c); }),
                     {word, word, word},
                     propagation::moved_two};
  }
  if (name == "lop3") {
    return operation{
        each_lane([](u32 a, u32 b, u32 c, u32 d) { return by_truth_table(a, b, c, d); }),
        {word, word, word, word},
        propagation::by_xor};
  }
  if (name == "shf") {
    const bool left = code.take_one_of({"l", "r"}) == "l";
    const bool clamps = code.take_one_of({"clamp", "wrap"}) == "clamp";
    return operation{clamps ? funnel_shift<true>(left) : funnel_shift<false>(left),
                     {word, word, word},
                     propagation::moved_two};
  }
  if (name == "bmsk") {
    return operation{code.take_one_of({"clamp", "wrap"}) == "clamp"
                         ? each_lane([](u32 a, u32 b) { return a < 32 ? low_bits(b) << a : 0; })
                         : each_lane([](u32 a, u32 b) { return low_bits(b % 32) << a % 32; }),
                     two};
  }
  return std::nullopt;
}

template <class T>
std::optional<operation> typed_bit_operation(ptx::opcode& code, ptx::type type) {
  using bits = std::make_unsigned_t<T>;
  const string_view name = code.name;
  if (name == "shr")
    return operation{each_lane_vectorised([](T a, u32 n) { return shifted_right(a, n); }),
                     {type, word},
                     propagation::moved};
  if (name == "bfe")
    return operation{each_lane([](T a, u8 b, u8 c) { return extracted(a, b, c); }),
                     {type, word, word},
                     propagation::moved};
  if (name == "brev")
    return operation{each_lane([](bits a) { return reversed(a); }), {type}, propagation::moved};
  if (name == "popc") return operation{each_lane([](bits a) { return std::popcount(a); }), {type}};
  if (name == "clz")
    return operation{each_lane([](bits a) { return std::countl_zero(a); }), {type}};
  if (name == "cnot") return operation{each_lane([](bits a) { return a == 0; }), {type}};
  if (name == "bfind" && code.take("shiftamt")) {
    return operation{
        each_lane([](T a) { return highest_bit(a) < 0 ? -1 : int{width<T>} - 1 - highest_bit(a); }),
        {type}};
  }
  if (name == "bfind") return operation{each_lane([](T a) { return highest_bit(a); }), {type}};
  return std::nullopt;
}

}  // namespace

std::optional<operation> bit_operation(ptx::opcode& code) {
  const ptx::type type = code.type_at(0);
  if (auto found = untyped(code, type)) return found;
  if (type.is_float() || type.bits < 16) return std::nullopt;
  return with_integer(type, [&]<class T>(T) { return typed_bit_operation<T>(code, type); });
}

}  // namespace lanewise::sim

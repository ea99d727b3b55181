// Instructions marked .approx are computed accurately, so they differ from a GPU's in the last
// bits.
#include "sim/arithmetic/formats.hpp"

namespace lanewise::sim {
namespace {

using std::string_view;

template <class Format, class Lambda>
void each_real(lane_values& out, const operand_values& in, lane_mask lanes, const modifiers& how) {
  const auto& [a, b, c, unused] = in;
  const auto half = [&](unsigned lane, unsigned shift) {
    const auto operand = [&](const lane_values* row) {
      return read_real<Format>((*row)[lane] >> shift, how.flush_subnormals);
    };
    return write_real<Format>(Lambda{}(operand(a), operand(b), operand(c)), how,
                              how.flush_subnormals)
           << shift;
  };
  const rounding_scope rounded(how.round);
  if (Format::bits > 16 && !how.flush_subnormals && !how.saturate) {
    for_lanes(lanes, [&](unsigned lane) {
      out[lane] = Format::encode(Lambda{}(Format::decode((*a)[lane]), Format::decode((*b)[lane]),
                                          Format::decode((*c)[lane])));
    });
  } else {
    for (const unsigned lane : lanes_in(lanes))
      out[lane] = half(lane, 0) | (how.to.packed ? half(lane, 16) : 0);
  }
}

// For operands of 16 bits. Rounds to odd, so that narrowing the result rounds as if only once.
double narrow_fma(double a, double b, double c) {
  const double product = a * b;
  const double sum = product + c;
  const double c_part = sum - product;
  const double lost = (product - (sum - c_part)) + (c - c_part);
  const bool even = std::bit_cast<std::uint64_t>(sum) % 2 == 0;
  return std::isfinite(sum) && lost != 0 && even ? std::nextafter(sum, lost * HUGE_VAL) : sum;
}

// A NaN loses, and -0 is below +0.
template <class Real>
Real lesser(Real a, Real b) {
  return std::isnan(a) || b < a || (b == a && std::signbit(b)) ? b : a;
}

// The fast division multiplies by a reciprocal, which underflows for the largest divisors.
template <class Real>
Real fast_quotient(Real a, Real b) {
  return std::abs(b) > 0x1p126F ? a * std::copysign(Real{0}, b) : a / b;
}

template <class Format>
std::optional<std::pair<lane_function, std::size_t>> function_for(ptx::opcode& code) {
  using real = typename Format::real;
  const string_view name = code.name;
  const auto of = []<class Lambda>(std::size_t operands, Lambda) {
    return std::pair(lane_function{each_real<Format, Lambda>}, operands);
  };
  const auto common = [&]<class Lambda>(std::size_t operands, Lambda) {
    if constexpr (Format::bits == 16)
      return of(operands, Lambda{});
    else
      return std::pair(vectorised<each_real<Format, Lambda>>(), operands);
  };
  const bool approximate = code.take_one_of({"approx", "full"}) == "approx";
  if (name == "add") return common(2, [](real a, real b, real) { return a + b; });
  if (name == "sub") return common(2, [](real a, real b, real) { return a - b; });
  if (name == "mul") return common(2, [](real a, real b, real) { return a * b; });
  if (name == "fma" || name == "mad") {
    return common(3, [](real a, real b, real c) {
      if constexpr (Format::bits == 16)
        return narrow_fma(a, b, c);
      else
        return std::fma(a, b, c);
    });
  }
  if (name == "div" && approximate)
    return of(2, [](real a, real b, real) { return fast_quotient(a, b); });
  if (name == "div") return of(2, [](real a, real b, real) { return a / b; });
  if (name == "neg") return of(1, [](real a, real, real) { return -a; });
  if (name == "abs") return of(1, [](real a, real, real) { return std::abs(a); });
  if (name == "min" && code.take("NaN"))
    return of(2,
              [](real a, real b, real) { return std::isunordered(a, b) ? a + b : lesser(a, b); });
  if (name == "max" && code.take("NaN"))
    return of(
        2, [](real a, real b, real) { return std::isunordered(a, b) ? a + b : -lesser(-a, -b); });
  if (name == "min") return of(2, [](real a, real b, real) { return lesser(a, b); });
  if (name == "max") return of(2, [](real a, real b, real) { return -lesser(-a, -b); });
  if (name == "rcp") return of(1, [](real a, real, real) { return 1 / a; });
  if (name == "sqrt") return of(1, [](real a, real, real) { return std::sqrt(a); });
  if (name == "rsqrt") return of(1, [](real a, real, real) { return 1 / std::sqrt(a); });
  if (name == "sin") return of(1, [](real a, real, real) { return std::sin(a); });
  if (name == "cos") return of(1, [](real a, real, real) { return std::cos(a); });
  if (name == "tanh") return of(1, [](real a, real, real) { return std::tanh(a); });
  if (name == "lg2") return of(1, [](real a, real, real) { return std::log2(a); });
  if (name == "ex2") return of(1, [](real a, real, real) { return std::exp2(a); });
  return std::nullopt;
}

template <class Format>
lane_function class_test(string_view wanted) {
  static constexpr auto of = [](std::uint64_t raw) { return Format::decode(raw); };
  if (wanted == "finite") return each_lane([](std::uint64_t a) { return std::isfinite(of(a)); });
  if (wanted == "infinite") return each_lane([](std::uint64_t a) { return std::isinf(of(a)); });
  if (wanted == "number") return each_lane([](std::uint64_t a) { return !std::isnan(of(a)); });
  if (wanted == "notanumber") return each_lane([](std::uint64_t a) { return std::isnan(of(a)); });
  if (wanted == "normal")
    return each_lane([](std::uint64_t a) { return std::isnormal(of(a)) || of(a) == 0; });
  return each_lane([](std::uint64_t a) { return std::fpclassify(of(a)) == FP_SUBNORMAL; });
}

}  // namespace

std::optional<operation> float_operation(ptx::opcode& code) {
  const ptx::type type = code.type_at(0);
  return with_format(type, [&]<class Format>(Format) -> std::optional<operation> {
    if (code.name == "copysign") {
      constexpr std::uint64_t sign = std::uint64_t{1} << (Format::bits - 1);
      return operation{
          each_lane([](std::uint64_t a, std::uint64_t b) { return (a & sign) | (b & ~sign); }),
          {type, type}};
    }
    if (code.name == "testp") {
      return operation{class_test<Format>(code.take_one_of(
                           {"finite", "infinite", "number", "notanumber", "normal", "subnormal"})),
                       {type}};
    }
    const auto found = function_for<Format>(code);
    if (!found || code.type_count() != 1) return std::nullopt;
    modifiers how = take_float_modifiers(code);
    how.to = type;
    return operation{found->first, std::vector(found->second, type), propagation::everywhere, how};
  });
}

}  // namespace lanewise::sim

// Converts vectors of 16-bit floats.
// Like all that depends on the instruction set, it is included once for each.
#if defined(LANEWISE_HALF_VECTORS) == defined(HWY_TARGET_TOGGLE)
#ifdef LANEWISE_HALF_VECTORS
#undef LANEWISE_HALF_VECTORS
#else
#define LANEWISE_HALF_VECTORS
#endif

#include <lanewise/half.hpp>

#include <hwy/highway.h>

#include <type_traits>

HWY_BEFORE_NAMESPACE();
namespace lanewise::detail::on_cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Elsewhere Highway converts float16 in software, and gets infinities and NaN wrong.
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2 && !defined(HWY_DISABLE_F16C)
inline constexpr bool has_f16c = true;
#else
inline constexpr bool has_f16c = false;
#endif

// Exact, for all 65,536 of each kind.
template <class D, class Float>
HWY_INLINE auto load_widened(D d, const Float* items) {
  if constexpr (sizeof(Float) > 2) {
    return hn::LoadU(d, items);
  } else if constexpr (has_f16c && std::is_same_v<Float, float16>) {
    return hn::PromoteTo(d, hn::LoadU(hn::Rebind<hwy::float16_t, D>(),
                                      reinterpret_cast<const hwy::float16_t*>(items)));
  } else {
    const hn::RebindToUnsigned<D> du;
    const auto bits = hn::PromoteTo(du, hn::LoadU(hn::Rebind<std::uint16_t, D>(),
                                                  reinterpret_cast<const std::uint16_t*>(items)));
    const auto top = hn::ShiftLeft<16>(bits);
    if constexpr (std::is_same_v<Float, bfloat16>) return hn::BitCast(d, top);
    const auto magnitude = hn::And(bits, hn::Set(du, 0x7fff));
    const hn::RebindToSigned<D> di;
    const auto below = [&](int limit) {
      return hn::RebindMask(du, hn::Lt(hn::BitCast(di, magnitude), hn::Set(di, limit)));
    };
    const auto rebiased =
        hn::Add(hn::ShiftLeft<13>(magnitude),
                hn::IfThenElse(below(0x7c00), hn::Set(du, 112U << 23), hn::Set(du, 224U << 23)));
    const auto subnormal =
        hn::Mul(hn::ConvertTo(d, hn::BitCast(di, magnitude)), hn::Set(d, 0x1p-24F));
    const auto sign = hn::And(top, hn::Set(du, 1U << 31));
    return hn::BitCast(
        d, hn::Or(sign, hn::IfThenElse(below(0x400), hn::BitCast(du, subnormal), rebiased)));
  }
}

// The bits of the nearest halves, in the low end of 32-bit lanes. It rounds as their constructors
// do. Without `MayBeNan` it is quicker, and needs the processor to round to nearest.
template <class Half, bool MayBeNan = true, class D>
HWY_INLINE auto nearest_halves(D d, hn::Vec<D> floats) {
  const hn::RebindToSigned<D> di;
  const auto all = [&](int bits) HWY_ATTR { return hn::Set(di, bits); };
  const auto bits = hn::BitCast(di, floats);
  const auto magnitude = hn::And(bits, all(0x7fff'ffff));
  const auto sign = hn::And(hn::ShiftRight<16>(bits), all(0x8000));
  const auto is_nan = hn::Gt(magnitude, all(0x7f80'0000));
  const auto finite = hn::Min(magnitude, all(0x7f80'0000));
  if constexpr (!MayBeNan && std::is_same_v<Half, bfloat16>) {
    const hn::RebindToUnsigned<D> du;
    const auto odd = hn::And(hn::ShiftRight<16>(bits), all(1));
    return hn::BitCast(
        di, hn::ShiftRight<16>(hn::BitCast(du, hn::Add(bits, hn::Add(odd, all(0x7fff))))));
  } else if constexpr (!MayBeNan && has_f16c) {
    const auto halves = hn::DemoteTo(hn::Rebind<hwy::float16_t, D>(), floats);
    return hn::PromoteTo(di, hn::BitCast(hn::Rebind<std::uint16_t, D>(), halves));
  } else if constexpr (std::is_same_v<Half, bfloat16>) {
    const auto odd = hn::And(hn::ShiftRight<16>(finite), all(1));
    const auto rounded = hn::ShiftRight<16>(hn::Add(hn::Add(finite, all(0x7fff)), odd));
    return hn::Or(sign, hn::IfThenElse(is_nan, all(0x7fc0), rounded));
  } else {
    const auto odd = hn::And(hn::ShiftRight<13>(finite), all(1));
    const auto normal = hn::ShiftRight<13>(hn::Add(hn::Add(finite, all(0xfff - (112 << 23))), odd));
    const auto subnormal =
        hn::And(hn::BitCast(di, hn::Add(hn::BitCast(d, finite), hn::Set(d, 0.5F))), all(0x7ff));
    const auto rounded =
        hn::IfThenElse(hn::Lt(finite, all(113 << 23)), subnormal, hn::Min(normal, all(0x7c00)));
    return hn::Or(sign, hn::IfThenElse(is_nan, all(0x7e00), rounded));
  }
}

// Stores what nearest_halves gives.
template <class D, class Half>
HWY_INLINE void store_halves(hn::Vec<hn::RebindToSigned<D>> bits, D /*d*/, Half* items) {
  const hn::Rebind<std::uint16_t, D> narrow;
  hn::StoreU(hn::DemoteTo(narrow, bits), narrow, reinterpret_cast<std::uint16_t*>(items));
}

}  // namespace lanewise::detail::on_cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

// What each reducer does to a whole vector of items.
// Like all that depends on the instruction set, it is included once for each.
#if defined(LANEWISE_VECTOR_REDUCERS) == defined(HWY_TARGET_TOGGLE)
#ifdef LANEWISE_VECTOR_REDUCERS
#undef LANEWISE_VECTOR_REDUCERS
#else
#define LANEWISE_VECTOR_REDUCERS
#endif

#include <lanewise/detail/prefetch.hpp>
#include "core/reducers.hpp"
#include "cpu/half_vectors.hpp"

#include <hwy/highway.h>

#include <algorithm>
#include <array>

HWY_BEFORE_NAMESPACE();
namespace lanewise::detail::on_cpu::HWY_NAMESPACE {

// Each half of an integer becomes the fraction of a double, since few instruction sets convert more
// than 32 bits. Flipping its sign bit adds a known amount to a signed one, and makes it unsigned.
template <class D, class Bits>
HWY_INLINE auto load_as_doubles(D d, const Bits* items, bool is_signed) {
  const hn::RebindToUnsigned<D> du;
  const std::uint64_t sign = is_signed ? std::uint64_t{1} << (8 * sizeof(Bits) - 1) : 0;
  const auto as_fraction = [&](auto bits, double power)
                               HWY_ATTR { return hn::Or(hn::BitCast(d, bits), hn::Set(d, power)); };
  if constexpr (sizeof(Bits) == 4) {
    const auto bits = hn::PromoteTo(du, hn::LoadU(hn::Rebind<Bits, D>(), items));
    return hn::Sub(as_fraction(hn::Xor(bits, hn::Set(du, sign)), 0x1p52),
                   hn::Set(d, 0x1p52 + static_cast<double>(sign)));
  } else {
    const auto bits = hn::Xor(hn::LoadU(du, items), hn::Set(du, sign));
    const auto high = hn::Sub(as_fraction(hn::ShiftRight<32>(bits), 0x1p84),
                              hn::Set(d, 0x1p84 + 0x1p52 + static_cast<double>(sign)));
    return hn::Add(high, as_fraction(hn::And(bits, hn::Set(du, 0xffff'ffff)), 0x1p52));
  }
}

// Each has these members, where `d` is a tag for any number of lanes:
//   lane                        the type that it computes in, which holds a sum of 2^15 items
//   identity                    the lane of no items
//   load(d, items), combine(a, b)
//   partial_of(lane, position)  the reducer's partial result
template <class Reducer>
struct vector_reducer;

template <class Integer>
struct vector_reducer<integer_sum<Integer>> {
  using lane = std::conditional_t<(sizeof(Integer) < 4), std::uint32_t, std::uint64_t>;
  using widened = std::conditional_t<std::is_signed_v<Integer>, std::make_signed_t<lane>, lane>;
  static constexpr lane identity = 0;

  explicit vector_reducer(const integer_sum<Integer>& /*reducer*/) {}

  template <class D>
  HWY_INLINE auto load(D d, const Integer* items) const {
    const auto loaded = hn::LoadU(hn::Rebind<Integer, D>(), items);
    if constexpr (sizeof(Integer) == sizeof(lane)) {
      return loaded;
    } else {
      return hn::BitCast(d, hn::PromoteTo(hn::Rebind<widened, D>(), loaded));
    }
  }
  template <class V>
  HWY_INLINE static V combine(V a, V b) {
    return hn::Add(a, b);
  }
  static std::uint64_t partial_of(lane total, std::int64_t /*position*/) {
    return static_cast<std::uint64_t>(static_cast<widened>(total));
  }
};

template <class Float>
struct vector_reducer<float_sum<Float>> {
  using lane = typename float_sum<Float>::partial;
  static constexpr lane identity = 0;

  bool is_signed;

  explicit vector_reducer(const float_sum<Float>& reducer) : is_signed(reducer.is_signed) {}

  template <class D>
  HWY_INLINE auto load(D d, const Float* items) const {
    if constexpr (std::is_integral_v<Float>) {
      return load_as_doubles(d, items, is_signed);
    } else {
      return load_widened(d, items);
    }
  }
  template <class V>
  HWY_INLINE static V combine(V a, V b) {
    return hn::Add(a, b);
  }
  static lane partial_of(lane total, std::int64_t /*position*/) { return total; }
};

// Its lanes hold keys, or ranks.
template <class Bits, bool Ranks>
struct vector_extreme {
  using lane = Bits;
  static constexpr lane identity = static_cast<Bits>(-1);

  typename ordering<Bits>::narrow_form form;

  template <class D>
  HWY_INLINE auto load(D d, const Bits* items) const {
    const auto bits = hn::LoadU(d, items);
    const auto inversion = hn::Set(d, form.inversion);
    if constexpr (sizeof(Bits) == 1) {
      return hn::Add(hn::Xor(bits, inversion), hn::Set(d, form.offset));
    } else {
      const auto negative =
          hn::BitCast(d, hn::BroadcastSignBit(hn::BitCast(hn::RebindToSigned<D>(), bits)));
      const auto flipped = hn::Xor(bits, hn::And(negative, hn::Set(d, form.magnitude)));
      const auto key = hn::Add(hn::Xor(flipped, inversion), hn::Set(d, form.offset));
      if constexpr (!Ranks) return key;
      const auto step =
          hn::And(hn::Xor(negative, inversion), hn::Set(d, static_cast<Bits>(form.magnitude & 1)));
      return hn::Max(hn::Add(key, step), hn::Set(d, form.last_nan));
    }
  }
  template <class V>
  HWY_INLINE static V combine(V a, V b) {
    return hn::Min(a, b);
  }
  static auto partial_of(lane least, std::int64_t position) {
    const auto word = static_cast<typename ordering<Bits>::word>(least)
                      << ordering<Bits>::spare_bits;
    if constexpr (Ranks) {
      return candidate{word, position};
    } else {
      return word;
    }
  }
};

template <class Bits>
struct vector_reducer<extreme_value<Bits>> : vector_extreme<Bits, false> {
  explicit vector_reducer(const extreme_value<Bits>& reducer)
      : vector_extreme<Bits, false>{reducer.order.narrowed()} {}
};

template <class Bits>
struct vector_reducer<extreme_position<Bits>> : vector_extreme<Bits, true> {
  explicit vector_reducer(const extreme_position<Bits>& reducer)
      : vector_extreme<Bits, true>{reducer.order.narrowed()} {}
};

template <class Reducer>
inline constexpr bool finds_positions = std::is_same_v<typename Reducer::partial, candidate>;

// A reducer over one array. A vector may reach past the items that are wanted, but not past `end`.
template <class Reducer>
struct array_reducer : vector_reducer<Reducer> {
  using item = typename Reducer::item;
  static constexpr std::int64_t uncacheable_bytes = std::int64_t{128} << 20;

  array_reducer(const Reducer& given, const reduction_problem& problem)
      : vector_reducer<Reducer>(given),
        scalar(given),
        items(static_cast<const item*>(problem.in)),
        end(items + problem.split.outer * problem.split.length * problem.split.inner),
        ahead(end - items > prefetch_distance / std::int64_t{sizeof(item)} ? prefetch_distance : 0),
        bypasses_caches(processor.prefers_near_prefetches &&
                        end - items > uncacheable_bytes / std::int64_t{sizeof(item)}) {}

  template <class D>
  HWY_INLINE auto load_within(D d, const item* first) const {
    constexpr auto lanes = static_cast<std::int64_t>(hn::MaxLanes(D()));
    if (end - first >= lanes) [[likely]]
      return this->load(d, first);
    std::array<item, lanes> padded{};
    for (std::int64_t i = 0; i < end - first; ++i) padded.data()[i] = first[i];
    return this->load(d, padded.data());
  }

  Reducer scalar;
  const item* items;
  const item* end;
  std::int64_t ahead;  // to prefetch; what follows a small array may cost a page walk each time
  bool bypasses_caches;
};

}  // namespace lanewise::detail::on_cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

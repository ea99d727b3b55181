// Sums of float16, bfloat16, float or double that are rounded once, so that their bits depend on
// nothing but the items. docs/exact.md gives the rules, and the layout of the state.
#pragma once

#include <lanewise/reductions.hpp>

#include <array>
#include <cstddef>
#include <cstdint>

namespace lanewise {

// `out` has any of the four types, and the shape that `sum` asks for. Ties go to even.
LANEWISE_API void exact_sum(detail::backend on, const detail::input& in, const detail::output& out,
                            const reduction_options& options = {});

// For a state in the back end's own memory, such as one that NCCL carries. It starts as zeros.
// Neither call waits for the GPU.
LANEWISE_API void exact_add(detail::backend on, const detail::input& in,
                            const detail::output& state);
LANEWISE_API void exact_round(detail::backend on, const detail::input& state,
                              const detail::output& out);

// A sum that is not yet rounded. It lives on the host.
class exact_accumulator {
 public:
  static constexpr int format_version = 1;
  static constexpr std::size_t state_size = 73;
  using state_type = std::array<std::int64_t, state_size>;

  exact_accumulator() = default;
  // From a state, or from the item-by-item sum of up to 2^29 of them. Throws if one is out of
  // range.
  LANEWISE_API explicit exact_accumulator(view<const std::int64_t> state,
                                          int version = format_version);
  explicit exact_accumulator(const state_type& state, int version = format_version)
      : exact_accumulator(view(state), version) {}

  // On the GPU it waits for the stream.
  LANEWISE_API void add(detail::backend on, const detail::input& in);
  LANEWISE_API void merge(const exact_accumulator& other);

  template <class Float>
  [[nodiscard]] Float round() const {
    static_assert(detail::item_type_of<Float>.kind == detail::item_kind::ieee_float ||
                      detail::item_type_of<Float>.kind == detail::item_kind::brain_float,
                  "a sum rounds to float16, bfloat16, float or double");
    Float total{};
    exact_round(cpu{}, state_, view{&total, 1});
    return total;
  }

  // The same items give the same state, in any order and on either back end.
  [[nodiscard]] const state_type& state() const noexcept { return state_; }

 private:
  state_type state_{};
};

}  // namespace lanewise

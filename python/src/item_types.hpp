// Which item types a reduction reads, writes and returns.
#pragma once

#include "python/src/call.hpp"

namespace lanewise::python {

enum class yields : std::uint8_t { sum, mean, exact_sum, item, position };

// In the type of a partial sum, which a wider `out` widens.
constexpr bool adds_up(yields result) { return result == yields::sum || result == yields::mean; }

// Raises unless the reduction takes the first argument's dtype.
void check_items(const call& in_call, yields result);

class item_types {
 public:
  // As in NumPy, `out` may have another type than the result, and a wider float widens a sum.
  item_types(const call& in_call, yields result, const std::optional<array>& out);

  [[nodiscard]] bool fits(const array& out) const {
    return out.is_native && (out.type == written || out.type == declared);
  }

  // As `call::deliver`. A new mean of integers gets the framework's default float.
  [[nodiscard]] nb::object deliver(const array& result, const std::optional<array>& out) const;

  item_type read;
  item_type written;
  item_type declared{};  // of a new array for the result: as wide as `written`

 private:
  void adapt_to(const call& in_call, yields result, const array& out);

  bool is_mean_of_integers_;
};

[[noreturn]] void refuse_out_dtype(const call& in_call, const array& out,
                                   const std::string& expected);

}  // namespace lanewise::python

// What indices mean, worked out independently of the library, and seeded ones.
#pragma once

#include "tests/support/any_array.hpp"

namespace lanewise::test {

inline constexpr std::array all_modes{index_mode::raise, index_mode::wrap, index_mode::clip,
                                      index_mode::fill, index_mode::skip};

// In 128 bits, so that no index is a special case.
std::optional<std::int64_t> reference_row(__int128 index, std::int64_t length, index_mode mode);

enum class skew : std::uint8_t {
  uniform,
  zipf,      // a few rows, anywhere in the table, take most
  one_row,   // takes all
  ascending  // in runs, if there are more indices than rows
};

struct index_case {
  std::int64_t count;
  skew rows = skew::uniform;
  index_mode mode = index_mode::raise;
  item_type type = type_of<std::int64_t>;

  // A few are negative or wild, as far as the mode allows.
  [[nodiscard]] any_vector draw(std::int64_t length, generator& random) const;

  // Of any skew, mode and type.
  static index_case any(std::int64_t count, generator& random);

  friend std::ostream& operator<<(std::ostream& text, const index_case& one);
};

}  // namespace lanewise::test

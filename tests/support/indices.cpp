#include "tests/support/indices.hpp"

#include <bit>

namespace lanewise::test {

std::optional<std::int64_t> reference_row(__int128 index, std::int64_t length, index_mode mode) {
  if (index >= 0 && index < length) return index;
  if (mode == index_mode::wrap) return (index % length + length) % length;
  if (mode == index_mode::clip) return std::clamp<__int128>(index, 0, length - 1);
  if (mode == index_mode::skip || index < -length || index >= length) return std::nullopt;
  return index + length;
}

any_vector index_case::draw(std::int64_t length, generator& random) const {
  any_vector indices = any_vector::random_bits(type, count, random);
  const std::int64_t rarity = random.one_in(2) ? 7 : 300;
  const std::int64_t favourite = random.between(0, length - 1);
  const auto scales = static_cast<std::int64_t>(std::bit_width(static_cast<std::uint64_t>(length)));
  const auto row_at = [&](std::int64_t i) {
    if (rows == skew::uniform) return random.between(0, length - 1);
    if (rows == skew::one_row) return favourite;
    if (rows == skew::ascending) return i * length / count;
    return (favourite + 7919 * random.between(0, length >> random.between(0, scales))) % length;
  };
  for (std::int64_t i = 0; i < count; ++i) {
    if (!random.one_in(rarity)) {
      indices.set_integer(i, row_at(i));
    } else if (random.one_in(2)) {
      indices.set_integer(i, row_at(i) + length * random.between(-2, 1));
    }
    if (mode == index_mode::raise && !reference_row(indices.integer(i), length, mode))
      indices.set_integer(i, favourite % 128);
  }
  return indices;
}

index_case index_case::any(std::int64_t count, generator& random) {
  return {count, random.one_in(2) ? skew::uniform : static_cast<skew>(random.between(1, 3)),
          random.one_of(all_modes), random.one_of(integer_types)};
}

std::ostream& operator<<(std::ostream& text, const index_case& one) {
  return text << one.count << " indices of " << name_of(one.type) << ", skew "
              << static_cast<int>(one.rows) << ", mode " << static_cast<int>(one.mode);
}

}  // namespace lanewise::test

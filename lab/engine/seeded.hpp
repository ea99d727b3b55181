// Varied data that is the same on every run and every platform.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace lanewise::lab {

// The SplitMix64 generator's output for one position of one sequence.
constexpr std::uint64_t seeded_bits(std::uint64_t seed, std::uint64_t position) {
  std::uint64_t bits = (seed << 40) + (position + 1) * 0x9e37'79b9'7f4a'7c15U;
  bits = (bits ^ bits >> 30) * 0xbf58'476d'1ce4'e5b9U;
  bits = (bits ^ bits >> 27) * 0x94d0'49bb'1331'11ebU;
  return bits ^ bits >> 31;
}

template <class T, class ItemAt>
std::vector<T> tabulate(std::int64_t count, ItemAt item_at) {
  std::vector<T> items(static_cast<std::size_t>(count));
  for (std::int64_t position = 0; T& item : items) item = static_cast<T>(item_at(position++));
  return items;
}

// Whole numbers from `low` to `high`, both included.
template <class T>
std::vector<T> seeded_integers(std::uint64_t seed, std::int64_t count, std::int64_t low,
                               std::int64_t high) {
  return tabulate<T>(count, [=](std::int64_t position) {
    const std::uint64_t bits = seeded_bits(seed, static_cast<std::uint64_t>(position));
    return low + static_cast<std::int64_t>(bits % static_cast<std::uint64_t>(high - low + 1));
  });
}

// Small odd numbers of either sign. Their partial sums stay far below 2^24, so a float sum is exact
// in any order and can be held to the bit: one dropped or doubled item fails it.
template <class T>
std::vector<T> exactly_summable(std::uint64_t seed, std::int64_t count) {
  std::vector<T> items = seeded_integers<T>(seed, count, -32, 31);
  for (T& item : items) item = 2 * item + 1;
  return items;
}

}  // namespace lanewise::lab

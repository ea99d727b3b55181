#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace lanewise::sim {

inline constexpr std::size_t page_bytes = 4096;

enum class access_kind : std::uint8_t { read, write, atomic_read, atomic_write, compare_and_swap };
inline constexpr std::size_t access_kinds = 5;

// A thread, a time and a site; zero for none. The race checker packs it.
using access_record = std::uint64_t;

// For each cell of a page and each kind of access: the latest one, and one earlier that it does not
// supersede. A cell is four bytes until something narrower touches the page. Planes appear on
// demand.
struct access_history {
  unsigned cell_shift = 2;
  std::array<std::vector<access_record>, access_kinds> latest;
  std::array<std::vector<access_record>, access_kinds> earlier;
  unsigned kinds_present = 0;  // a bit for each

  [[nodiscard]] std::size_t cells() const { return page_bytes >> cell_shift; }

  void split_into_bytes() {
    for (auto* planes : {&latest, &earlier}) {
      for (std::vector<access_record>& plane : *planes) {
        if (plane.empty()) continue;
        plane.resize(page_bytes);
        for (std::size_t byte = page_bytes; byte-- > 0;) plane[byte] = plane[byte >> cell_shift];
      }
    }
    cell_shift = 0;
  }

  // Keeps the planes' memory.
  void clear() {
    for (auto* planes : {&latest, &earlier}) {
      for (std::vector<access_record>& plane : *planes) plane.clear();
    }
    cell_shift = 2;
    kinds_present = 0;
  }
};

}  // namespace lanewise::sim

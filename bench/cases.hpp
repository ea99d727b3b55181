// Trials of each operation at any type and shape: seeded data, a plain loop's answer, our call, and
// those of CUB, Thrust and the standard library where they have one. Ours pays for its scratch and
// its bounds checks.
#pragma once

#include "bench/frameworks.hpp"

namespace lanewise::bench {

using detail::item_type;
using positions = std::vector<std::int64_t>;

// In a race's trial, this row is ours, and every row whose name does not start with it is a peer.
inline constexpr const char* our_name = "Lanewise";
inline constexpr const char* our_raising_name = "Lanewise, raise";

// An operation works along the middle axis.
struct extents {
  std::int64_t outer;
  std::int64_t length;
  std::int64_t inner;

  [[nodiscard]] std::int64_t items() const { return outer * length * inner; }
};

struct contest {
  lab::trial trial;
  operation call;
};

// Adds `call(backend, arguments)` as a variant on each processor.
template <class Call>
void enter_on_both(lab::trial& trial, const std::string& name, Call call) {
  trial.on_gpu(name, [=](const lab::arguments& at) { call(gpu{at.stream}, at); });
  trial.on_cpu(name, [=](const lab::arguments& at) { call(cpu{}, at); });
}

enum class fold : std::uint8_t { sum, min, max, argmin, argmax };
inline constexpr std::array fold_names{"sum", "min", "max", "argmin", "argmax"};

contest reduction(fold kind, item_type type, extents size, std::size_t offset_items = 0);
contest reversal(item_type type, extents size, bool in_place);
contest gathering(item_type type, extents table, const positions& indices, item_type index_type);
contest segment_reduction(fold kind, item_type type, const positions& offsets,
                          item_type offset_type);
contest parity_map(int count);
// Of float or double rows. If `wide`, their exponents cover the whole range.
contest exact_sums(item_type type, std::int64_t rows, std::int64_t length, bool wide);

}  // namespace lanewise::bench

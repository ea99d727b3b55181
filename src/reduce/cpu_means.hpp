// Means on the host: any kernel that sums, and then a pass that divides.
#pragma once

#include "core/means.hpp"
#include "cpu/scratch.hpp"
#include "cpu/tiles.hpp"

namespace lanewise::detail::on_cpu {

// `sum(sums)` reduces the problem that it is given. `counts(slot)` is how many items a result has.
template <class Counts, class Sum>
void sum_and_divide(cpu on, const reduction_problem& problem, std::int64_t results,
                    const Counts& counts, const Sum& sum) {
  constexpr std::int64_t piece_results = piece_bytes / sizeof(double);
  const std::size_t bytes = mean_divider::scratch_bytes(problem, results);
  const scratch<std::byte> floats(bytes > 0 ? static_cast<std::byte*>(allocate_scratch(bytes))
                                            : nullptr);
  const mean_divider shared(problem, floats.get());
  sum(shared.sums_of(problem));
  for_each_piece(on, divide_up(results, piece_results), [&](std::int64_t piece) {
    const mean_divider divider = shared;
    const Counts count_of = counts;
    const std::int64_t end = std::min((piece + 1) * piece_results, results);
    for (std::int64_t slot = piece * piece_results; slot < end; ++slot)
      divider.divide(slot, count_of(slot));
  });
}

}  // namespace lanewise::detail::on_cpu

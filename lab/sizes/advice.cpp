#include "lab/sizes/advice.hpp"

#include "lab/program/source_text.hpp"
#include "lab/sizes/arithmetic.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace lanewise::lab {
namespace {

using number_test = std::function<bool(double product)>;

struct valued_constant {
  declaration place;
  double value;
};

// The largest first, and few enough to try in threes.
std::vector<valued_constant> largest_of(const std::vector<declaration>& constants,
                                        const program_names& names) {
  constexpr std::size_t most = 40;
  std::vector<valued_constant> all;
  for (const declaration& one : constants)
    all.push_back({one, static_cast<double>(names.value_of(one).value_or(0))});
  std::ranges::stable_sort(all, std::greater{}, &valued_constant::value);
  all.resize(std::min(all.size(), most));
  return all;
}

// Adds the positions of every `count` constants from `first` on whose product, times `so_far`,
// fits. Returns whether there are any.
bool add_factors(const std::vector<valued_constant>& all, std::size_t first, int count,
                 double so_far, const number_test& fits, std::set<std::size_t>& chosen) {
  if (count == 0) return fits(so_far);
  bool any = false;
  for (std::size_t at = first; at < all.size(); ++at) {
    if (!add_factors(all, at, count - 1, so_far * all[at].value, fits, chosen)) continue;
    chosen.insert(at);
    any = true;
  }
  return any;
}

void add_fewest_factors(const std::vector<valued_constant>& all, const number_test& fits,
                        std::set<std::size_t>& chosen) {
  for (int count = 1; count <= 3; ++count) {
    if (add_factors(all, 0, count, 1, fits, chosen)) return;
  }
}

std::vector<declaration> explaining(const sim::event::launch& launch,
                                    const std::vector<valued_constant>& all) {
  std::set<std::size_t> chosen;
  for (const sim::event::argument& one : launch.scalars) {
    if (const auto value = evaluate(one.value))
      add_fewest_factors(
          all, [&](double product) { return product == static_cast<double>(*value); }, chosen);
  }
  // A grid's side may cover items by the thread, or else in some other number for each block.
  for (std::size_t axis = 0; axis < launch.grid.size(); ++axis) {
    const double blocks = launch.grid[axis];
    const double threads = launch.block[axis];
    const auto covers = [blocks](double items_per_block) {
      return [=](double product) { return std::abs(product / items_per_block - blocks) < 1; };
    };
    if (blocks < 2 || add_factors(all, 0, 1, 1, covers(threads), chosen) || !chosen.empty())
      continue;
    for (const double items : {threads, 1.0, 2 * threads, 4 * threads, 8 * threads, threads / 32}) {
      if (chosen.empty()) add_fewest_factors(all, covers(items), chosen);
    }
  }
  std::vector<declaration> found;
  for (const std::size_t at : chosen) found.push_back(all[at].place);
  return found;
}

std::string duration_text(double seconds) {
  if (seconds < 120) return fmt::format("{:.0f} seconds", seconds);
  return seconds < 7200 ? fmt::format("{:.0f} minutes", seconds / 60)
                        : fmt::format("{:.0f} hours", seconds / 3600);
}

}  // namespace

std::vector<declaration> constants_behind(const sim::event::launch& launch,
                                          const program_names& names) {
  std::vector<declaration> plain = explaining(launch, largest_of(names.constants(), names));
  return plain.empty() ? explaining(launch, largest_of(names.known_numbers(), names)) : plain;
}

std::string long_launch_text(const sim::event::long_launch& slow, const program_names& names) {
  constexpr std::size_t most_named = 5;
  const sim::event::launch& launch = slow.launch;
  std::string text = fmt::format(
      "lanewise: launch {} of {:.100}, with ({}) blocks of ({}) threads, needs about {} more\n",
      launch.number, launch.kernel, fmt::join(launch.grid, ","), fmt::join(launch.block, ","),
      duration_text(slow.seconds_left));
  std::vector<declaration> constants = constants_behind(launch, names);
  if (constants.empty())
    return printable(text +
                     "  For a quicker answer, give it a smaller size, in its arguments or with "
                     "--set NAME=VALUE.\n");
  constants.resize(std::min(constants.size(), most_named));
  text += "  For a quicker answer, make these smaller:\n";
  for (const declaration& one : constants)
    text += fmt::format("    --set {}=...  (it is {}, at {}:{})\n", names.selector_for(one),
                        one.value, one.file.string(), one.line);
  return printable(text);
}

}  // namespace lanewise::lab

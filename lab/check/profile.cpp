#include "lab/check/profile.hpp"

#include "lab/check/wording.hpp"
#include "lab/program/source_text.hpp"
#include "lab/report/text.hpp"

#include <tuple>

namespace lanewise::lab {
namespace {

using line_traffic = sim::event::traffic;

constexpr std::size_t least_lines_shown = 8;
constexpr std::uint64_t bank_bytes = 4;
// Lanes that lie closer than this are taken to step through structs, and not through rows.
constexpr std::uint64_t least_row_bytes = 64;

// A misaligned run of 128 bytes takes 5 sectors for 4, which is the least that is worth a change.
bool is_wasteful(const line_traffic& one) { return 10 * one.cost > 11 * one.ideal_cost; }

std::uint64_t waste_of(const line_traffic& one) {
  return is_wasteful(one) ? one.cost - one.ideal_cost : 0;
}

std::uint64_t waste_of(const line_counts& line) {
  std::uint64_t total = 0;
  for (const line_traffic& one : line.traffic) total += waste_of(one);
  return total;
}

std::string array_text(const line_traffic& one) {
  return one.array.empty() ? "the array" : fmt::format("`{}`", one.array);
}

std::string global_advice(const line_traffic& one, std::uint64_t stride) {
  // Misalignment wastes one sector at most.
  if (stride <= one.item_bytes && one.cost > one.ideal_cost + one.requests) {
    return fmt::format(
        "A warp takes short pieces of several rows of {}. Make the block wider along x, and align "
        "the rows.",
        array_text(one));
  }
  if (stride <= one.item_bytes) {
    return fmt::format(
        "Lanes are adjacent, but start part of the way into a 32-byte sector. Align the offset "
        "into {}, or pad its rows to a multiple of 32 bytes.",
        array_text(one));
  }
  if (stride < least_row_bytes) {
    return fmt::format(
        "Lanes are {} bytes apart, and each uses {}. Make {} a struct of arrays, or give adjacent "
        "lanes adjacent items.",
        stride, one.item_bytes, array_text(one));
  }
  return fmt::format(
      "Lanes are {} bytes apart, as down a column. Swap the indices of {}, so that threadIdx.x "
      "runs along a row. If another access needs this order, stage a tile in shared memory.",
      fmt::group_digits(stride), array_text(one));
}

// Lanes meet in no bank if they lie an odd number of banks apart, or of items if those are wider.
std::uint64_t padding_bytes(std::uint64_t stride, std::uint64_t item_bytes) {
  const std::uint64_t unit = std::max(item_bytes, bank_bytes);
  return (((stride + unit - 1) / unit) | 1) * unit - stride;
}

std::string shared_advice(const line_traffic& one, std::uint64_t stride) {
  const std::uint64_t item_bytes = std::max(one.item_bytes, 1U);
  const std::uint64_t padding = padding_bytes(stride, item_bytes);
  if (stride < least_row_bytes || padding == 0) {
    return fmt::format(
        "Lanes are {} bytes apart, so several share a bank. Give adjacent lanes adjacent items of "
        "{}, or make it a struct of arrays.",
        stride, array_text(one));
  }
  return fmt::format(
      "Lanes are {} bytes apart, so they share banks. Pad each row of {} by {} ({} bytes), from {} "
      "to {}.",
      fmt::group_digits(stride), array_text(one), count_of(padding / item_bytes, "item"), padding,
      stride / item_bytes, (stride + padding) / item_bytes);
}

std::string irregular_advice(const line_traffic& one) {
  if (one.in_shared_memory) {
    return fmt::format(
        "Lanes share banks, at no one stride. If a warp reads down the columns of {}, pad its "
        "rows; otherwise reorder its items.",
        array_text(one));
  }
  return fmt::format(
      "Lanes are scattered over {}, at no one stride. Let threadIdx.x run along a row, or sort "
      "the indices.",
      array_text(one));
}

double share(std::uint64_t part, std::uint64_t whole) {
  return static_cast<double>(part) / static_cast<double>(std::max<std::uint64_t>(whole, 1));
}

std::string traffic_text(const line_traffic& one) {
  const std::string target = one.array.empty() ? "" : fmt::format(" `{}`", one.array);
  const std::string verdict =
      is_wasteful(one) ? fmt::format("{:.1f}x the ideal {:.1f}", share(one.cost, one.ideal_cost),
                                     share(one.ideal_cost, one.requests))
                       : "ideal";
  const std::string advice = advice_for(one);
  return fmt::format("   {} {}{}: {} of {:.1f} {}, {}\n{}",
                     one.in_shared_memory ? "shared" : "global", name_of(one.is), target,
                     count_of(one.requests, "request"), share(one.cost, one.requests),
                     one.in_shared_memory ? "passes" : "sectors", verdict,
                     advice.empty() ? "" : wrapped(advice, "     "));
}

std::string ranked_line_text(std::size_t rank, const line_counts& line,
                             std::uint64_t all_instructions) {
  const sim::counts& counted = line.counted;
  std::string text = fmt::format("\n{}. {}: {} ({:.0f}%)", rank, file_and_line(line.at),
                                 count_of(counted.warp_instructions, "warp instruction"),
                                 100 * share(counted.warp_instructions, all_instructions));
  if (counted.divergent_branches != 0)
    text += fmt::format(", {} of branches diverge", divergence_text(counted));
  text += fmt::format("\n      {}\n", source_line(line.at.file, line.at.line));
  for (const line_traffic& one : line.traffic) text += traffic_text(one);
  return text;
}

}  // namespace

void add_traffic(const line_traffic& more, line_counts& line) {
  const auto key = [](const line_traffic& one) {
    return std::tie(one.is, one.in_shared_memory, one.array, one.item_bytes);
  };
  const auto place = std::ranges::lower_bound(line.traffic, key(more), {}, key);
  if (place == line.traffic.end() || key(*place) != key(more)) {
    line.traffic.insert(place, more);
    return;
  }
  if (waste_of(more) > waste_of(*place)) place->lane_stride = more.lane_stride;
  place->requests += more.requests;
  place->cost += more.cost;
  place->ideal_cost += more.ideal_cost;
}

std::vector<const line_counts*> ranked_lines(const check_report& report) {
  std::vector<const line_counts*> ranked;
  for (const line_counts& line : report.lines) ranked.push_back(&line);
  std::ranges::stable_sort(ranked, std::greater{}, [](const line_counts* line) {
    return std::pair(waste_of(*line), line->counted.warp_instructions);
  });
  return ranked;
}

std::string_view name_of(line_traffic::kind kind) {
  return std::array{"load", "store", "atomic"}[static_cast<std::size_t>(kind)];
}

std::string advice_for(const line_traffic& one) {
  if (!is_wasteful(one)) return "";
  if (!one.lane_stride) return irregular_advice(one);
  const auto stride = static_cast<std::uint64_t>(std::abs(*one.lane_stride));
  return one.in_shared_memory ? shared_advice(one, stride) : global_advice(one, stride);
}

std::string profile_text(const check_report& report) {
  std::uint64_t all_instructions = 0;
  for (const line_counts& line : report.lines) all_instructions += line.counted.warp_instructions;
  std::string text =
      "\nCounts, not times, from optimised code. Lines are ranked by wasted traffic, then by "
      "instructions.\n";
  const std::vector<const line_counts*> ranked = ranked_lines(report);
  for (std::size_t shown = 0; shown < ranked.size(); ++shown) {
    if (shown >= least_lines_shown && waste_of(*ranked[shown]) == 0) {
      return text + fmt::format("\n{} with no waste to speak of: see --json.\n",
                                count_of(ranked.size() - shown, "more line"));
    }
    text += ranked_line_text(shown + 1, *ranked[shown], all_instructions);
  }
  return text;
}

}  // namespace lanewise::lab

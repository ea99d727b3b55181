#include "lab/report/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <sstream>

namespace lanewise::lab {
namespace {

constexpr std::size_t page_width = 100;
constexpr int bar_cells = 10;

// Three significant digits, but never an exponent.
std::string rounded(double value, int least_decimals = 0) {
  const int magnitude = value > 0 ? static_cast<int>(std::floor(std::log10(value))) : 0;
  return fmt::format("{:.{}f}", value, std::clamp(2 - magnitude, least_decimals, 9));
}

std::string factor_text(double ratio) {
  return ratio >= 0.1 && ratio < 10 ? fmt::format("{:.2f}", ratio) : rounded(ratio);
}

std::string average_text(std::uint64_t total, std::uint64_t count) {
  return count == 0
             ? "-"
             : fmt::format("{:.1f}", static_cast<double>(total) / static_cast<double>(count));
}

std::string bar(double fraction) {
  constexpr std::array eighths{" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
  const long length = std::max(1L, std::lround(fraction * bar_cells * 8));
  std::string cells;
  for (long cell = 0; cell < bar_cells; ++cell) {
    cells += eighths[static_cast<std::size_t>(std::clamp(length - 8 * cell, 0L, 8L))];
  }
  return cells;
}

bool waits(const row& one) { return one.runs_on == processor::gpu && one.timed_by == clock::wall; }

class table {
 public:
  explicit table(const trial_result& result) : result_(result) {
    for (const row& one : result.rows) {
      if (one.left_out_because.empty()) name_width_ = std::max(name_width_, one.name.size());
      if (one.timed()) quickest_us_ = std::min(quickest_us_, one.median_us());
    }
    for (const row& ceiling : result.ceilings) {
      name_width_ = std::max(name_width_, ceiling_label(ceiling).size());
      quickest_us_ = std::min(quickest_us_, ceiling.median_us());
    }
  }

  [[nodiscard]] std::string text() const {
    std::string lines = result_.title.empty() ? "" : title_text(result_) + '\n';
    if (result_.baseline() != nullptr) {
      lines += line("", "time ", "GB/s", "ceiling", std::string(bar_cells, ' '),
                    fmt::format("verdict [{:.0f}% interval]", 100 * confidence));
    }
    for (const row& one : result_.rows) {
      if (one.timed()) lines += figures(one.name, one, comparison(one));
      if (one.rejection) {
        lines +=
            fmt::format("  {:{}}  REJECTED: {}\n", one.name, name_width_, one.rejection->message);
      }
    }
    for (const row& ceiling : result_.ceilings)
      lines += figures(ceiling_label(ceiling), ceiling, "");
    return lines + counts() + footnotes();
  }

 private:
  [[nodiscard]] std::string line(std::string_view name, std::string_view time,
                                 std::string_view rate, std::string_view share,
                                 std::string_view bar_text, std::string_view ratio) const {
    std::string text = fmt::format("  {:{}} {:>10} {:>6} {:>7} {} {}", name, name_width_, time,
                                   rate, share, bar_text, ratio);
    return text.erase(text.find_last_not_of(' ') + 1) + '\n';
  }

  [[nodiscard]] std::string figures(std::string_view name, const row& one,
                                    std::string_view ratio) const {
    const std::optional<double> share = result_.share_of_ceiling(one);
    return line(name, time_text(one.median_us()) + (waits(one) ? "*" : " "),
                rate_text(result_.gigabytes_per_second(one)),
                share ? fmt::format("{:.0f}%", 100 * *share) : "",
                bar(quickest_us_ / one.median_us()), ratio);
  }

  [[nodiscard]] std::string comparison(const row& one) const {
    if (&one == result_.baseline()) return "baseline";
    return speedup_text(one.over(*result_.baseline()));
  }

  [[nodiscard]] std::string counts() const {
    const cells counted = count_cells(result_);
    if (counted.empty()) return "";
    if (result_.items == 0) return "  Counts, not times:\n" + columns_text(counted);
    return fmt::format("  Simulated on {} items, and right. Counts, not times:\n{}",
                       grouped(result_.simulated_items.value_or(result_.items)),
                       columns_text(counted));
  }

  [[nodiscard]] std::string footnotes() const {
    std::string notes;
    if (std::ranges::any_of(result_.rows, waits)) {
      notes += "  * By the wall clock, launch overhead included: it waits for the GPU.\n";
    }
    std::map<std::string, std::vector<std::string>> left_out;
    for (const row& one : result_.rows) {
      if (!one.left_out_because.empty()) left_out[one.left_out_because].push_back(one.name);
    }
    for (const auto& [reason, names] : left_out) {
      notes += wrapped(fmt::format("Left out ({}): {}.", reason, fmt::join(names, "; ")), "  ");
    }
    return notes;
  }

  const trial_result& result_;
  std::size_t name_width_ = 0;
  double quickest_us_ = std::numeric_limits<double>::infinity();
};

}  // namespace

std::string setting_text(const engine& judge, const timing_options& options) {
  std::string gpu =
      fmt::format("none ({}). GPU variants are neither run nor verified.", judge.why_no_gpu());
  if (judge.gpu() != nullptr) gpu = judge.gpu()->name();
  if (judge.simulates())
    gpu = "none. GPU variants are verified and counted on the simulator, and not timed.";
  return fmt::format("GPU: {}\nCPU: {}\nTimes are medians with {} caches.\n", gpu,
                     judge.cpu().name(), options.warm_cache ? "warm" : "cold");
}

std::string table_text(const trial_result& result) { return table(result).text(); }

std::string title_text(const trial_result& result) {
  if (result.items == 0) return result.title;
  return fmt::format("{}, {} {}", result.title, grouped(result.items),
                     result.items == 1 ? "item" : "items");
}

cells count_cells(const trial_result& result) {
  cells counted;
  for (const row& one : result.rows) {
    if (!one.counted) continue;
    if (counted.empty())
      counted.push_back({"", "warp instr.", "divergent", "sectors/req", "conflicts/req"});
    counted.push_back({one.name, grouped(static_cast<std::int64_t>(one.counted->warp_instructions)),
                       divergence_text(*one.counted), sectors_text(*one.counted),
                       conflicts_text(*one.counted)});
  }
  return counted;
}

std::string columns_text(const cells& table) {
  std::vector<std::size_t> widths(table.front().size());
  for (const auto& line : table) {
    for (std::size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], line[i].size());
  }
  std::string text;
  for (const auto& line : table) {
    text += fmt::format("  {:{}}", line.front(), widths.front());
    for (std::size_t i = 1; i < widths.size(); ++i)
      text += fmt::format("  {:>{}}", line[i], widths[i]);
    text += '\n';
  }
  return text;
}

std::string grouped(std::int64_t number) { return fmt::to_string(fmt::group_digits(number)); }

std::string time_text(double microseconds) {
  if (microseconds >= 1e6) return rounded(microseconds / 1e6) + " s";
  if (microseconds >= 1e4) return rounded(microseconds / 1e3) + " ms";
  return rounded(microseconds, 1) + " us";
}

std::string ratio_text(double ratio) { return factor_text(ratio) + "x"; }

std::string relative_text(double ratio) {
  return ratio < 1 ? ratio_text(1 / ratio) + " slower" : ratio_text(ratio) + " faster";
}

std::string speedup_text(const speedup& gain) {
  const verdict judged = gain.judged();
  if (judged == verdict::same)
    return fmt::format("same: {} [{}, {}]", ratio_text(gain.estimate), factor_text(gain.low),
                       factor_text(gain.high));
  const bool is_slower = gain.estimate < 1;
  const std::string interval =
      std::isinf(gain.high)
          ? "too few rounds"
          : fmt::format("{}, {}", factor_text(is_slower ? 1 / gain.high : gain.low),
                        factor_text(is_slower ? 1 / gain.low : gain.high));
  return fmt::format("{}{} [{}]", judged == verdict::inconclusive ? "inconclusive: " : "",
                     relative_text(gain.estimate), interval);
}

std::string rate_text(double gigabytes_per_second) { return rounded(gigabytes_per_second); }

std::string ceiling_label(const row& ceiling) {
  return fmt::format("ceiling: {} {}", ceiling.runs_on == processor::gpu ? "GPU" : "CPU",
                     ceiling.name);
}

std::string divergence_text(const sim::counts& counted) {
  return counted.branches == 0
             ? "-"
             : average_text(100 * counted.divergent_branches, counted.branches) + "%";
}

std::string sectors_text(const sim::counts& counted) {
  return average_text(counted.global_sectors, counted.global_requests);
}
std::string conflicts_text(const sim::counts& counted) {
  return average_text(counted.bank_conflicts, counted.shared_requests);
}

std::string wrapped(std::string_view text, std::string_view indent) {
  std::istringstream words{std::string(text)};
  std::string lines;
  std::string current;
  for (std::string word; words >> word;) {
    if (!current.empty() && indent.size() + current.size() + word.size() >= page_width) {
      lines += fmt::format("{}{}\n", indent, std::exchange(current, ""));
    }
    current += (current.empty() ? "" : " ") + word;
  }
  return fmt::format("{}{}{}\n", lines, indent, current);
}

}  // namespace lanewise::lab

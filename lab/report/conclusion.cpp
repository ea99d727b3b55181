#include "lab/report/conclusion.hpp"

#include "lab/report/names.hpp"
#include "lab/report/text.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace lanewise::lab {
namespace {

using rows = std::vector<const row*>;

// Beyond this many, a sentence counts variants and leaves their names to the table.
constexpr std::size_t most_names = 3;

std::string subject_of(const rows& group) {
  if (group.size() > most_names) return fmt::format("{} variants", group.size());
  std::string names;
  for (const row* one : group) {
    if (one != group.front()) names += one == group.back() ? " and " : ", ";
    names += fmt::format("\"{}\"", one->name);
  }
  return names;
}

// How many times as fast the rows are, or if they are slower, as slow.
std::string range_of(const rows& group, const row& baseline, verdict judged) {
  std::vector<double> factors;
  for (const row* one : group) {
    const double gain = one->over(baseline).estimate;
    factors.push_back(judged == verdict::slower ? 1 / gain : gain);
  }
  const std::string low = ratio_text(std::ranges::min(factors));
  const std::string high = ratio_text(std::ranges::max(factors));
  return low == high ? low : fmt::format("{} to {}", low, high);
}

std::string predicate_of(const rows& group, const row& baseline, verdict judged) {
  const bool is_one = group.size() == 1;
  if (judged == verdict::same) return is_one ? "makes no difference" : "make no difference";
  const char* verb = is_one ? "is" : "are";
  if (judged == verdict::inconclusive) return fmt::format("{} too close to call", verb);
  return fmt::format("{} {} {}", verb, range_of(group, baseline, judged), name_of(judged));
}

std::vector<std::string> verdict_clauses(const rows& rivals, const row& baseline) {
  std::vector<std::string> clauses;
  for (const verdict judged :
       {verdict::faster, verdict::same, verdict::slower, verdict::inconclusive}) {
    rows group;
    std::ranges::copy_if(rivals, std::back_inserter(group), [&](const row* one) {
      return one != &baseline && one->over(baseline).judged() == judged;
    });
    if (!group.empty())
      clauses.push_back(subject_of(group) + ' ' + predicate_of(group, baseline, judged));
  }
  return clauses;
}

// Names the quickest row only if it beats every rival.
std::string best_clause(const trial_result& result, const rows& rivals) {
  const row* best = std::ranges::min(rivals, {}, &row::median_us);
  const std::optional<double> share = result.share_of_ceiling(*best);
  if (!share) return "no ceiling was measured";
  const bool beats_all = std::ranges::all_of(rivals, [best](const row* one) {
    return one == best || best->over(*one).judged() == verdict::faster;
  });
  return fmt::format("{} reaches {:.0f}% of the ceiling",
                     beats_all ? fmt::format("\"{}\"", best->name) : "the best", 100 * *share);
}

}  // namespace

std::string conclusion_of(const trial_result& result) {
  const row* baseline = result.baseline();
  if (baseline == nullptr) return "Nothing was timed.";
  rows rivals;
  for (const row& one : result.rows) {
    if (one.timed() && one.runs_on == baseline->runs_on) rivals.push_back(&one);
  }
  if (rivals.size() == 1) return best_clause(result, rivals) + ".";
  return fmt::format("Against \"{}\", {}; {}.", baseline->name,
                     fmt::join(verdict_clauses(rivals, *baseline), "; "),
                     best_clause(result, rivals));
}

}  // namespace lanewise::lab

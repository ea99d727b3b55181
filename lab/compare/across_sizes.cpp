#include "lab/compare/across_sizes.hpp"

#include "lab/compare/print.hpp"

#include <fmt/format.h>

#include <set>

namespace lanewise::lab {
namespace {

// Those that were compared with the scalars that the program gave them. A template's arguments may
// follow the value, and so are left out.
std::multiset<std::string> kernels_compared_in(const compare_report& report) {
  std::multiset<std::string> names;
  for (const compared_group& group : report.groups) {
    for (const compared_kernel& one : std::span(group.kernels).subspan(1)) {
      if (!one.lost_its_scalars) names.insert(one.name.substr(0, one.name.find('<')));
    }
  }
  return names;
}

std::set<std::string> notes_in(const compare_report& report) {
  std::set<std::string> notes(report.notes.begin(), report.notes.end());
  for (const compared_group& group : report.groups)
    notes.insert(group.outcome.notes.begin(), group.outcome.notes.end());
  for (const auto& more : {notes_on_shapes_left_out(report), report.simulator.notes()})
    notes.insert(more.begin(), more.end());
  return notes;
}

}  // namespace

void require_the_same_pairs(const reports_by_value& reports, sweep& done) {
  for (auto& [value, result] : done.tried) {
    if (result.outcome != size_outcome::passed || !reports.contains(value)) continue;
    const std::multiset<std::string> own = kernels_compared_in(reports.at(value));
    for (const auto& [other_value, other] : reports) {
      std::vector<std::string> missing;
      std::ranges::set_difference(kernels_compared_in(other), own, std::back_inserter(missing));
      if (missing.empty()) continue;
      result.outcome = size_outcome::not_judged;
      result.reason = fmt::format(
          "{} was not compared as it was with {} = {}: it was given other scalars than its "
          "baseline, or was not paired or not launched",
          missing.front(), done.name, other_value);
      if (done.why_not_judged.empty() && !done.smallest_failing())
        done.why_not_judged = fmt::format("with {} = {}, {}", done.name, value, result.reason);
      break;
    }
  }
}

std::vector<std::string> notes_by_value(const reports_by_value& reports, const std::string& name) {
  std::map<std::string, std::vector<std::int64_t>> values_of;
  std::size_t compared = 0;
  for (const auto& [value, report] : reports) {
    if (!report.any_pair() || report.any_wrong()) continue;
    ++compared;
    for (const std::string& note : notes_in(report)) values_of[note].push_back(value);
  }
  std::vector<std::string> notes;
  for (const auto& [note, values] : values_of) {
    if (values.size() < compared)
      notes.push_back(fmt::format("with {} = {}: {}", name, fmt::join(values, ", "), note));
  }
  return notes;
}

}  // namespace lanewise::lab

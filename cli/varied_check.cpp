#include "cli/varied_check.hpp"

#include <mutex>

namespace lanewise::cli {
namespace {

// A wrong answer or a refused launch says that something is amiss, but not where in a kernel.
bool is_symptom(const lab::check_finding& one) {
  return one.kind == sim::finding_kind::program_failed || one.kind == sim::finding_kind::api_error;
}

lab::size_result result_of(const lab::check_report& report) {
  lab::size_result result{.reason = report.why_not_judged, .work = report.thread_instructions()};
  if (!report.findings.empty()) {
    std::set<std::string_view> kinds;
    for (const lab::check_finding& one : report.findings) kinds.insert(sim::name_of(one.kind));
    result.outcome = lab::size_outcome::failed;
    result.reason = fmt::format("{}", fmt::join(kinds, ", "));
    result.is_vague = std::ranges::all_of(report.findings, is_symptom);
  } else if (report.ended_before_any_launch) {
    result.outcome = lab::size_outcome::skipped;
    result.crashed = report.crashed;
    result.reason =
        fmt::format("the program {} before any launch", report.crashed ? "crashes" : "ends");
  } else if (report.why_not_judged.empty()) {
    result.outcome = lab::size_outcome::passed;
  }
  return result;
}

bool is_same_fault(const lab::check_finding& one, const lab::check_finding& other) {
  if (one.kind != other.kind || one.locations.empty() != other.locations.empty()) return false;
  return one.locations.empty() || (one.locations[0].file == other.locations[0].file &&
                                   one.locations[0].line == other.locations[0].line);
}

void add_new_findings(const lab::check_report& from, const std::string& setting,
                      lab::check_report& to) {
  const auto earlier = static_cast<std::ptrdiff_t>(to.findings.size());
  for (lab::check_finding one : from.findings) {
    const auto is_same = [&](const lab::check_finding& other) { return is_same_fault(one, other); };
    if (std::any_of(to.findings.begin(), to.findings.begin() + earlier, is_same)) continue;
    one.message = fmt::format("with {}, {}", setting, one.message);
    to.findings.push_back(std::move(one));
  }
}

// Such as a refused launch that the program survives.
void add_new_notes(const lab::check_report& from, const std::string& setting,
                   lab::check_report& to) {
  for (const lab::check_note& one : from.notes) {
    if (one.at && std::ranges::count(to.notes, one.at, &lab::check_note::at) == 0)
      to.notes.push_back({fmt::format("with {}, {}", setting, one.message), one.at});
  }
}

void add_new_accepted(const lab::check_report& from, lab::check_report& to) {
  for (const lab::accepted_finding& one : from.accepted) {
    const auto is_same = [&](const lab::accepted_finding& other) {
      return is_same_fault(one.finding, other.finding);
    };
    if (std::ranges::none_of(to.accepted, is_same)) to.accepted.push_back(one);
  }
}

}  // namespace

varied_report check_each_value(const program_options& given, lab::build_for purpose,
                               const lab::check_options& options) {
  std::mutex mutex;
  std::map<std::int64_t, lab::check_report> reports;
  const auto judge = [&](std::int64_t value, const lab::built_program& program,
                         const lab::run_options& run) {
    lab::check_options for_value = options;
    for_value.run = run;
    lab::check_report report = lab::check(
        program, for_value, {.on_progress = [](const auto&) {}, .on_finding = [](const auto&) {}});
    const std::scoped_lock lock(mutex);
    return result_of(reports[value] = std::move(report));
  };
  varied_report done{{}, given.vary(purpose, 0, options.run, judge, true)};

  if (const lab::tried_size* shown = done.sweep.to_show()) done.report = reports[shown->value];
  for (const auto& [value, result] : done.sweep.tried) {
    const std::string setting = fmt::format("{} = {}", done.sweep.name, value);
    add_new_notes(reports[value], setting, done.report);
    if (result.outcome == lab::size_outcome::skipped) continue;
    add_new_findings(reports[value], setting, done.report);
    add_new_accepted(reports[value], done.report);
    for (const auto& [which, places] : reports[value].blind_spots)
      done.report.blind_spots[which].insert(places.begin(), places.end());
  }
  // A comment that one value does not need may be needed at another.
  std::erase_if(done.report.notes, [&](const lab::check_note& one) {
    return one.at &&
           std::ranges::any_of(done.report.accepted, [&](const lab::accepted_finding& used) {
             return used.comment.file == one.at->file && used.comment.line == one.at->line;
           });
  });
  if (!done.sweep.why_not_judged.empty()) done.report.why_not_judged = done.sweep.why_not_judged;
  return done;
}

}  // namespace lanewise::cli

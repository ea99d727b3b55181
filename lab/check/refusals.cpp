#include "lab/check/refusals.hpp"

#include "lab/check/findings.hpp"
#include "lab/check/host_lines.hpp"

#include <fmt/format.h>

namespace lanewise::lab {

std::optional<location> add_refusals(const std::vector<logged_refusal>& refusals,
                                     const built_program& program, bool program_failed,
                                     check_report& report) {
  const staged_paths& paths = program.paths;
  expanded_sources sources(program.request);
  std::optional<location> last_handled;
  for (const auto& [refused, fetches] : refusals) {
    const std::optional<location> at = user_line_in(refused.at, paths, "here");
    const std::string message =
        fmt::format("{} fails with {}: {}", refused.call, refused.error, refused.why);
    bool fetched = false;
    bool fetched_at_once =
        false;  // as by a macro that makes the call and then asks for the last error
    for (const sim::event::error_fetched& fetch : fetches) {
      if (drops_result(fetch.call, fetch.at, paths, sources)) continue;
      fetched = true;
      fetched_at_once |= at && at == user_line_in(fetch.at, paths, "here");
    }
    // An error that surfaces only at some later check, and ends the program there, was still missed
    // at its own call.
    const bool missed = !fetched || (program_failed && !fetched_at_once);
    const bool ignored = refused.has_result
                             ? missed && drops_result(refused.call, refused.at, paths, sources)
                             : !fetched;
    if (ignored) {
      report.findings.push_back({sim::finding_kind::api_error,
                                 message + ". The program ignores this",
                                 at ? std::vector{*at} : std::vector<location>(), refused.count});
      add_host_calls(refused.at, paths, report.findings.back());
      continue;
    }
    if (!at && !fetched)
      report.why_not_judged = "a call failed; build with -g, to show whether the program tests it";
    report.add_note({message, at});
    if (at) last_handled = {at->file, at->line, "the last call that failed"};
  }
  return last_handled;
}

}  // namespace lanewise::lab

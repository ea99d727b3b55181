#include "lab/check/print.hpp"

#include "lab/program/source_text.hpp"
#include "lab/report/text.hpp"

#include <fmt/format.h>

namespace lanewise::lab {
namespace {

constexpr std::size_t longest_kernel_name = 100;
constexpr std::size_t most_lines_of_a_blind_spot = 4;

std::string count_of(std::size_t count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string file_and_line(const location& at) {
  return at.line == 0 ? "no line information" : fmt::format("{}:{}", at.file.string(), at.line);
}

std::string location_text(const location& at) {
  const std::string role = at.role.empty() || at.role == "here" ? "" : ": " + at.role;
  return fmt::format("  {}{}\n      {}\n", file_and_line(at), role, source_line(at.file, at.line));
}

std::string finding_text(const check_finding& one) {
  std::string text = fmt::format(
      "\n{}: {}{}\n", sim::name_of(one.kind), one.message,
      one.count > 1 ? fmt::format(" ({} times)", grouped(static_cast<std::int64_t>(one.count)))
                    : "");
  if (!one.kernel.empty()) text += fmt::format("  in {:.{}}", one.kernel, longest_kernel_name);
  if (!one.kernel.empty() && one.by) {
    text += fmt::format(", block ({}), thread ({})", fmt::join(one.by->block, ","),
                        fmt::join(one.by->thread, ","));
  }
  if (!one.kernel.empty()) text += '\n';
  for (const location& at : one.locations) text += location_text(at);
  if (one.buffer && one.buffer->allocated) text += location_text(*one.buffer->allocated);
  if (one.buffer && one.buffer->freed) text += location_text(*one.buffer->freed);
  return text;
}

std::string profile_text(const check_report& report) {
  std::string text =
      fmt::format("\nCounts, not times, from optimised code:\n{:>14} {:>10} {:>12} {:>12}  line\n",
                  "warp instr.", "divergent", "sectors/req", "conflicts/req");
  for (const auto& [at, counted] : report.lines) {
    text += fmt::format("{:>14} {:>10} {:>12} {:>13}  {}  {:.50}\n",
                        grouped(static_cast<std::int64_t>(counted.warp_instructions)),
                        divergence_text(counted), sectors_text(counted), conflicts_text(counted),
                        file_and_line(at), source_line(at.file, at.line));
  }
  return text;
}

std::string blind_spot_text(sim::blind_spot which, const std::set<location>& places) {
  const sim::blind_spot_words words = sim::words_for(which);
  std::string text = fmt::format("blind spot {}: {}\n", words.name, words.explanation);
  for (std::size_t shown = 0; const location& at : places) {
    if (shown == most_lines_of_a_blind_spot)
      return text + fmt::format("  and at {}\n", count_of(places.size() - shown, "more line"));
    text += location_text(at);
    ++shown;
  }
  return text;
}

// The last line reads as a plain pass only if everything was checked.
std::string closing_text(const check_report& report) {
  std::vector<std::string_view> names;
  for (const auto& [which, places] : report.blind_spots)
    names.push_back(sim::words_for(which).name);
  const std::string met =
      names.empty()
          ? ""
          : fmt::format("; {}: {}", count_of(names.size(), "blind spot"), fmt::join(names, ", "));
  const bool judged = report.why_not_judged.empty();
  const std::string why = judged ? "" : fmt::format("lanewise: {}\n", report.why_not_judged);
  if (!report.findings.empty())
    return fmt::format("{}lanewise: {}{}.\n", why, count_of(report.findings.size(), "finding"),
                       met);
  if (!judged) return met.empty() ? why : fmt::format("{}lanewise: no verdict{}.\n", why, met);
  return fmt::format("lanewise: no faults found in {} of {}{}.\n",
                     met.empty() ? "this run" : "what could be checked",
                     count_of(report.kernels_launched, "kernel"), met);
}

json location_json(const location& at) {
  return {{"file", at.file.string()}, {"line", at.line}, {"role", at.role}};
}
json location_json(const std::optional<location>& at) { return at ? location_json(*at) : json(); }

json finding_json(const check_finding& one) {
  json made{{"kind", sim::name_of(one.kind)},
            {"message", one.message},
            {"kernel", one.kernel.empty() ? json() : json(one.kernel)},
            {"block", one.by ? json(one.by->block) : json()},
            {"thread", one.by ? json(one.by->thread) : json()},
            {"count", one.count},
            {"locations", json::array()},
            {"buffer", nullptr}};
  for (const location& at : one.locations) made["locations"].push_back(location_json(at));
  if (one.buffer) {
    made["buffer"] = {{"name", one.buffer->name},
                      {"bytes", one.buffer->bytes},
                      {"allocated", location_json(one.buffer->allocated)},
                      {"freed", location_json(one.buffer->freed)}};
  }
  return made;
}

json blind_spot_json(sim::blind_spot which, const std::set<location>& places) {
  const sim::blind_spot_words words = sim::words_for(which);
  json made{{"name", words.name}, {"message", words.explanation}, {"locations", json::array()}};
  for (const location& at : places) made["locations"].push_back(location_json(at));
  return made;
}

}  // namespace

std::string early_finding_text(const check_finding& one) {
  std::set<location> lines;
  for (const location& at : one.locations) lines.insert({at.file, at.line});
  std::string where;
  for (const location& at : lines) where += (where.empty() ? " at " : " and ") + file_and_line(at);
  return printable(
      fmt::format("lanewise: found {}{}: {}\n", sim::name_of(one.kind), where, one.message));
}

std::string check_text(const check_report& report) {
  std::string text;
  for (const check_finding& one : report.findings) text += finding_text(one);
  if (report.profiled && !report.lines.empty()) text += profile_text(report);
  text += '\n';
  for (const check_note& note : report.notes)
    text += fmt::format("note: {:.300}\n{}", note.message, note.at ? location_text(*note.at) : "");
  for (const auto& [which, places] : report.blind_spots) text += blind_spot_text(which, places);
  return printable(text + closing_text(report));
}

json check_json(const check_report& report) {
  json made{{"schema", report_schema},
            {"version", LANEWISE_VERSION},
            {"findings", json::array()},
            {"notes", json::array()},
            {"blind_spots", json::array()},
            {"error", report.why_not_judged.empty() ? json() : json(report.why_not_judged)},
            {"thread_instructions", report.thread_instructions()},
            {"profile", report.profiled ? json::array() : json()}};
  for (const check_finding& one : report.findings) made["findings"].push_back(finding_json(one));
  for (const check_note& note : report.notes)
    made["notes"].push_back({{"message", note.message}, {"location", location_json(note.at)}});
  for (const auto& [which, places] : report.blind_spots)
    made["blind_spots"].push_back(blind_spot_json(which, places));
  for (const auto& [at, counted] : report.lines) {
    if (report.profiled)
      made["profile"].push_back(
          {{"file", at.file.string()}, {"line", at.line}, {"counts", counts_json(counted)}});
  }
  return made;
}

}  // namespace lanewise::lab

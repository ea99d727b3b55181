#include "lab/check/print.hpp"

#include "lab/program/source_text.hpp"
#include "lab/report/text.hpp"

#include <fmt/format.h>

namespace lanewise::lab {
namespace {

constexpr std::size_t longest_kernel_name = 100;

std::string file_and_line(const location& at) {
  return at.line == 0 ? "no line information" : fmt::format("{}:{}", at.file.string(), at.line);
}

std::string location_text(const location& at) {
  const std::string role = at.role.empty() || at.role == "here" ? "" : ": " + at.role;
  return fmt::format("  {}{}\n      {}\n", file_and_line(at), role, source_line(at.file, at.line));
}

std::string finding_text(const check_finding& one) {
  std::string text = fmt::format(
      "\n{}: {}{}\n", one.kind, one.message,
      one.count > 1 ? fmt::format(" ({} times)", grouped(static_cast<std::int64_t>(one.count)))
                    : "");
  if (!one.kernel.empty()) text += fmt::format("  in {:.{}}", one.kernel, longest_kernel_name);
  if (one.block && one.thread)
    text += fmt::format(", block ({}), thread ({})", fmt::join(*one.block, ","),
                        fmt::join(*one.thread, ","));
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

json location_json(const location& at) {
  return {{"file", at.file.string()}, {"line", at.line}, {"role", at.role}};
}
json location_json(const std::optional<location>& at) { return at ? location_json(*at) : json(); }

json finding_json(const check_finding& one) {
  json made{{"kind", one.kind},
            {"message", one.message},
            {"kernel", one.kernel.empty() ? json() : json(one.kernel)},
            {"block", one.block ? json(*one.block) : json()},
            {"thread", one.thread ? json(*one.thread) : json()},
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

}  // namespace

std::string check_text(const check_report& report) {
  std::string text;
  for (const check_finding& one : report.findings) text += finding_text(one);
  if (report.profiled && !report.lines.empty()) text += profile_text(report);
  text += '\n';
  for (const check_note& note : report.notes)
    text += fmt::format("note: {:.300}\n{}", note.message, note.at ? location_text(*note.at) : "");
  const auto counted = [](std::size_t count, const char* noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
  };
  if (!report.why_not_judged.empty()) text += fmt::format("lanewise: {}\n", report.why_not_judged);
  if (!report.findings.empty())
    text += fmt::format("lanewise: {}.\n", counted(report.findings.size(), "finding"));
  if (report.findings.empty() && report.why_not_judged.empty()) {
    text += fmt::format("lanewise: no faults found in this run of {}.\n",
                        counted(report.kernels_launched, "kernel"));
  }
  return printable(text);
}

json check_json(const check_report& report) {
  json made{{"schema", report_schema},
            {"version", LANEWISE_VERSION},
            {"findings", json::array()},
            {"notes", json::array()},
            {"error", report.why_not_judged.empty() ? json() : json(report.why_not_judged)},
            {"thread_instructions", report.thread_instructions()},
            {"profile", report.profiled ? json::array() : json()}};
  for (const check_finding& one : report.findings) made["findings"].push_back(finding_json(one));
  for (const check_note& note : report.notes)
    made["notes"].push_back({{"message", note.message}, {"location", location_json(note.at)}});
  for (const auto& [at, counted] : report.lines) {
    if (report.profiled)
      made["profile"].push_back(
          {{"file", at.file.string()}, {"line", at.line}, {"counts", counts_json(counted)}});
  }
  return made;
}

}  // namespace lanewise::lab

#include "lab/check/findings.hpp"

#include "lab/check/host_lines.hpp"
#include "sim/library_path.hpp"

namespace lanewise::lab {
namespace {

check_finding located(const sim::event::finding& one, const staged_paths& paths) {
  check_finding made{.kind = one.kind,
                     .message = paths.with_originals(one.message),
                     .count = std::max<std::uint64_t>(one.count, 1),
                     .kernel = one.kernel,
                     .by = one.by};
  for (const sim::event::place& place : one.places) {
    if (const std::optional<location> at = location_of(place, paths)) made.locations.push_back(*at);
  }
  if (one.buffer) {
    made.buffer = {one.buffer->name, one.buffer->bytes,
                   user_line_in(one.buffer->allocated, paths, "allocated here"),
                   user_line_in(one.buffer->freed, paths, "freed here")};
  }
  return made;
}

}  // namespace

void add_finding(const sim::event::finding& one, const staged_paths& paths, vector_lines& vectors,
                 check_report& report) {
  check_finding made = located(one, paths);
  if (one.if_vector_bytes != 0) {
    const std::optional<location> at =
        made.locations.empty() ? std::nullopt : std::optional(made.locations.front());
    const std::optional<unsigned> widest = at ? vectors.widest_access(*at) : std::nullopt;
    if (!widest) return report.add_blind_spot(sim::blind_spot::split_vectors, at);
    if (*widest < one.if_vector_bytes) return;
  }
  report.findings.push_back(std::move(made));
}

void add_unset_variables(const built_program& program, check_report& report) {
  for (const diagnostic& one : program.unset_variables) {
    if (sim::is_library_path(one.file.string())) continue;
    const std::string message = "the host compiler warns: " + one.message;
    if (one.certain) {
      report.findings.push_back(
          {sim::finding_kind::uninitialized, message, {{one.file, one.line, "here"}}});
    } else {
      report.add_note({message, location{one.file, one.line}});
    }
  }
}

}  // namespace lanewise::lab

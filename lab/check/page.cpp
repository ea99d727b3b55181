#include "lab/check/page.hpp"

#include "lab/check/print.hpp"
#include "lab/check/profile.hpp"
#include "lab/check/touch_plot.hpp"
#include "lab/check/wording.hpp"
#include "lab/report/html.hpp"

namespace lanewise::lab {
namespace {

void add_finding_to(page& made, std::string_view label, const check_finding& one) {
  made.add_heading(
      fmt::format("{}: {}{}", label, sim::name_of(one.kind),
                  one.locations.empty() ? "" : " at " + file_and_line(one.locations[0])));
  made.add_preformatted(finding_text(one));
  if (!one.buffer || one.touches.empty()) return;
  made.add_figure(touch_plot(one.touches, *one.buffer),
                  "Which threads touched which items, at and near the fault. Point at a mark to "
                  "see its line.");
}

}  // namespace

std::string check_page(const check_report& report, const std::string& program) {
  page made("lanewise check " + program);
  made.add_statement(closing_text(report));
  for (std::size_t number = 1; const check_finding& one : report.findings)
    add_finding_to(made, fmt::format("Finding {}", number++), one);
  for (const accepted_finding& one : report.accepted) add_finding_to(made, "Accepted", one.finding);
  if (report.profiled && !report.lines.empty()) {
    made.add_heading("Profile");
    made.add_preformatted(profile_text(report));
  }
  if (const std::string remarks = remarks_text(report); !remarks.empty()) {
    made.add_heading("Notes");
    made.add_preformatted(remarks);
  }
  return made.html();
}

}  // namespace lanewise::lab

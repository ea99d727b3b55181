#include "lab/report/html.hpp"

#include "lab/report/plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <sstream>

namespace lanewise::lab {
namespace {

constexpr std::string_view style_sheet = R"(
:root { color-scheme: light dark; --ink: #1c2330; --faint: #667085; --rule: #d9dee7; --wash: #f3f5f9; --mark: #2563eb;
  --fault: #d92d20 }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e6e9ef; --faint: #98a2b3; --rule: #343b49; --wash: #1d222c; --mark: #7aa7ff; --fault: #ff7b72 }
}
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); max-width: 70rem; margin: 2rem auto; padding: 0 1rem }
h1, h2, p { overflow-wrap: anywhere }
h1 { font-size: 1.4rem } h2 { font-size: 1.15rem; margin-top: 2rem } h3 { font-size: 1rem; margin: 1.4rem 0 .2rem }
p { margin: .4rem 0; white-space: pre-line }
.statement { font-weight: 600; background: var(--wash); border-left: 4px solid var(--mark); padding: .5rem .8rem }
.wide { overflow-x: auto; margin: .4rem 0 1rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .6rem; text-align: right; white-space: nowrap; border-bottom: 1px solid var(--rule) }
th { font-weight: 400; color: var(--faint) }
td:first-child { text-align: left; font-family: ui-monospace, monospace; font-size: .9em; padding-left: 0 }
.timings { width: 100% } .timings tr:last-child td { border: 0 }
.plot { width: 24%; min-width: 11rem; text-align: center }
svg { display: block; width: 100%; height: 1.7rem }
circle { fill: var(--mark); opacity: .45 } text { fill: var(--faint); font-size: .75rem }
.median { stroke: var(--ink); stroke-width: 1.5 } .one { stroke: var(--faint); stroke-dasharray: 2 2 }
.same { fill: var(--rule) } .interval { fill: var(--mark) }
summary { cursor: pointer; margin-top: 1.5rem; font-weight: 600 }
pre { background: var(--wash); padding: .8rem 0; overflow-x: auto; font-size: .85rem; counter-reset: line }
pre span::before { counter-increment: line; content: counter(line); display: inline-block; width: 3em;
  margin-right: 1em; text-align: right; color: var(--faint) }
pre.plain { padding: .8rem; white-space: pre-wrap; overflow-wrap: anywhere }
figure { margin: 1rem 0 } figcaption { color: var(--faint) }
.touches .inside { fill: var(--rule); opacity: .6 } .touches .bound { stroke: var(--ink); stroke-width: 1.5 }
.touches { height: auto } .touches .row { stroke: var(--faint); opacity: .2 }
.touches .fault { --mark: var(--fault) }
.touches .read { fill: transparent; stroke: var(--mark); stroke-width: 1.5 } .touches .write { fill: var(--mark) }
)";

std::string element(const char* tag, std::string_view text) {
  return fmt::format("<{0}>{1}</{0}>", tag, escaped(text));
}

std::string plot_cell(const std::string& plot) {
  return fmt::format(R"(<td class="plot">{}</td>)", plot);
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char character : text) {
    if (character == '&' || character == '<' || character == '>') {
      safe += fmt::format("&#{};", static_cast<int>(character));
    } else if (character != '\r' && character != '\0') {
      safe += character;
    }
  }
  return safe;
}

page::page(std::string_view title) : title_(title), body_(element("h1", title)) {}

void page::add_heading(std::string_view text) { body_ += '\n' + element("h2", text); }
void page::add_paragraph(std::string_view text) { body_ += '\n' + element("p", text); }
void page::add_statement(std::string_view text) {
  body_ += fmt::format("\n<p class=\"statement\">{}</p>", escaped(text));
}

void page::add_preformatted(std::string_view text) {
  body_ += fmt::format("\n<pre class=\"plain\">{}</pre>", escaped(text));
}

void page::add_figure(std::string_view svg, std::string_view caption) {
  body_ += fmt::format("\n<figure>{}<div class=\"wide\">{}</div></figure>",
                       element("figcaption", caption), svg);
}

void page::add_table(const cells& table) {
  body_ += "\n<div class=\"wide\"><table>";
  for (const auto& line : table) {
    body_ += "\n<tr>";
    for (const std::string& cell : line)
      body_ += element(&line == table.data() ? "th" : "td", cell);
  }
  body_ += "</table></div>";
}

void page::add_result(const trial_result& result) {
  if (!result.title.empty()) body_ += '\n' + element("h3", title_text(result));
  if (result.baseline() != nullptr) add_timings(result);
  if (const cells counted = count_cells(result); !counted.empty()) {
    add_paragraph("Counts from the simulator, not times:");
    add_table(counted);
  }
  for (const row& one : result.rows) {
    if (one.rejection)
      add_statement(fmt::format("{} is rejected: {}", one.name, one.rejection->message));
    if (!one.left_out_because.empty())
      add_paragraph(fmt::format("{} is left out: {}.", one.name, one.left_out_because));
  }
}

void page::add_timings(const trial_result& result) {
  const row& baseline = *result.baseline();
  std::vector<std::pair<std::string, const row*>> shown;
  std::vector<double> times;
  std::vector<double> ratios{1 / least_real_speedup, least_real_speedup};
  for (const row& one : result.rows) {
    if (one.timed()) shown.emplace_back(one.name, &one);
    if (!one.timed() || one.runs_on != baseline.runs_on) continue;
    const speedup gain = one.over(baseline);
    ratios.push_back(gain.estimate);
    if (!std::isinf(gain.high)) ratios.insert(ratios.end(), {gain.low, gain.high});
  }
  const std::size_t variants = shown.size();
  for (const row& ceiling : result.ceilings) shown.emplace_back(ceiling_label(ceiling), &ceiling);
  // Another processor's rows would squeeze these into a point, so they get no plots.
  for (const auto& [name, one] : shown) {
    if (one->runs_on == baseline.runs_on)
      times.insert(times.end(), one->times_us.begin(), one->times_us.end());
  }
  const axis time_axis(times);
  const axis ratio_axis(ratios);
  body_ += fmt::format(
      R"(<div class="wide"><table class="timings"><tr><th><th>time<th>GB/s<th>ceiling<th class="plot">samples<th class="plot">speedup, {:.0f}% interval<th>)",
      100 * confidence);
  for (std::size_t i = 0; i < shown.size(); ++i) {
    const auto& [name, one] = shown[i];
    const bool plotted = one->runs_on == baseline.runs_on;
    const bool compared = i < variants && one != &baseline;
    const speedup gain = one->over(baseline);
    const std::optional<double> share = result.share_of_ceiling(*one);
    body_ += "\n<tr>" + element("td", name) + element("td", time_text(one->median_us())) +
             element("td", rate_text(result.gigabytes_per_second(*one))) +
             element("td", share ? fmt::format("{:.0f}%", 100 * *share) : "") +
             plot_cell(plotted ? time_axis.samples_plot(one->times_us) : "") +
             plot_cell(plotted && compared ? ratio_axis.interval_plot(gain) : "") +
             element("td", compared           ? speedup_text(gain)
                           : one == &baseline ? "baseline"
                                              : "");
  }
  body_ += "\n<tr><td colspan=\"4\">" + plot_cell(time_axis.labels(time_text)) +
           plot_cell(variants > 1 ? ratio_axis.labels(relative_text) : "") + "</table></div>";
}

void page::add_source(const std::string& name, std::string_view text) {
  body_ += "\n<details open>" + element("summary", name) + "<pre>";
  std::istringstream lines{std::string(text)};
  for (std::string line; std::getline(lines, line);) body_ += element("span", line) + '\n';
  body_ += "</pre></details>";
}

std::string page::html() const {
  return fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
{}
<style>{}</style>
{}
</html>
)",
                     element("title", title_), style_sheet, body_);
}

}  // namespace lanewise::lab

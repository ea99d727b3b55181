// Runs a program, and turns the simulator's events and the way it ended into a report.
#include "lab/check/check.hpp"

#include "lab/check/findings.hpp"
#include "lab/check/host_lines.hpp"
#include "lab/check/outcome.hpp"
#include "lab/check/refusals.hpp"
#include "lab/program/idle_kernels.hpp"
#include "lab/program/resources.hpp"

namespace lanewise::lab {
namespace {

class checked_run {
 public:
  checked_run(const built_program& program, const check_options& options,
              const check_listener& listener)
      : program_(program), options_(options), listener_(listener), vectors_(program.request) {
    add_unset_variables(program_, untold_);
  }

  check_report run() {
    const run_outcome outcome = run_to_end();
    check_report report{.profiled = options_.profile, .kernels_launched = log_.launched.size()};
    add_unset_variables(program_, report);
    const std::optional<location> last_refusal =
        add_refusals(log_.refusals, program_.paths, outcome.failed(), report);
    for (const sim::event::finding& one : log_.findings)
      add_finding(one, program_.paths, vectors_, report);
    add_outcome(outcome, log_, program_, last_refusal, report);
    add_notes(report);
    add_blind_spots(report);
    add_counts(report);
    return report;
  }

 private:
  using ticks = std::chrono::steady_clock;

  // A program that ends this soon after a finding gets only the report, and is not told twice.
  static constexpr std::chrono::milliseconds telling_delay{300};

  run_outcome run_to_end() {
    const program_listener listener{
        .on_event = [this](int process, const sim::event::any& event) { hear(process, event); },
        .find_resources = [this](unsigned number) { return resources_of(program_, number); },
        .on_tick = [this] { tell_new_findings(); }};
    try {
      environment settings = simulator_environment(options_.run.limits, options_.profile);
      if (program_.request.instruments_host()) settings = with_host_hooks(std::move(settings));
      const ending end = run_program(options_.run.to_run(program_.executable, settings), listener);
      return outcome_of(end, log_, options_.run);
    } catch (const std::exception& failure) {
      return {.why_cut_short = failure.what()};
    }
  }

  void hear(int process, const sim::event::any& event) {
    log_.add(process, event);
    if (const auto* slow = std::get_if<sim::event::long_launch>(&event))
      listener_.on_long_launch(*slow);
    const auto* progress = std::get_if<sim::event::progress>(&event);
    if (progress != nullptr && !progress->activity.empty())
      listener_.on_progress(progress->activity);
  }

  void tell_new_findings() {
    if (findings_told_ == log_.findings.size() && untold_.findings.empty()) return;
    if (!tell_at_) tell_at_ = ticks::now() + telling_delay;
    if (ticks::now() < *tell_at_) return;
    for (; findings_told_ < log_.findings.size(); ++findings_told_)
      add_finding(log_.findings[findings_told_], program_.paths, vectors_, untold_);
    for (const check_finding& one : untold_.findings) listener_.on_finding(one);
    untold_ = {};
    tell_at_.reset();
  }

  void add_notes(check_report& report) const {
    for (const sim::event::note& one : log_.notes)
      report.add_note({one.message, location_of(one.at, program_.paths)});
    for (std::string& message : notes_on_idle_kernels(log_.registered, log_.launched))
      report.add_note({std::move(message)});
    if (log_.any_without_lines)
      report.add_note({"some kernels have no line information; build with -G or -lineinfo"});
  }

  void add_blind_spots(check_report& report) const {
    for (const sim::event::blind_spot_met& one : log_.blind_spots)
      report.add_blind_spot(one.which, location_of(one.at, program_.paths));
    if (log_.any_optimised) report.add_blind_spot(sim::blind_spot::optimised_code, std::nullopt);
  }

  void add_counts(check_report& report) const {
    std::map<location, sim::counts> by_line;
    for (const sim::event::line_counts& one : log_.lines)
      by_line[{program_.paths.original(one.file), one.line}] += one.counted;
    for (const auto& [at, counted] : by_line) report.lines.push_back({at, counted});
  }

  const built_program& program_;
  const check_options& options_;
  const check_listener& listener_;
  event_log log_;
  vector_lines vectors_;
  check_report untold_;
  std::size_t findings_told_ = 0;  // of the log's
  std::optional<ticks::time_point> tell_at_;
};

}  // namespace

check_report check(const built_program& program, const check_options& options,
                   const check_listener& listener) {
  return checked_run(program, options, listener).run();
}

}  // namespace lanewise::lab

// Turns the simulator's events, and the way the program ended, into a report.
#include "lab/check/check.hpp"

#include "lab/check/host_lines.hpp"
#include "lab/check/vector_lines.hpp"

#include "lab/program/idle_kernels.hpp"
#include "lab/program/preload.hpp"
#include "sim/library_path.hpp"

#include <cuda_runtime_api.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cstring>
#include <set>

namespace lanewise::lab {
namespace {

using log_json = nlohmann::json;

host_frames frames_in(const log_json& list) {
  host_frames frames;
  for (const log_json& one : list) frames.push_back({one[0], one[1]});
  return frames;
}

// The events of a run. A forked child has its own numbers.
struct event_log {
  using key = std::pair<int, std::size_t>;

  std::map<key, log_json> findings;
  std::map<key, log_json> refusals;
  std::set<std::string> registered;
  std::set<std::string> launched;
  bool any_optimised = false;
  bool any_without_lines = false;
  std::vector<log_json> lines;
  std::optional<log_json> crash;
  std::optional<std::string> stopped;

  void add(const log_json& event) {
    const std::string name = event["event"];
    const key id{event["process"], event.value("id", std::size_t{0})};
    if (name == "finding") findings[id] = event["finding"];
    if (name == "count") findings[id]["count"] = event["count"];
    if (name == "refused") refusals[id].update(event);
    if (name == "fetched") refusals[id]["fetches"][event["frames"].dump()] = event;
    if (name == "registered") registered.insert(event["kernel"].get<std::string>());
    if (name == "totals") lines.insert(lines.end(), event["lines"].begin(), event["lines"].end());
    if (name == "crashed") crash = event;
    if (name == "stopping") stopped = event["why"].get<std::string>();
    if (name != "launched") return;
    launched.insert(event["kernel"].get<std::string>());
    any_optimised |= event["optimised"].get<bool>();
    any_without_lines |= !event["has_lines"].get<bool>();
  }
};

class reporter {
 public:
  reporter(const built_program& program, const check_options& options, const event_log& log,
           ending end)
      : program_(program), options_(options), log_(log), end_(end) {}

  check_report make() {
    add_compiler_warnings();
    for (const auto& [id, one] : log_.refusals) add_refusal(one);
    for (const auto& [id, one] : log_.findings) add_finding(one);
    add_ending();
    add_notes();
    add_counts();
    return std::move(report_);
  }

 private:
  [[nodiscard]] std::optional<location> line_of(const log_json& frames,
                                                const std::string& role) const {
    std::optional<location> found = user_line_in(frames_in(frames), program_.paths);
    if (found) found->role = role;
    return found;
  }

  [[nodiscard]] bool is_dropped(const log_json& call) const {
    return drops_result(call["call"], frames_in(call["frames"]), program_.paths);
  }

  [[nodiscard]] bool failed() const { return !log_.stopped && !end_.succeeded(); }

  void add_compiler_warnings() {
    for (const diagnostic& one : program_.unset_variables) {
      if (sim::is_library_path(one.file.string())) continue;
      const std::string message = "the host compiler warns: " + one.message;
      if (one.certain)
        report_.findings.push_back({"uninitialized", message, {{one.file, one.line, "here"}}});
      if (!one.certain) report_.notes.push_back({message, location{one.file, one.line}});
    }
  }

  void add_refusal(const log_json& one) {
    const std::string call = one["call"];
    const std::optional<location> at = line_of(one["frames"], "here");
    const std::string message =
        fmt::format("{} fails with {}: {}", call, one["error"].get<std::string>(),
                    one["why"].get<std::string>());
    const bool is_launch = call == "the launch";
    const log_json fetches = one.value("fetches", log_json::object());
    const bool noticed =
        !std::ranges::all_of(fetches, [&](const log_json& fetch) { return is_dropped(fetch); });
    if (!is_launch && !at && !noticed)
      report_.why_not_judged = "a call failed; build with -g, to show whether the program tests it";
    // An error that surfaces only at some later check, and ends the program there, was still missed
    // here.
    if (is_launch ? !noticed : is_dropped(one) && (!noticed || failed())) {
      report_.findings.push_back({"api-error", message + ". The program ignores this",
                                  at ? std::vector{*at} : std::vector<location>(), one["count"]});
      return;
    }
    report_.notes.push_back({message, at});
    if (at) last_refusal_ = {at->file, at->line, "the last call that failed"};
  }

  void add_finding(const log_json& one) {
    check_finding made{
        one["kind"], one["message"], {}, one.value("count", std::uint64_t{1}), one["kernel"]};
    for (const log_json& place : one["places"]) {
      if (place["line"] != 0) {
        made.locations.push_back({program_.paths.original(place["file"].get<std::string>()),
                                  place["line"], place["role"]});
      } else if (const auto on_host = line_of(place["frames"], place["role"])) {
        made.locations.push_back(*on_host);
      }
    }
    if (one.contains("if_vector_bytes") &&
        (made.locations.empty() ||
         !accesses_at_once(program_, made.locations.front(), one["if_vector_bytes"])))
      return;
    if (one.contains("block")) {
      made.block = one["block"].get<std::array<unsigned, 3>>();
      made.thread = one["thread"].get<std::array<unsigned, 3>>();
    }
    if (one.contains("buffer")) {
      const log_json& buffer = one["buffer"];
      made.buffer = {buffer["name"], buffer["bytes"],
                     line_of(buffer["allocated"], "allocated here"),
                     line_of(buffer["freed"], "freed here")};
    }
    report_.findings.push_back(std::move(made));
  }

  void add_ending() {
    std::string& why = report_.why_not_judged;
    if (log_.stopped) {
      why = *log_.stopped;
    } else if (!options_.run.why_stopped(end_).empty()) {
      why = options_.run.why_stopped(end_);
    } else if (log_.registered.empty()) {
      why = fmt::format(
          "no kernel reached the simulator. The program must have one, and link CUDA {}'s shared "
          "runtime (-cudart shared)",
          CUDART_VERSION / 1000);
    } else if (failed()) {
      add_failure();
    } else if (log_.launched.empty()) {
      why = log_.refusals.empty()
                ? "no kernel was launched; does the program need arguments, after --?"
                : "no kernel ran";
    }
  }

  void add_failure() {
    check_finding made{"program-failed",
                       fmt::format("the program exits with code {}", end_.number)};
    if (end_.way == ending::how::signalled) {
      const bool on_device = log_.crash && log_.crash->at("on_device_memory").get<bool>();
      made.message = fmt::format(
          "the program crashes: {}{}", strsignal(end_.number),
          on_device ? ". Host code touches device memory, or memory that CUDA has freed" : "");
      if (const auto at = log_.crash ? line_of(log_.crash->at("frames"), "here") : std::nullopt)
        made.locations.push_back(*at);
    }
    if (last_refusal_) made.locations.push_back(*last_refusal_);
    report_.findings.push_back(std::move(made));
  }

  void add_notes() {
    for (std::string& message : notes_on_idle_kernels(log_.registered, log_.launched))
      report_.notes.push_back({std::move(message)});
    if (log_.any_optimised) {
      report_.notes.push_back(
          {fmt::format("the kernels were optimised, which can erase faults; {}",
                       options_.profile ? "check without --profile too" : "build with -G")});
    }
    if (log_.any_without_lines)
      report_.notes.push_back(
          {"some kernels have no line information; build with -G or -lineinfo"});
  }

  void add_counts() {
    std::map<std::pair<std::filesystem::path, std::uint64_t>, sim::counts> by_line;
    for (const log_json& line : log_.lines) {
      sim::counts& total =
          by_line[{program_.paths.original(line["file"].get<std::string>()), line["line"]}];
      sim::counts::for_each(
          [&](const char* name, auto member) { total.*member += line[name].get<std::uint64_t>(); });
    }
    for (const auto& [at, counted] : by_line)
      report_.lines.push_back({{at.first, at.second}, counted});
    report_.profiled = options_.profile;
    report_.kernels_launched = log_.launched.size();
  }

  const built_program& program_;
  const check_options& options_;
  const event_log& log_;
  ending end_;
  check_report report_;
  std::optional<location> last_refusal_;
};

}  // namespace

check_report check(const built_program& program, const check_options& options,
                   const std::function<void(const std::string& activity)>& on_progress) {
  const command what = options.run.to_run(
      program.executable, simulator_environment(options.run.limits, options.profile));
  event_log log;
  const ending end = run(what, [&](std::string_view line) {
    const log_json event = log_json::parse(line);
    if (event["event"] == "progress") on_progress(event["activity"]);
    log.add(event);
  });
  return reporter(program, options, log, end).make();
}

}  // namespace lanewise::lab

// The two sides of a replay. The request and the outcome are files; progress is lines on standard
// error.
#include "lab/compare/replay.hpp"

#include <cmath>
#include <cstring>

template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& made, const std::optional<T>& value) {
    made = value ? json(*value) : json();
  }
  static void from_json(const json& given, std::optional<T>& value) {
    value = given.is_null() ? std::nullopt : std::optional(given.get<T>());
  }
};

namespace lanewise::sim {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(counts, warp_instructions, thread_instructions, branches,
                                   divergent_branches, global_requests, global_sectors,
                                   shared_requests, bank_conflicts)
}  // namespace lanewise::sim

namespace lanewise::lab {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(fault, what, message, differing_items, next_differences)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(row, name, runs_on, left_out_because, rejection, timed_by,
                                   times_us, counted, changes_between_runs, simulator_remark)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(trial_result, title, bytes, rows, ceilings, empty_launch)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(float_tolerance, relative, absolute)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(replay_request, launches, names, tolerance, seconds, faults)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(replay_outcome, cold, warm, occupancy, notes, gpu_lost)

namespace {

namespace fs = std::filesystem;

constexpr const char* request_file = "request";
constexpr const char* outcome_file = "outcome";
constexpr std::string_view progress_mark = "progress: ";
constexpr std::string_view running_mark = "running: ";

}  // namespace

replay_outcome replay(const fs::path& folder, replay_request request, bool simulated,
                      const run_options& limits, const engine::listener& on_progress) {
  // The simulator finds hangs by itself, and its sound runs can be long.
  const command what{
      .arguments = {fs::canonical("/proc/self/exe"), replay_flag, folder},
      .environment = simulated ? simulator_environment(limits.limits, true) : environment(),
      .time_limit = limits.time_limit + std::chrono::seconds(2 * std::lround(request.seconds)),
      .silence_limit = simulated ? limits.time_limit : limits.host_time_limit};
  while (true) {
    const std::size_t faults_before = request.faults.size();
    capture::write_message(folder / request_file, request);
    std::string running;
    std::string last_words;
    const ending end = run(what, [&](std::string_view line) {
      if (line.starts_with(progress_mark))
        return on_progress(std::string(line.substr(progress_mark.size())));
      if (line.starts_with(running_mark)) running = line.substr(running_mark.size());
      if (line.starts_with("lanewise: ")) last_words = line.substr(line.find(' ') + 1);
    });
    if (end.succeeded()) {
      replay_outcome outcome = capture::read_message(folder / outcome_file);
      for (const row& one : outcome.cold.rows) {
        if (one.rejection) request.faults.try_emplace(one.name, *one.rejection);
      }
      if (!outcome.gpu_lost || outcome.cold.rows.front().rejection) return outcome;
      last_words = "the GPU stopped working";
    } else if (end.way == ending::how::silent_too_long && !simulated && !running.empty()) {
      request.faults.try_emplace(
          running, fault::kind::failed_to_run,
          fmt::format("did not finish in {} seconds; if it is only slow, raise --host-timeout",
                      what.silence_limit.count()));
    } else if (last_words.empty()) {
      last_words = end.way == ending::how::signalled ? strsignal(end.number)
                                                     : "it took too long; raise --timeout";
    }
    if (request.faults.size() == faults_before) throw cannot_judge(last_words);
  }
}

void serve_replay(const fs::path& folder) {
  if (std::freopen("/dev/null", "w", stdout) == nullptr)
    throw cannot_judge("cannot silence the kernels");
  const auto say = [](std::string_view mark) {
    return [mark](const std::string& text) { fmt::print(stderr, "{}{}\n", mark, text); };
  };
  capture::write_message(folder / outcome_file,
                         replay_here(folder, capture::read_message(folder / request_file),
                                     say(progress_mark), say(running_mark)));
}

}  // namespace lanewise::lab

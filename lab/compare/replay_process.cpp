// The two sides of a replay. The request and the outcome are files; progress is sent as events.
#include "lab/compare/replay.hpp"

#include "sim/events/channel.hpp"
#include "sim/runtime/settings.hpp"

#include <nlohmann/json.hpp>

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
                                   times_us, counted, changes_between_runs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(trial_result, title, bytes, rows, ceilings, empty_launch)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(float_tolerance, relative, absolute, follows_type)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(replay_request, launches, names, arguments, tolerance, seconds,
                                   faults)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(replay_outcome, cold, warm, occupancy, notes, gpu_lost)

namespace {

namespace fs = std::filesystem;

constexpr const char* request_file = "request";
constexpr const char* outcome_file = "outcome";
constexpr const char* running_file = "running";  // holds the name of the variant last announced

// The simulator finds hangs by itself, and its sound runs can be long.
command replay_command(const run_context& context, double timing_seconds) {
  const run_options& options = context.options;
  return {.arguments = {fs::canonical("/proc/self/exe"), replay_flag, context.folder},
          .environment =
              context.simulated() ? simulator_environment(options.limits, true) : environment(),
          .time_limit = options.time_limit + std::chrono::seconds(2 * std::lround(timing_seconds)),
          .silence_limit = context.simulated() ? options.time_limit : options.host_time_limit};
}

// Empty unless the process ended because a kernel did not.
std::string hang_in(const watched_ending& end, const run_context& context) {
  if (end.kernel_hangs) return "it did not finish";
  if (context.simulated() || end.process.way != ending::how::silent_too_long) return "";
  return fmt::format("did not finish in {} seconds; if it is only slow, raise --host-timeout",
                     context.options.host_time_limit.count());
}

std::string why_it_failed(const watched_ending& end) {
  if (!end.stopped_because.empty()) return end.stopped_because;
  if (end.process.succeeded()) return "the GPU stopped working";
  if (end.process.way == ending::how::signalled) return strsignal(end.process.number);
  if (end.process.way == ending::how::exited)
    return fmt::format("its process exited with code {}", end.process.number);
  return "it took too long; raise --timeout";
}

}  // namespace

replay_outcome replay(const run_context& context, replay_request request) {
  const command what = replay_command(context, request.seconds.value_or(0));
  while (true) {
    const std::size_t faults_before = request.faults.size();
    capture::write_message(context.folder / request_file, request);
    capture::write_message(context.folder / running_file, "");
    const watched_ending end = run_watched(what, run_phase::replay, context);
    if (end.process.succeeded()) {
      replay_outcome outcome = capture::read_message(context.folder / outcome_file);
      if (!outcome.gpu_lost || outcome.cold.rows.front().rejection) return outcome;
      for (const row& one : outcome.cold.rows) {
        if (one.rejection) request.faults.try_emplace(one.name, *one.rejection);
      }
    } else if (const std::string hang = hang_in(end, context); !hang.empty()) {
      const std::string running = capture::read_message(context.folder / running_file);
      if (!running.empty()) request.faults.try_emplace(running, fault::kind::failed_to_run, hang);
    }
    if (request.faults.size() == faults_before) throw cannot_judge(why_it_failed(end));
  }
}

void serve_replay(const fs::path& folder) {
  const sim::event_sender events(std::getenv(sim::setting::channel));
  const auto on_progress = [&](const std::string& activity) {
    events.send(sim::event::progress{activity});
  };
  const auto announce = [&](const std::string& variant) {
    capture::write_message(folder / running_file, variant);
    on_progress("");
  };
  try {
    for (std::FILE* stream : {stdout, stderr}) {
      if (std::freopen("/dev/null", "w", stream) == nullptr)
        throw cannot_judge("cannot silence the kernels");
    }
    const replay_request request = capture::read_message(folder / request_file);
    capture::write_message(folder / outcome_file,
                           replay_here(folder, request, on_progress, announce));
  } catch (const std::exception& failure) {
    events.send(sim::event::stopping{failure.what()});
    throw;
  }
}

}  // namespace lanewise::lab

#include "lab/compare/recording.hpp"

#include "lab/capture/record.hpp"
#include "lab/program/preload.hpp"
#include "lab/program/toolkit.hpp"

#include <cstring>

namespace lanewise::lab {

recording_end record(const std::filesystem::path& executable, const std::filesystem::path& folder,
                     bool simulated, const run_options& options, std::uint64_t most_snapshot_bytes,
                     const engine::listener& on_progress) {
  environment settings = with_capture(simulated ? simulator_environment(options.limits, false)
                                                : gpu_environment(runtime_library()));
  settings[capture::folder_setting] = folder;
  settings[capture::limit_setting] = std::to_string(most_snapshot_bytes);
  std::optional<std::string> simulator_stopped;
  const ending end = run(options.to_run(executable, settings), [&](std::string_view line) {
    const nlohmann::json event = nlohmann::json::parse(line);
    if (event["event"] == "progress") on_progress(event["activity"]);
    if (event["event"] == "stopping") simulator_stopped = event["why"].get<std::string>();
  });
  if (simulator_stopped && simulator_stopped->empty())
    return {"the program was stopped, since a kernel hangs; if it is only slow, raise --max-steps",
            0, true};
  if (simulator_stopped) return {*simulator_stopped};
  if (end.way == ending::how::signalled)
    return {fmt::format("the program crashed: {}", strsignal(end.number))};
  return {options.why_stopped(end), end.number, end.way == ending::how::silent_too_long};
}

}  // namespace lanewise::lab

#include "lab/compare/recording.hpp"

#include "lab/capture/record.hpp"
#include "lab/program/preload.hpp"
#include "lab/program/toolkit.hpp"

#include <cstring>

namespace lanewise::lab {
namespace {

recording_end recording_end_of(const watched_ending& end, const run_options& options) {
  if (end.kernel_hangs)
    return {.cut_short_because = "the program was stopped, since a kernel hangs", .hung = true};
  if (!end.stopped_because.empty()) return {end.stopped_because};
  if (end.process.way == ending::how::signalled)
    return {fmt::format("the program crashed: {}", strsignal(end.process.number))};
  return {options.why_stopped(end.process), end.process.number,
          end.process.way == ending::how::silent_too_long};
}

}  // namespace

recording_end record(const run_context& context, const recording_request& request) {
  const run_options& options = context.options;
  environment settings =
      with_capture(context.simulated() ? simulator_environment(options.limits, false)
                                       : gpu_environment(runtime_library()));
  settings[capture::folder_setting] = context.folder;
  settings[capture::limit_setting] = std::to_string(request.most_snapshot_bytes);
  settings[capture::shapes_setting] = std::to_string(request.most_shapes);
  settings[capture::run_setting] = std::to_string(request.run);
  const command what = options.to_run(context.program.executable, settings);
  recording_end end = recording_end_of(run_watched(what, run_phase::recording, context), options);
  if (exists(context.folder / capture::gap_file))
    end.gap = capture::read_message(context.folder / capture::gap_file);
  remove(context.folder / capture::gap_file);
  return end;
}

}  // namespace lanewise::lab

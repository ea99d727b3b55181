#include "lab/compare/watched_run.hpp"

#include "lab/program/resources.hpp"

namespace lanewise::lab {

watched_ending run_watched(const command& what, run_phase phase, const run_context& context) {
  watched_ending end{};
  const auto on_event = [&](int /*process*/, const sim::event::any& event) {
    context.log.add(event, phase);
    const auto* progress = std::get_if<sim::event::progress>(&event);
    if (progress != nullptr && !progress->activity.empty())
      context.listener.on_progress(progress->activity);
    const auto* slow = std::get_if<sim::event::long_launch>(&event);
    if (slow != nullptr && phase == run_phase::recording) context.listener.on_long_launch(*slow);
    if (const auto* stopping = std::get_if<sim::event::stopping>(&event)) {
      end.stopped_because = stopping->why.value_or("");
      end.kernel_hangs = !stopping->why;
    }
  };
  const auto find_resources = [&](unsigned /*architecture*/) {
    return resources_in(context.program.messages);
  };
  end.process = run_program(what, {on_event, find_resources});
  return end;
}

}  // namespace lanewise::lab

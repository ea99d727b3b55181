#include "sim/exec/step.hpp"

#include "sim/ptx/names.hpp"

namespace lanewise::sim {

coordinates position_in(const coordinates& extents, std::uint64_t index) {
  return {static_cast<std::uint32_t>(index % extents[0]),
          static_cast<std::uint32_t>(index / extents[0] % extents[1]),
          static_cast<std::uint32_t>(index / extents[0] / extents[1])};
}

thread_name step::name_of(std::uint64_t block_index, unsigned thread_index) const {
  return {position_in(task().shape.grid, block_index),
          position_in(task().shape.block, thread_index)};
}

void step::add_circumstances(finding& made, unsigned lane) const {
  made.kernel = task().code.name;
  made.by = name_of(in_block.index, thread(lane));
  made.launch = task().label->launch;
  const instruction* at = &code;
  for (const frame* one = &in; one != nullptr; one = one->caller) {
    if (at->user_site != 0)
      made.device_stack.push_back({ptx::readable_name(one->code->source->name), at->user_site});
    if (one->caller != nullptr) at = &one->caller->code->instructions[one->call_index];
  }
}

void step::abort(finding_kind kind, const std::string& message) const {
  report_always(kind, first_lane(lanes), 0, [&] {
    return finding{.message = message, .places = {{"here", site()}}, .ends_launch = true};
  });
  throw launch_aborted{grid_state::trapped};
}

void step::note(const char* message) const {
  if (task().code.checked && self.said.emplace(site(), message).second)
    gpu().notes.add(message, {"here", site()});
}

void step::meet(blind_spot which) const {
  if (task().code.checked && self.said.emplace(site(), words_for(which).name.data()).second)
    gpu().notes.add(which, {"here", site()});
}

}  // namespace lanewise::sim

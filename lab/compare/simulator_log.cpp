#include "lab/compare/simulator_log.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace lanewise::lab {
namespace {

// The program is optimised, and its host code is not instrumented. The report's closing line
// speaks for these.
bool comes_from_the_build(sim::blind_spot which) {
  using enum sim::blind_spot;
  return which == optimised_code || which == host_accesses || which == host_bounds;
}

}  // namespace

void simulator_log::add(const sim::event::any& event, run_phase during) {
  if (const auto* met = std::get_if<sim::event::blind_spot_met>(&event))
    blind_spots.insert(met->which);
  const auto* launched = std::get_if<sim::event::kernel_first_launched>(&event);
  if (launched != nullptr && launched->optimised)
    blind_spots.insert(sim::blind_spot::optimised_code);
  const auto* found = std::get_if<sim::event::finding>(&event);
  if (found == nullptr) return;
  const auto is_same = [found](const simulator_finding& known) {
    return known.kind == found->kind && known.kernel == found->kernel &&
           (!known.kernel.empty() || known.message == found->message);
  };
  if (std::ranges::none_of(findings, is_same))
    findings.push_back({found->kind, found->kernel, found->message, during});
}

std::vector<std::string> simulator_log::notes() const {
  std::vector<std::string> said;
  for (const simulator_finding& one : findings) {
    said.push_back(fmt::format("the simulator finds a fault in {}{}: {}: {}",
                               one.kernel.empty() ? "the program" : one.kernel,
                               one.during == run_phase::replay
                                   ? " when it is replayed"
                                   : ", which lanewise check can locate",
                               name_of(one.kind), one.message));
  }
  for (const sim::blind_spot which : blind_spots) {
    if (comes_from_the_build(which)) continue;
    const sim::blind_spot_words words = words_for(which);
    said.push_back(fmt::format("the simulator's checks met a blind spot, {}: {}", words.name,
                               words.explanation));
  }
  return said;
}

}  // namespace lanewise::lab

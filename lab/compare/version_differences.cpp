#include "lab/compare/version_differences.hpp"

#include "lab/compare/buffer_matching.hpp"
#include "lab/compare/mapped_file.hpp"
#include "lab/compare/relations.hpp"
#include "lab/compare/shapes.hpp"
#include "lab/engine/comparison.hpp"

#include <fmt/format.h>

#include <map>

namespace lanewise::lab {
namespace {

// By the rules for outputs. Pointers differ from run to run, and so are left out.
std::optional<fault> difference_in(const captured_launch& baseline, const reach& one,
                                   const captured_launch& candidate, const reach& twin,
                                   const float_tolerance& tolerance) {
  const std::size_t item_bytes = one.items->bytes;
  section part{one.name, one.offset, std::min(one.bytes, twin.bytes) / item_bytes, item_bytes, {}};
  const std::string& own = baseline.buffer_of(one).met;
  const std::string& other = candidate.buffer_of(twin).met;
  if (part.bytes() == 0 || (own == other && one.offset == twin.offset)) return std::nullopt;
  for (const debug::field& member : one.items->fields) {
    if (member.kind != debug::field::family::pointer)
      part.fields.push_back(
          {item_type_for(member.kind, member.bytes), 0, member.offset, member.path, false});
  }
  buffer whole{};
  whole.use = role::in_place;
  whole.expected = mapped_contents(baseline.folder / own);
  set_tolerance(part, whole.expected.bytes(), tolerance);
  const contents met = mapped_contents(candidate.folder / other);
  comparison compared(whole, part, std::byte{0xa5});
  compared.add(met.bytes().subspan(twin.offset, part.bytes()));
  return compared.result();
}

std::string difference_in_inputs(const recording& made, const invocation& theirs,
                                 const invocation& own, const float_tolerance& tolerance) {
  const captured_launch baseline = joined(made.launches, theirs.launches);
  captured_launch candidate = joined(made.launches, own.launches);
  match_buffers(baseline, candidate);
  for (const reach& one : baseline.reaches) {
    const reach* twin = candidate.reach_by(one.way);
    if (twin == nullptr || !one.use.needs_contents || !twin->use.needs_contents) continue;
    if (const auto found = difference_in(baseline, one, candidate, *twin, tolerance))
      return fmt::format("{} meets other contents in `{}` at {}: {}", name_of(made, own), one.name,
                         shape_text(made, own), found->message);
  }
  return "";
}

// How one version uses one kernel.
struct kernel_use {
  std::uint64_t launches = 0;
  std::uint64_t on_other_memory = 0;
  std::vector<std::uint64_t> launches_by_shape;
  std::vector<std::uint64_t> unsaved_shapes;  // their digests
  bool builds_on_itself = false;              // so each repeat may change the result
};

// Whether this launch, or a later one of its run, writes what it reads.
bool is_fed_back(const recording& made, std::size_t index) {
  const captured_launch& reader = made.launches[index];
  return std::ranges::any_of(std::span(made.launches).subspan(index), [&](const auto& writer) {
    return writer.record.run == reader.record.run && reads_output_of(writer, reader);
  });
}

std::map<std::string, kernel_use> uses_in(const recording& made, const planned_variant& variant) {
  std::set<std::size_t> launches;
  for (const invocation& one : variant.invocations)
    launches.insert(one.launches.begin(), one.launches.end());
  std::map<std::string, kernel_use> uses;
  for (const std::size_t index : launches) {
    const captured_launch& launch = made.launches[index];
    const capture::launch_tally tally = capture::read_tally(launch.folder, launch.record.id);
    kernel_use& use = uses[launch.name];
    use.launches += tally.launches;
    use.on_other_memory += tally.on_other_memory;
    use.launches_by_shape.push_back(tally.launches);
    if (!launch.not_replayed_because.empty()) use.unsaved_shapes.push_back(tally.digest);
    use.builds_on_itself = use.builds_on_itself || is_fed_back(made, index);
  }
  return uses;
}

std::string difference_in_use(const std::string& kernel, const kernel_use& old,
                              const kernel_use& use) {
  const bool repeats_matter = old.builds_on_itself || use.builds_on_itself;
  if (old.on_other_memory != use.on_other_memory ||
      (repeats_matter && old.launches_by_shape != use.launches_by_shape)) {
    if (old.launches == use.launches)
      return fmt::format("{} is repeated at other shapes or on other buffers", kernel);
    return fmt::format("the count of launches of {} is {}, and was {}", kernel, use.launches,
                       old.launches);
  }
  if (old.unsaved_shapes != use.unsaved_shapes)
    return fmt::format(
        "{} has other shapes or scalars in launches that were not saved; raise --max-shapes or "
        "--max-snapshot",
        kernel);
  return "";
}

}  // namespace

std::string difference_between_versions(const recording& made, const planned_group& group,
                                        const float_tolerance& tolerance) {
  const std::vector<invocation>& theirs = group.variants.front().invocations;
  const std::vector<invocation>& own = group.variants.back().invocations;
  shape_matches matches = match_shapes(made, group, 1);
  const auto only = [&](const char* version, const invocation& used) {
    return fmt::format("only the {} one launches {} at {}", version, name_of(made, used),
                       shape_text(made, used));
  };
  if (!matches.only_candidate.empty()) return only("new", own[matches.only_candidate.front()]);
  if (!matches.only_baseline.empty()) return only("old", theirs[matches.only_baseline.front()]);

  const std::map<std::string, kernel_use> old_uses = uses_in(made, group.variants.front());
  for (const auto& [kernel, use] : uses_in(made, group.variants.back())) {
    const auto old = old_uses.find(kernel);
    if (old == old_uses.end()) continue;
    if (std::string found = difference_in_use(kernel, old->second, use); !found.empty())
      return found;
  }
  matches.pairs.insert(matches.pairs.begin(), {0, 0});
  for (const auto& [old, its] : matches.pairs) {
    if (theirs.size() == own.size() && old != its)
      return fmt::format("{} has its shapes in another order", name_of(made, own[its]));
    if (std::string found = difference_in_inputs(made, theirs[old], own[its], tolerance);
        !found.empty())
      return found;
  }
  return "";
}

}  // namespace lanewise::lab

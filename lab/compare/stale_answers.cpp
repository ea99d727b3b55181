#include "lab/compare/stale_answers.hpp"

#include "lab/compare/mapped_file.hpp"
#include "lab/engine/comparison.hpp"

#include <cstring>

namespace lanewise::lab {
namespace {

using bytes = std::span<const std::byte>;

bytes within(const contents& whole, const section& part) {
  return whole.bytes().subspan(part.offset, part.bytes());
}

bool same(bytes first, bytes second) {
  return std::memcmp(first.data(), second.data(), first.size()) == 0;
}

prior_contents contents_of(const buffer& whole, const section& part,
                           const memory_use& by_candidates) {
  const bytes before = within(whole.initial, part);
  const bool changed = !same(before, within(whole.expected, part));
  const bool uniform = same(before.subspan(part.item_bytes), before);
  const bool zeros = before.front() == std::byte{0} && same(before.subspan(1), before);
  const bool meant = by_candidates.needs_contents ? changed || zeros : changed && uniform;
  return meant ? prior_contents::fill : prior_contents::answer;
}

// No spoiled item can pass for the answer. Floats become NaN, which survives being added to.
void spoil(const section& part, region target, bytes answer) {
  std::ranges::transform(answer.subspan(part.offset, part.bytes()), &target[part.offset],
                         std::bit_not{});
  for (const field& one : part.fields) {
    if (!as_real(&answer[part.offset + one.offset], one.type)) continue;
    for (std::size_t at = one.offset; at < part.bytes(); at += part.item_bytes)
      std::memset(&target[part.offset + at], 0xff, one.type.bytes);
  }
}

// Puts back each field that the baseline did not write.
void unspoil_unwritten(const section& part, region spoiled, bytes after_baseline, bytes original) {
  for (std::size_t item = part.offset; item < part.offset + part.bytes(); item += part.item_bytes) {
    for (const field& one : part.fields) {
      const std::size_t at = item + one.offset;
      if (spoiled[at] == after_baseline[at] &&
          same(spoiled.subspan(at, one.type.bytes), after_baseline.subspan(at)))
        std::memcpy(&spoiled[at], &original[at], one.type.bytes);
    }
  }
}

struct spoiled_buffer {
  std::size_t index;
  std::vector<const section*> parts = {};
  writable_contents start = {};
  writable_contents after_baseline = {};
};

std::vector<spoiled_buffer> outputs_that_held(const captured_trial& original,
                                              prior_contents which) {
  std::vector<spoiled_buffer> found;
  for (std::size_t i = 0; i < original.subject.buffers.size(); ++i) {
    const buffer& whole = original.subject.buffers[i];
    spoiled_buffer one{i};
    for (std::size_t j = 0; j < whole.sections.size(); ++j) {
      const section& part = whole.sections[j];
      const memory_use& use = original.baseline_use[i][j];
      if (use.writes && !use.needs_contents && part.count > 0 && !part.has_pointers() &&
          contents_of(whole, part, original.candidates_use[i][j]) == which)
        one.parts.push_back(&part);
    }
    if (!one.parts.empty()) found.push_back(one);
  }
  return found;
}

}  // namespace

std::optional<trial> with_outputs_spoiled(engine& judge, const captured_trial& original,
                                          prior_contents which,
                                          const std::filesystem::path& folder) {
  std::vector<spoiled_buffer> outputs = outputs_that_held(original, which);
  if (outputs.empty()) return std::nullopt;
  trial subject = original.subject;
  std::vector<region> results(subject.buffers.size());
  for (spoiled_buffer& one : outputs) {
    buffer& whole = subject.buffers[one.index];
    one.start = fresh_contents(folder, whole.bytes);
    one.after_baseline = fresh_contents(folder, whole.bytes);
    std::ranges::copy(whole.initial.bytes(), one.start.bytes.begin());
    for (const section* part : one.parts) spoil(*part, one.start.bytes, whole.expected.bytes());
    whole.initial = one.start.view;
    results[one.index] = one.after_baseline.bytes;
  }
  if (judge.observe(subject, results)) return std::nullopt;
  for (const spoiled_buffer& one : outputs) {
    for (const section* part : one.parts)
      unspoil_unwritten(*part, one.start.bytes, one.after_baseline.bytes,
                        original.subject.buffers[one.index].initial.bytes());
  }
  return subject;
}

}  // namespace lanewise::lab

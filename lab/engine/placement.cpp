#include "lab/engine/placement.hpp"

#include "lab/engine/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace lanewise::lab {

placement::placement(machine& host, const trial& subject) : host_(host) {
  arguments_.stream = host.stream();
  for (const buffer& source : subject.buffers) {
    const std::size_t front_bytes = guard_bytes + source.options.offset_items * source.type.bytes;
    const std::size_t total_bytes = padded(front_bytes + source.bytes() + guard_bytes);
    const memory block = host.allocate(total_bytes, subject.managed_memory);
    const region all(block.get(), total_bytes);
    placed& one =
        buffers_.emplace_back(placed{.source = &source,
                                     .block = block,
                                     .front_guard = all.first(front_bytes),
                                     .items = all.subspan(front_bytes, source.bytes()),
                                     .back_guard = all.subspan(front_bytes + source.bytes()),
                                     .pristine = nullptr});
    arguments_.pointers.push_back(one.items.data());
    if (source.use == role::in_place) {
      one.pristine = host.allocate(source.bytes(), false);
      host.copy({one.pristine.get(), source.bytes()}, source.initial.bytes().data());
    }
  }
}

// Every guard has its own value, or a run that overshoots could copy one guard onto another unseen.
std::byte placement::guard_value(const placed& one, const region& guard) const {
  const auto number = 2 * (&one - buffers_.data()) + (&guard == &one.front_guard ? 1 : 2);
  return poison_ ^ static_cast<std::byte>(number);
}

void placement::reset(std::byte poison) {
  poison_ = poison;
  for (const placed& one : buffers_) {
    host_.fill(one.front_guard, guard_value(one, one.front_guard));
    host_.fill(one.back_guard, guard_value(one, one.back_guard));
    if (one.source->use == role::input) host_.copy(one.items, one.source->initial.bytes().data());
    if (one.source->use == role::output) host_.fill(one.items, poison);
  }
  restore();
}

void placement::restore() {
  for (const placed& one : buffers_) {
    if (one.source->use == role::in_place) host_.copy(one.items, one.pristine.get());
    if (one.source->use == role::scratch) host_.fill(one.items, std::byte{0});
  }
}

void placement::pull_into_cache() const {
  for (const placed& one : buffers_) {
    host_.read({one.front_guard.data(), one.back_guard.data() + one.back_guard.size()});
  }
}

std::optional<fault> placement::inspect() const {
  // Damage outside the outputs comes first: it may be why they are wrong.
  for (const placed& one : buffers_) {
    if (auto found = inspect_guard(one, one.front_guard)) return found;
    if (auto found = inspect_guard(one, one.back_guard)) return found;
  }
  for (const role use : {role::input, role::in_place, role::output}) {
    for (const placed& one : buffers_) {
      if (one.source->use != use) continue;
      if (auto found = inspect_items(one)) return found;
    }
  }
  return std::nullopt;
}

std::optional<fault> placement::inspect_guard(const placed& one, const region& guard) const {
  std::vector<std::byte> seen(guard.size());
  host_.copy(seen, guard.data());
  const std::byte intact = guard_value(one, guard);
  const auto changed = std::ranges::find_if(seen, [=](std::byte byte) { return byte != intact; });
  if (changed == seen.end()) return std::nullopt;
  const auto offset = guard.data() + (changed - seen.begin()) - one.items.data();
  return fault{fault::kind::stray_write, fmt::format("wrote at byte {} of {}, which holds {} bytes",
                                                     offset, one.source->name, one.items.size())};
}

std::optional<fault> placement::inspect_items(const placed& one) const {
  constexpr std::size_t piece_items = std::size_t{1} << 20;
  std::vector<std::byte> piece(std::min(one.source->count, piece_items) * one.source->type.bytes);
  comparison compared(*one.source, poison_);
  for (std::size_t done = 0; done < one.items.size(); done += piece.size()) {
    piece.resize(std::min(piece.size(), one.items.size() - done));
    host_.copy(piece, one.items.data() + done);
    compared.add(piece);
  }
  return compared.result();
}

}  // namespace lanewise::lab

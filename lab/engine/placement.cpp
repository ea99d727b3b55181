#include "lab/engine/placement.hpp"

#include "lab/engine/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace lanewise::lab {
namespace {

// Calls `action` with a piece of host memory for each run of whole items, and its offset in the
// buffer.
template <class Action>
void for_pieces(const section& part, Action action) {
  constexpr std::size_t piece_bytes = std::size_t{4} << 20;
  std::vector<std::byte> piece(std::min(part.count, piece_bytes / part.item_bytes + 1) *
                               part.item_bytes);
  for (std::size_t done = 0; done < part.bytes(); done += piece.size()) {
    piece.resize(std::min(piece.size(), part.bytes() - done));
    action(region(piece), part.offset + done);
  }
}

}  // namespace

placement::placement(machine& host, const trial& subject) : host_(host) {
  arguments_.stream = host.stream();
  for (const buffer& source : subject.buffers) {
    arguments_.pointers.push_back(
        buffers_.emplace_back(place(source, subject.managed_memory)).items.data());
  }
  for (const placed& one : buffers_) {
    by_captured_address_[one.source->captured_at] = &one;
    by_placed_address_[reinterpret_cast<std::uint64_t>(one.items.data())] = &one;
  }
  for (placed& one : buffers_) {
    if (subject.keeps_expected && !one.source->expected.bytes().empty()) {
      one.expected = host.allocate(one.source->bytes, false);
      host.copy({one.expected.get(), one.source->bytes}, one.source->expected.bytes().data());
    }
    if (one.source->use == role::input || one.source->initial.bytes().empty()) continue;
    one.pristine = host.allocate(one.source->bytes, false);
    upload(*one.source, one.pristine.get());
  }
}

placement::placed placement::place(const buffer& source, bool managed) {
  if (source.home != nullptr)
    return {&source, nullptr, {}, {source.home, source.bytes}, {}, nullptr};
  const std::size_t front_bytes = guard_bytes + source.misalignment_bytes;
  const std::size_t total_bytes = padded(front_bytes + source.bytes + guard_bytes);
  const memory block = host_.allocate(total_bytes, managed);
  const region all(block.get(), total_bytes);
  return {.source = &source,
          .block = block,
          .front_guard = all.first(front_bytes),
          .items = all.subspan(front_bytes, source.bytes),
          .back_guard = all.subspan(front_bytes + source.bytes),
          .pristine = nullptr};
}

void placement::relocate(region items, const section& part, toward way) const {
  const auto& known = way == toward::placed ? by_captured_address_ : by_placed_address_;
  for (const field& one : part.fields) {
    for (std::size_t at = one.offset; one.is_pointer && at < items.size(); at += part.item_bytes) {
      std::uint64_t address = 0;
      std::memcpy(&address, &items[at], sizeof(address));
      const auto after = known.upper_bound(address);
      if (after == known.begin()) continue;
      const auto& [start, target] = *std::prev(after);
      if (address - start > target->items.size()) continue;
      address += (way == toward::placed ? reinterpret_cast<std::uint64_t>(target->items.data())
                                        : target->source->captured_at) -
                 start;
      std::memcpy(&items[at], &address, sizeof(address));
    }
  }
}

void placement::upload(const buffer& source, std::byte* target) const {
  const std::byte* initial = source.initial.bytes().data();
  host_.copy({target, source.bytes}, initial);
  for (const section& part : source.sections) {
    if (!part.has_pointers()) continue;
    for_pieces(part, [&](region piece, std::size_t offset) {
      std::copy_n(initial + offset, piece.size(), piece.data());
      relocate(piece, part, toward::placed);
      host_.run([&] { host_.copy({target + offset, piece.size()}, piece.data()); });
    });
  }
}

void placement::download(const placed& one, const section& part, const piece_action& action) const {
  for_pieces(part, [&](region piece, std::size_t offset) {
    host_.download(piece, one.items.data() + offset);
    relocate(piece, part, toward::captured);
    action(piece, offset);
  });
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
    if (one.source->use == role::input)
      one.expected ? host_.copy(one.items, one.expected.get())
                   : upload(*one.source, one.items.data());
    if (one.source->use == role::output) host_.fill(one.items, poison);
  }
  restore();
}

void placement::restore() {
  for (const placed& one : buffers_) {
    if (one.pristine) host_.copy(one.items, one.pristine.get());
    if (!one.pristine && one.source->use == role::scratch) host_.fill(one.items, std::byte{0});
  }
}

void placement::pull_into_cache() const {
  for (const placed& one : buffers_) {
    if (one.block)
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
  if (guard.empty()) return std::nullopt;
  std::vector<std::byte> seen(guard.size());
  host_.download(seen, guard.data());
  const std::byte intact = guard_value(one, guard);
  const auto changed = std::ranges::find_if(seen, [=](std::byte byte) { return byte != intact; });
  if (changed == seen.end()) return std::nullopt;
  const auto offset = guard.data() + (changed - seen.begin()) - one.items.data();
  return fault{fault::kind::stray_write, fmt::format("wrote at byte {} of {}, which holds {} bytes",
                                                     offset, one.source->name, one.items.size())};
}

std::optional<fault> placement::inspect_items(const placed& one) const {
  if (one.expected && host_.same(one.items, one.expected.get())) return std::nullopt;
  for (const section& part : one.source->sections) {
    comparison compared(*one.source, part, poison_);
    download(one, part, [&](region piece, std::size_t) { compared.add(piece); });
    if (auto found = compared.result()) return found;
  }
  return std::nullopt;
}

std::size_t placement::digest() const {
  std::size_t all = 0;
  for (const placed& one : buffers_) {
    if (one.source->use == role::input || one.source->use == role::scratch) continue;
    for (const section& part : one.source->sections) {
      if (part.fields.empty()) continue;
      download(one, part, [&](region piece, std::size_t) {
        all = 31 * all +
              std::hash<std::string_view>{}({reinterpret_cast<char*>(piece.data()), piece.size()});
      });
    }
  }
  return all;
}

void placement::fetch(std::size_t buffer_index, region target) const {
  const placed& one = buffers_[buffer_index];
  for (const section& part : one.source->sections) {
    download(one, part,
             [&](region piece, std::size_t offset) { std::ranges::copy(piece, &target[offset]); });
  }
}

}  // namespace lanewise::lab

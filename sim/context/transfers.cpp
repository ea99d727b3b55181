#include "sim/context/transfers.hpp"

#include "sim/checks/reaching_host.hpp"

namespace lanewise::sim {
namespace {

using enum host_memory::new_pages;

std::uint64_t row_address(const pitched& side, const extent& size, std::uint64_t row) {
  return side.address + (row / size.height * side.rows_in_slice + row % size.height) * side.pitch;
}

std::uint64_t bytes_before_limit(const pitched& side, std::uint64_t address, std::uint64_t bytes) {
  return address < side.limit ? std::min(bytes, side.limit - address) : 0;
}

// One side of a transfer, as its memory stands when the transfer runs.
class transfer_side {
 public:
  transfer_side(const transfer_setting& setting, std::uint64_t address, access_kind kind,
                storage* staged = nullptr)
      : setting_(setting),
        access_{setting.by, setting.known, {kind}},
        buffer_(staged != nullptr ? staged : setting.gpu.memory.near(address)),
        usable_(buffer_ != nullptr ? !buffer_->freed
                                   : !setting.gpu.memory.in_device_range(address)) {
    if (buffer_ != nullptr && !usable_)
      report_use_of_freed(setting.gpu, *buffer_, address, access_);
  }

  [[nodiscard]] bool usable() const { return usable_; }
  // Null for pageable memory.
  [[nodiscard]] storage* buffer() const { return buffer_; }
  [[nodiscard]] std::byte* data_at(std::uint64_t address) const {
    return buffer_ != nullptr ? buffer_->data_at(address) : reinterpret_cast<std::byte*>(address);
  }

  template <class Action>
  void for_each_part(std::uint64_t address, std::uint64_t bytes, Action action) const {
    if (buffer_ != nullptr) return action(*buffer_, address, bytes);
    setting_.host.for_each_part(address, bytes, setting_.in_graph ? track : skip, action);
  }

  void check(std::uint64_t address, std::uint64_t bytes) const {
    for_each_part(address, bytes, [&](storage& part, std::uint64_t first, std::uint64_t count) {
      check_range(setting_.gpu, part, first, count, access_);
      if (part.host_visible()) setting_.host.watch(first, count);
    });
  }

 private:
  const transfer_setting& setting_;
  range_access access_;
  storage* buffer_;
  bool usable_;
};

void copy_definedness_on_device(const device& gpu, const storage& source, std::uint64_t from,
                                std::uint64_t bytes, storage& target, std::uint64_t to) {
  const bool defined = source.all_defined(from, bytes);
  target.copy_definedness(source, from, to, bytes);
  if (defined || &source == &target) return;
  if (source.writer.widest_store != 0) {
    target.writer = {std::max(target.writer.widest_store, source.writer.widest_store),
                     source.writer.site, source.writer.kernel};
  }
  for (const auto& [type, start] : source.item_types)
    target.item_types.emplace(type, (start + to + type->bytes - from % type->bytes) % type->bytes);
  if (!target.host_visible()) return;
  for_each_undefined_run(gpu, target, to, bytes, [&](std::uint64_t first, std::uint64_t count) {
    target.fill_with_pattern(first, count);
  });
}

void copy_row(const transfer_setting& setting, const transfer_side& target, std::uint64_t to,
              const transfer_side& source, std::uint64_t from, std::uint64_t bytes) {
  source.for_each_part(from, bytes, [](storage& part, std::uint64_t first, std::uint64_t count) {
    if (part.host_visible()) part.notice_host_writes(first, count);
  });
  std::memmove(target.data_at(to), source.data_at(from), bytes);
  const bool to_host = target.buffer() == nullptr || target.buffer()->kind == memory_kind::pinned;
  if (to_host || source.buffer() == nullptr) {
    target.for_each_part(to, bytes, [](storage& part, std::uint64_t first, std::uint64_t count) {
      part.set_defined(first, count);
    });
  }
  source.for_each_part(from, bytes, [&](storage& part, std::uint64_t first, std::uint64_t count) {
    const std::uint64_t at = to + (first - from);
    if (to_host) return setting.host.receive_download(part, first, count, at, setting.by->at);
    copy_definedness_on_device(setting.gpu, part, first, count, *target.buffer(), at);
  });
}

}  // namespace

std::uint64_t span_of(const pitched& side, const extent& size) {
  using wide = unsigned __int128;
  const auto saturated = [](wide value) { return std::min<wide>(value, UINT64_MAX); };
  const wide last_row = saturated(wide{size.depth - 1} * side.rows_in_slice + (size.height - 1));
  return static_cast<std::uint64_t>(saturated(last_row * side.pitch + size.width));
}

void carry_out(const copy& what, const transfer_setting& setting) {
  if (what.size.empty()) return;
  const transfer_side target(setting, what.target.address, access_kind::write);
  const transfer_side source(setting, what.source.address, access_kind::read, what.staged.get());
  if (!target.usable() || !source.usable()) return;
  for (std::uint64_t row = 0; row < what.size.height * what.size.depth; ++row) {
    const std::uint64_t to = row_address(what.target, what.size, row);
    const std::uint64_t from = row_address(what.source, what.size, row);
    const std::uint64_t bytes =
        bytes_before_limit(what.target, to, bytes_before_limit(what.source, from, what.size.width));
    if (bytes == 0) return;
    if (!what.takes_source_at_once) source.check(from, bytes);
    target.check(to, bytes);
    copy_row(setting, target, to, source, from, bytes);
  }
}

void carry_out(const fill& what, const transfer_setting& setting) {
  if (what.size.empty()) return;
  const transfer_side target(setting, what.target.address, access_kind::write);
  if (!target.usable() || target.buffer() == nullptr) return;
  for (std::uint64_t row = 0; row < what.size.height * what.size.depth; ++row) {
    const std::uint64_t first = row_address(what.target, what.size, row);
    target.check(first, what.size.width);
    std::byte* data = target.data_at(first);
    if (what.item_bytes == 1) std::memset(data, static_cast<int>(what.value), what.size.width);
    for (std::uint64_t at = 0; what.item_bytes > 1 && at < what.size.width; at += what.item_bytes)
      std::memcpy(data + at, &what.value, what.item_bytes);
    target.buffer()->set_defined(first, what.size.width);
  }
}

std::shared_ptr<storage> stage_source(const copy& what, host_memory& host) {
  const std::uint64_t address = what.source.address;
  const std::uint64_t bytes =
      bytes_before_limit(what.source, address, span_of(what.source, what.size));
  auto staged = std::make_shared<storage>(
      memory_kind::device, address, std::make_shared<buffer_label>("the host's memory", bytes));
  std::memcpy(staged->data_at(address), reinterpret_cast<const void*>(address), bytes);
  staged->set_defined(address, bytes);
  host.for_each_part(address, bytes, skip,
                     [&](storage& part, std::uint64_t first, std::uint64_t count) {
                       part.notice_host_writes(first, count);
                       staged->copy_definedness(part, first, first, count);
                     });
  return staged;
}

}  // namespace lanewise::sim

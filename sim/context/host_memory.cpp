#include "sim/context/host_memory.hpp"

#include "sim/checks/reaching_host.hpp"

namespace lanewise::sim {

storage* host_memory::storage_at(std::uint64_t address, new_pages untracked) {
  if (storage* buffer = gpu_.memory.holding(address))
    return buffer->host_visible() ? buffer : nullptr;
  const std::uint64_t page = page_of(address);
  if (const auto found = pageable_.find(page); found != pageable_.end()) return &found->second;
  if (untracked == new_pages::skip || hooks_ == nullptr || gpu_.memory.in_device_range(address))
    return nullptr;
  static const auto label = std::make_shared<buffer_label>("the host's memory", page_bytes);
  storage& added =
      pageable_
          .try_emplace(page, memory_kind::pageable, page, label, reinterpret_cast<std::byte*>(page))
          .first->second;
  added.set_defined(page, page_bytes);
  watch(page, page_bytes);
  return &added;
}

void host_memory::watch(std::uint64_t address, std::uint64_t bytes) const {
  if (hooks_ != nullptr) hooks_->set_watched(address, bytes, true);
}

void host_memory::watch_all_buffers() const {
  for (const storage* buffer : gpu_.memory.host_visible()) watch(buffer->address, buffer->size);
}

void host_memory::unwatch_if_quiet(storage& buffer, std::uint64_t address) const {
  const std::uint64_t page = page_of(address);
  // Overruns show on a buffer's last page, and registered memory may share a page with any other.
  const auto is_registered = [&](const storage* one) {
    return !gpu_.memory.in_device_range(one->address);
  };
  if (!buffer.holds(page, page_bytes) ||
      (is_registered(&buffer) && std::ranges::any_of(gpu_.memory.host_visible(), is_registered)))
    return;
  page_footprints& footprints = buffer.page_at(page).footprints;
  std::erase_if(footprints,
                [&](const footprint& one) { return gpu_.settled.covers(one.by->when); });
  if (footprints.empty() && buffer.all_defined(page, page_bytes))
    hooks_->set_watched(page, page_bytes, false);
}

void host_memory::set_defined(std::uint64_t address, std::uint64_t bytes) {
  for_each_part(address, bytes, new_pages::skip,
                [](storage& buffer, std::uint64_t first, std::uint64_t count) {
                  buffer.set_defined(first, count);
                });
}

void host_memory::forget(std::uint64_t address, std::uint64_t bytes) {
  for_each_part(address, bytes, new_pages::skip,
                [](storage& buffer, std::uint64_t first, std::uint64_t count) {
                  buffer.set_defined(first, count);
                  const byte_mask gone(first % page_bytes, count);
                  std::erase_if(buffer.page_at(first).footprints,
                                [&](footprint& one) { return !one.bytes.remove(gone); });
                });
}

void host_memory::inherit(const storage& source, std::uint64_t from, std::uint64_t bytes,
                          std::uint64_t target, const provenance& writer) {
  for_each_part(target, bytes, new_pages::track,
                [&](storage& buffer, std::uint64_t first, std::uint64_t count) {
                  buffer.copy_definedness(source, from + (first - target), first, count);
                  buffer.writer = writer;
                  buffer.writer.source_start += target - from;
                });
  watch(target, bytes);
}

void host_memory::receive_download(const storage& source, std::uint64_t from, std::uint64_t bytes,
                                   std::uint64_t target, const host_trace& copied_at) {
  if (source.all_defined(from, bytes)) return;
  provenance writer = source.writer;
  if (!writer.source) {
    writer.source = source.label;
    writer.source_start = source.address;
    writer.copied_at = copied_at;
  }
  for_each_undefined_run(gpu_, source, from, bytes, [&](std::uint64_t first, std::uint64_t count) {
    if (hooks_ == nullptr) {
      return report_reaching_host(gpu_, source, first,
                                  [&] { return place{"copied to the host here", 0, copied_at}; });
    }
    downloads_.try_emplace(writer.copied_at, false);
    inherit(source, first, count, target + (first - from), writer);
    for_each_part(target + (first - from), count, new_pages::skip,
                  [](const storage& buffer, std::uint64_t at, std::uint64_t size) {
                    buffer.fill_with_pattern(at, size);
                  });
  });
}

void host_memory::check_read(storage& buffer, std::uint64_t address, std::uint64_t bytes) {
  if (buffer.all_defined(address, bytes)) return;
  buffer.notice_host_writes(address, bytes);
  const auto report = [&](std::uint64_t first, std::uint64_t) {
    if (buffer.writer.source) downloads_[buffer.writer.copied_at] = true;
    report_reaching_host(gpu_, buffer, first,
                         [] { return place{"read by the host here", 0, trace_here()}; });
  };
  // A read of nothing but undefined bytes is of a member, however short, and not of padding.
  if (buffer.find(true, address, address + bytes) == address + bytes) return report(address, bytes);
  for_each_undefined_run(gpu_, buffer, address, bytes, report);
}

void host_memory::note_unread_downloads() {
  for (const auto& [copied_at, was_read] : downloads_) {
    if (was_read) continue;
    gpu_.notes.add("this copies bytes that nothing wrote; the program's own code never reads them",
                   {"here", 0, copied_at});
  }
}

}  // namespace lanewise::sim

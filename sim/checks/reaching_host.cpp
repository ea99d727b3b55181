#include "sim/checks/reaching_host.hpp"

#include "sim/checks/padding.hpp"

#include <fmt/format.h>

#include <utility>

namespace lanewise::sim {
namespace {

// Calls `action` with the start and the origin of each run of undefined bytes that is not padding.
template <class Action>
void for_undefined_runs(const device& gpu, const storage& buffer, std::uint64_t offset,
                        std::uint64_t end, Action action) {
  for (std::uint64_t first = buffer.find(false, offset, end); first < end;) {
    const std::uint64_t last = buffer.find(true, first, end);
    first = skip_padding(gpu, buffer, first, last);
    if (first < last) action(first, buffer.undefined_at(first, 1).origin);
    first = buffer.find(false, last, end);
  }
}

void report(device& gpu, const storage& buffer, std::uint64_t offset, origin_id id,
            const place& use) {
  const origin from = gpu.origins[id];
  finding* made = gpu.findings.add({kind_of(from), nullptr, from.site, buffer.writer_site}, [&] {
    finding described = id != never_read
                            ? describe_use(from,
                                           fmt::format("reaches the host at offset {} of {}",
                                                       offset, buffer.label->name),
                                           use)
                            : finding{fmt::format("bytes that nothing wrote reach the host, from "
                                                  "offset {} of {} that a kernel wrote in part",
                                                  offset, buffer.label->name),
                                      {use}};
    if (!described.buffer) described.buffer = buffer.label;
    if (buffer.writer_site != from.site)
      described.places.push_back({"the kernel writes the buffer here", buffer.writer_site});
    return described;
  });
  if (made != nullptr) made->kernel = buffer.writer_kernel;
}

}  // namespace

void check_copy_to_host(device& gpu, storage& source, std::uint64_t offset, std::uint64_t bytes,
                        const host_trace& copied_at) {
  if (source.widest_store == 0) return;
  if (source.host_visible()) gpu.memory.notice_host_writes();
  const place use{"copied to the host here", 0, copied_at};
  for_undefined_runs(gpu, source, offset, offset + bytes, [&](std::uint64_t first, origin_id id) {
    report(gpu, source, first, id, use);
  });
}

void check_host_visible_memory(device& gpu, const host_trace& launched_at) {
  for (storage* buffer : gpu.memory.host_visible()) {
    if (!std::exchange(buffer->holds_undefined_stores, false)) continue;
    const place use{"launched here", 0, launched_at};
    for_undefined_runs(gpu, *buffer, 0, buffer->size, [&](std::uint64_t first, origin_id id) {
      if (id != never_read) report(gpu, *buffer, first, id, use);
    });
  }
}

}  // namespace lanewise::sim

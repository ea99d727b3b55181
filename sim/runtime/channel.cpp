#include "sim/runtime/channel.hpp"

#include "debug/object.hpp"

#include <execinfo.h>
#include <fmt/format.h>
#include <unistd.h>
#include <nlohmann/json.hpp>

#include <utility>

namespace lanewise::sim {
namespace {

using nlohmann::json;

void send(int descriptor, const char* event, json fields) {
  if (descriptor < 0) return;
  fields["event"] = event;
  fields["process"] = getpid();
  const std::string line = fields.dump(-1, ' ', false, json::error_handler_t::replace) + '\n';
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t written = write(descriptor, rest.data(), rest.size());
    if (written < 0 && errno != EINTR) return;
    if (written > 0) rest.remove_prefix(static_cast<std::size_t>(written));
  }
}

// Each frame outside this library, as a file and the offset of the call in it.
json frames_of(const host_trace& trace) {
  const std::optional<debug::address> own = debug::address_of(reinterpret_cast<void*>(&trace_here));
  json frames = json::array();
  for (const void* next : trace) {
    const std::optional<debug::address> call =
        debug::address_of(static_cast<const char*>(next) - 1);
    if (call && own && call->file != own->file) frames.push_back({call->file, call->offset});
  }
  return frames;
}

json finding_json(const device& gpu, const finding& one) {
  constexpr std::array kinds{"out-of-bounds", "misaligned", "use-after-free", "assertion", "hang",
                             "uninitialized", "race",       "barrier",        "warp-mask"};
  static_assert(kinds.size() == static_cast<std::size_t>(finding_kind::warp_mask) + 1,
                "name every finding_kind, in its order");
  json made{{"kind", kinds[static_cast<std::size_t>(one.kind)]},
            {"message", one.message},
            {"kernel", one.kernel},
            {"places", json::array()}};
  if (one.if_vector_bytes != 0) made["if_vector_bytes"] = one.if_vector_bytes;
  if (one.by) made.update({{"block", one.by->block}, {"thread", one.by->thread}});
  for (const place& at : one.places) {
    const site& line = gpu.sites[at.device_site];
    made["places"].push_back({{"role", at.role},
                              {"file", line.file},
                              {"line", line.line},
                              {"frames", frames_of(at.on_host)}});
  }
  if (one.buffer) {
    made["buffer"] = {{"name", one.buffer->name},
                      {"bytes", one.buffer->bytes},
                      {"allocated", frames_of(one.buffer->allocated_at)},
                      {"freed", frames_of(one.buffer->freed_at)}};
  }
  return made;
}

}  // namespace

host_trace trace_here() {
  constexpr int deepest = 48;
  host_trace addresses(deepest);
  addresses.resize(static_cast<std::size_t>(backtrace(addresses.data(), deepest)));
  return addresses;
}

void channel::kernel_registered(const std::string& name) const {
  send(descriptor_, "registered", {{"kernel", name}});
}

void channel::kernel_first_launched(const std::string& name, bool optimised, bool has_lines) const {
  send(descriptor_, "launched",
       {{"kernel", name}, {"optimised", optimised}, {"has_lines", has_lines}});
}

void channel::findings(const device& gpu) {
  if (std::exchange(total_sent_, gpu.findings.total()) == gpu.findings.total()) return;
  for (std::size_t id = 0; const finding& one : gpu.findings.all()) {
    if (id == counts_sent_.size()) {
      send(descriptor_, "finding", {{"id", id}, {"finding", finding_json(gpu, one)}});
      counts_sent_.push_back(0);
    }
    if (std::exchange(counts_sent_[id], one.count) != one.count)
      send(descriptor_, "count", {{"id", id}, {"count", one.count}});
    ++id;
  }
}

void channel::totals(const device& gpu) const {
  json lines = json::array();
  for (site_id id = 0; const counts& counted : gpu.counts_by_site) {
    const site& at = gpu.sites[id++];
    if (counted.warp_instructions == 0) continue;
    json line{{"file", at.file}, {"line", at.line}};
    counts::for_each([&](const char* name, auto member) { line[name] = counted.*member; });
    lines.push_back(line);
  }
  send(descriptor_, "totals", {{"lines", lines}});
}

std::size_t channel::refused(const std::string& call, const std::string& error,
                             const std::string& why, const host_trace& at) {
  auto& [id, count] = refusals_.try_emplace({at, error}, refusals_.size(), 0).first->second;
  json fields{{"id", id}, {"count", ++count}};
  if (count == 1)
    fields.update({{"call", call}, {"error", error}, {"why", why}, {"frames", frames_of(at)}});
  send(descriptor_, "refused", fields);
  return id;
}

void channel::fetched(std::size_t refusal, const char* call, const host_trace& at) const {
  send(descriptor_, "fetched", {{"id", refusal}, {"call", call}, {"frames", frames_of(at)}});
}

void channel::progress(const std::string& kernel, std::uint64_t blocks_done, std::uint64_t blocks) {
  const auto now = std::chrono::steady_clock::now();
  if (now - last_progress_ < std::chrono::milliseconds(500)) return;
  last_progress_ = now;
  send(descriptor_, "progress",
       {{"activity",
         blocks == 0 ? kernel : fmt::format("{}: block {} of {}", kernel, blocks_done, blocks)}});
}

void channel::crashed(const host_trace& at, bool on_device_memory) const {
  send(descriptor_, "crashed", {{"frames", frames_of(at)}, {"on_device_memory", on_device_memory}});
}

void channel::stopping(const std::string& why) const {
  send(descriptor_, "stopping", {{"why", why}});
}

}  // namespace lanewise::sim

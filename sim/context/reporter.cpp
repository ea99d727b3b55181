#include "sim/context/reporter.hpp"

#include "sim/host/build_flags.hpp"

#include <sys/resource.h>
#include <unistd.h>

namespace lanewise::sim {
namespace {

constexpr std::chrono::milliseconds between_signs_of_life(500);
constexpr std::chrono::milliseconds between_memory_checks(20);

// The calls that are the program's own, or its libraries'.
event::host_stack stack_of(const host_trace& trace) {
  const std::optional<debug::address> own = debug::address_of(reinterpret_cast<void*>(&trace_here));
  event::host_stack calls;
  for (const void* next : trace) {
    const auto call = debug::address_of(static_cast<const char*>(next) - 1);
    if (call && own && call->file != own->file && !call->file.ends_with(host_library_name))
      calls.push_back(*call);
  }
  return calls;
}

}  // namespace

reporter::reporter(device& gpu, const char* channel) : gpu_(gpu), sender_(channel) {
  gpu.on_progress = [this](const std::string& kernel, std::uint64_t done, std::uint64_t blocks) {
    progress(kernel, done, blocks);
  };
  gpu.resources = [this]() -> const event::resources& {
    if (!resources_) resources_ = sender_.ask({gpu_.model.number});
    return *resources_;
  };
}

event::place reporter::event_for(const place& at) const {
  const site& line = gpu_.sites[at.device_site];
  return {at.role, line.file, line.line, stack_of(at.on_host)};
}

event::finding reporter::event_for(std::size_t id) const {
  const finding& one = gpu_.findings.all()[id];
  event::finding made{id, one.kind, one.message, one.kernel,         one.by,
                      {}, {},       one.count,   one.if_vector_bytes};
  for (const place& at : one.places) made.places.push_back(event_for(at));
  if (one.buffer) {
    made.buffer = {one.buffer->name, one.buffer->bytes, stack_of(one.buffer->allocated_at),
                   stack_of(one.buffer->freed_at)};
  }
  return made;
}

void reporter::send_findings(bool with_counts) {
  descriptions_sent_ = gpu_.findings.descriptions();
  for (std::size_t id = 0; id < gpu_.findings.all().size(); ++id) {
    const finding& one = gpu_.findings.all()[id];
    if (id == sent_.size()) {
      sent_.push_back({one.rank, event_for(id)});
    } else if (sent_[id].rank != one.rank) {
      sent_[id] = {one.rank, event_for(id)};
    } else if (!with_counts || std::exchange(sent_[id].event.count, one.count) == one.count) {
      continue;
    }
    send(sent_[id].event);
  }
}

void reporter::flush() {
  if (descriptions_sent_ != gpu_.findings.descriptions()) send_findings(false);
  for (const note_log::note& one : gpu_.notes.take()) {
    if (one.met) {
      send(event::blind_spot_met{*one.met, event_for(one.at)});
    } else {
      send(event::note{one.message, event_for(one.at)});
    }
  }
}

void reporter::require_memory_within_limit() {
  rusage used{};
  getrusage(RUSAGE_SELF, &used);
  const std::uint64_t limit = gpu_.limits.host_bytes();
  if (!has_listener() || static_cast<std::uint64_t>(used.ru_maxrss) << 10 <= limit) return;
  stop(fmt::format("the run takes more than {} MiB of the host's memory; raise --memory",
                   limit >> 20));
}

void reporter::progress(std::string_view activity, std::uint64_t blocks_done,
                        std::uint64_t blocks) {
  flush();
  const auto now = std::chrono::steady_clock::now();
  if (now - last_memory_check_ < between_memory_checks) return;
  last_memory_check_ = now;
  require_memory_within_limit();
  if (now - last_progress_ < between_signs_of_life) return;
  last_progress_ = now;
  send_findings(true);
  send(event::progress{blocks == 0
                           ? std::string(activity)
                           : fmt::format("{}: block {} of {}", activity, blocks_done, blocks)});
}

std::size_t reporter::refused(const char* call, bool has_result, const refusal& what,
                              const host_trace& at) {
  const auto [entry, is_new] = refusals_.try_emplace({at, what.code});
  event::refusal& made = entry->second;
  if (is_new) {
    made = {refusals_.size() - 1,           call,     has_result,
            describe_error(what.code).name, what.why, stack_of(at)};
  }
  // A loop of failing calls must not fill the channel.
  if (std::has_single_bit(++made.count)) send(made);
  return made.id;
}

void reporter::error_fetched(std::size_t refusal, const char* call) {
  const auto [entry, is_new] = fetches_.emplace(refusal, trace_here());
  if (is_new) send(event::error_fetched{refusal, call, stack_of(entry->second)});
}

void reporter::kernel_started(const kernel& code) {
  const ptx::module& source = code.parent->source();
  if (started_.insert(&code).second)
    send(event::kernel_first_launched{code.name, !source.debug, !source.files.empty()});
}

void reporter::crashed(bool on_device_memory) const {
  send(event::crashed{stack_of(trace_here()), on_device_memory});
}

void reporter::print_output() {
  if (gpu_.printed.empty()) return;
  std::fwrite(gpu_.printed.data(), 1, gpu_.printed.size(), stdout);
  gpu_.printed.clear();
}

void reporter::finish() {
  print_output();
  send_findings(true);
  flush();
  for (const auto& [where, one] : refusals_) {
    if (!std::has_single_bit(one.count)) send(one);
  }
  for (site_id id = 0; const counts& counted : std::exchange(gpu_.counts_by_site, {})) {
    const site& at = gpu_.sites[id++];
    if (counted.warp_instructions != 0) send(event::line_counts{at.file, at.line, counted});
  }
}

void reporter::stop(const std::optional<std::string>& why) {
  finish();
  std::fflush(stdout);
  send(event::stopping{why});
  if (!has_listener()) fmt::print(stderr, "lanewise: {}\n", why.value_or("a kernel never ends"));
  _exit(could_not_judge);
}

}  // namespace lanewise::sim

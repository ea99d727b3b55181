#include "sim/context/captures.hpp"

namespace lanewise::sim {
namespace {

[[noreturn]] void invalidate(capture& spoilt, cudaError_t code, const char* why) {
  spoilt.invalidated = true;
  throw refusal{code, why};
}

constexpr const char* implicit_dependency =
    "the legacy stream cannot be used while a blocking stream is being captured";

}  // namespace

cudaStreamCaptureMode& capture_table::thread_mode() {
  thread_local cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
  return mode;
}

void capture_table::begin(const stream& origin, cudaStreamCaptureMode mode,
                          std::shared_ptr<graph> into, std::vector<graph_edge> after) {
  forbid_implicit_dependency(origin);
  require(origin.kind != issuer::stream_kind::legacy, cudaErrorStreamCaptureUnsupported,
          "the legacy stream cannot be captured");
  require(!streams_.contains(origin.id), cudaErrorIllegalState,
          "the stream is being captured already");
  streams_[origin.id] = {
      std::make_shared<capture>(new_handle(), into ? std::move(into) : graphs_.create(), origin.id,
                                mode, std::this_thread::get_id()),
      std::move(after), origin.kind == issuer::stream_kind::blocking};
}

std::shared_ptr<graph> capture_table::end(const stream& origin) {
  const capture_point* at = point_of(origin);
  require(at != nullptr, cudaErrorIllegalState, "the stream is not being captured");
  const std::shared_ptr<capture> ending = at->within;
  if (ending->origin != origin.id)
    invalidate(*ending, cudaErrorStreamCaptureUnmatched, "the capture began in another stream");
  const std::set<handle> joined = ending->into->ancestry_of(at->after);
  const auto is_part = [&](const auto& entry) { return entry.second.within == ending; };
  const bool all_joined = std::ranges::all_of(streams_, [&](const auto& entry) {
    const auto is_joined = [&](const graph_edge& edge) { return joined.contains(edge.from); };
    return !is_part(entry) || std::ranges::all_of(entry.second.after, is_joined);
  });
  std::erase_if(streams_, is_part);
  ending->ended = true;
  require(
      ending->mode == cudaStreamCaptureModeRelaxed || ending->thread == std::this_thread::get_id(),
      cudaErrorStreamCaptureWrongThread, "the capture began on another thread");
  require(!ending->invalidated, cudaErrorStreamCaptureInvalidated,
          "an earlier call has spoilt the capture");
  require(all_joined, cudaErrorStreamCaptureUnjoined,
          "a stream has joined the capture, and this one has not waited for its work");
  return ending->into;
}

void capture_table::abandon_all() {
  streams_.clear();
  events_.clear();
}

capture_point* capture_table::point_of(const stream& one) {
  const auto is_blocking = [](const auto& entry) { return entry.second.blocking; };
  require(one.kind != issuer::stream_kind::legacy || std::ranges::none_of(streams_, is_blocking),
          cudaErrorStreamCaptureImplicit, "{}", implicit_dependency);
  const auto found = streams_.find(one.id);
  return found != streams_.end() ? &found->second : nullptr;
}

void capture_table::forbid_implicit_dependency(const stream& one) {
  for (const auto& [id, other] : streams_) {
    if (one.kind == issuer::stream_kind::legacy && other.blocking)
      invalidate(*other.within, cudaErrorStreamCaptureImplicit, implicit_dependency);
  }
}

capture_point* capture_table::point_for_work(const stream& one) {
  forbid_implicit_dependency(one);
  capture_point* at = point_of(one);
  require(at == nullptr || !at->within->invalidated, cudaErrorStreamCaptureInvalidated,
          "an earlier call has spoilt the capture");
  return at;
}

void capture_table::add(capture_point& at, command what, bool programmatic) {
  graph& into = *at.within->into;
  std::vector<graph_edge> after = at.after;
  for (graph_edge& edge : after) {
    const auto before = into.nodes.find(edge.from);
    if (!programmatic || before == into.nodes.end() ||
        !std::holds_alternative<kernel_launch>(before->second.what))
      continue;
    edge.data.type = cudaGraphDependencyTypeProgrammatic;
    edge.data.from_port = cudaGraphKernelNodePortProgrammatic;
  }
  at.after = {{graphs_.add_node(into, std::move(what), std::move(after))}};
}

void capture_table::record(handle event, const capture_point* at) {
  if (at != nullptr) {
    events_[event] = *at;
  } else {
    events_.erase(event);
  }
}

const capture_point* capture_table::point_of_event(handle event) {
  const auto found = events_.find(event);
  if (found == events_.end()) return nullptr;
  const capture& within = *found->second.within;
  require(!within.ended && !within.invalidated, cudaErrorInvalidValue,
          "the event was last recorded in a capture that is over; see cudaEventRecordExternal");
  return &found->second;
}

bool capture_table::wait(const stream& waiting, handle event, bool has_work) {
  capture_point* at = point_for_work(waiting);
  const capture_point* recorded =
      spoiling_if_refused(waiting, [&] { return point_of_event(event); });
  if (recorded == nullptr) {
    if (at != nullptr && has_work) {
      invalidate(*at->within, cudaErrorStreamCaptureIsolation,
                 "the event was recorded outside the capture; see cudaEventWaitExternal");
    }
    return at != nullptr;
  }
  const capture_point& source = *recorded;
  if (waiting.kind == issuer::stream_kind::legacy)
    invalidate(*source.within, cudaErrorStreamCaptureImplicit,
               "the legacy stream cannot join a capture");
  if (at == nullptr)
    at = &(
        streams_[waiting.id] = {source.within, {}, waiting.kind == issuer::stream_kind::blocking});
  if (at->within != source.within) {
    source.within->invalidated = true;
    invalidate(*at->within, cudaErrorStreamCaptureMerge, "the event belongs to another capture");
  }
  at->depend_on(source.after);
  return true;
}

void capture_table::forbid_on(const stream& one, const char* why) {
  forbid_implicit_dependency(one);
  if (const capture_point* at = point_of(one))
    invalidate(*at->within, cudaErrorStreamCaptureUnsupported, why);
}

void capture_table::forbid_waiting_on(const stream& one) {
  forbid_on(one, "the host cannot wait for a stream that is being captured");
  forbid_unsafe_call();
}

void capture_table::forbid_waiting_on_event(handle event) {
  if (const capture_point* at = point_of_event(event))
    invalidate(*at->within, cudaErrorCapturedEvent, "the event was recorded in a capture");
  forbid_unsafe_call();
}

void capture_table::forbid_waiting_on_device() {
  if (streams_.empty()) return;
  invalidate(*streams_.begin()->second.within, cudaErrorStreamCaptureUnsupported,
             "the host cannot wait for the device while a stream is being captured");
}

void capture_table::forbid_unsafe_call() {
  if (thread_mode() == cudaStreamCaptureModeRelaxed) return;
  for (const auto& [id, at] : streams_) {
    capture& going = *at.within;
    const bool prohibits = going.thread == std::this_thread::get_id()
                               ? going.mode != cudaStreamCaptureModeRelaxed
                               : going.mode == cudaStreamCaptureModeGlobal &&
                                     thread_mode() == cudaStreamCaptureModeGlobal;
    if (prohibits) {
      invalidate(
          going, cudaErrorStreamCaptureUnsupported,
          "the call is not allowed while a stream is being captured, except in relaxed mode");
    }
  }
}

}  // namespace lanewise::sim

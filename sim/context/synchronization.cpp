#include "sim/context/synchronization.hpp"

namespace lanewise::sim {
namespace {

// A loop of queries from one place gets its first yes after one of these.
constexpr unsigned least_refused_queries = 200;
constexpr std::chrono::milliseconds least_time_refusing(200);

bool host_knows_done(context& state, const dependency& one) {
  return one.on->done() && (one.how == dependency::kind::by_chance ||
                            state.threads.current().clock.covers_commands_of(one.on->completion));
}

bool host_knows_done(context& state, const std::vector<dependency>& all) {
  return std::ranges::all_of(all,
                             [&](const dependency& one) { return host_knows_done(state, one); });
}

bool query(context& state, const std::vector<dependency>& asked) {
  state.work.advance(false);
  bool ready = true;
  for (const dependency& one : asked) {
    if (!host_knows_done(state, one))
      ready &= std::exchange(one.on->was_queried, true) && one.on->done();
  }
  if (!host_knows_done(state, asked)) {
    const auto now = std::chrono::steady_clock::now();
    auto& [count, first] = state.queries.try_emplace(trace_here(), 0, now).first->second;
    ready &= ++count > least_refused_queries || now - first > least_time_refusing;
  }
  if (ready) state.wait_for(asked);
  return ready;
}

void require_capture_if(bool external, const capture_point* at) {
  require(!external || at != nullptr, cudaErrorIllegalState,
          "an event can be external only in a stream that is being captured");
}

}  // namespace

void record_event(context& state, handle event, handle stream, bool external) {
  stream_event& recorded = state.streams.event(event);
  sim::stream& into = state.streams[stream];
  capture_point* at = state.captures.point_for_work(into);
  require_capture_if(external, at);
  state.captures.record(event, external ? nullptr : at);
  if (external) return state.captures.add(*at, event_record{event}, false);
  if (at != nullptr) {
    recorded.recorded = {};
    return;
  }
  host_thread& thread = state.threads.current();
  recorded.recorded.add(thread, state.streams.issue(into, {marker{}}));
  state.threads.tick(thread);
}

void wait_for_event(context& state, handle stream, handle event, bool external) {
  std::vector<dependency> after = state.streams.tail_of(state.streams.event(event));
  sim::stream& waiting = state.streams[stream];
  capture_point* at = state.captures.point_for_work(waiting);
  require_capture_if(external, at);
  if (external) return state.captures.add(*at, event_wait{event}, false);
  if (!state.captures.wait(waiting, event, !after.empty()))
    state.streams.issue(waiting, {marker{}, std::move(after)});
}

void synchronize_device(context& state) {
  state.captures.forbid_waiting_on_device();
  state.wait_for(state.streams.tails_of_all());
}

void synchronize_stream(context& state, handle stream) {
  state.captures.forbid_waiting_on(state.streams[stream]);
  state.wait_for(state.streams.tail_of(state.streams[stream]));
}

void synchronize_event(context& state, handle event) {
  state.captures.forbid_waiting_on_event(event);
  state.wait_for(state.streams.tail_of(state.streams.event(event)));
}

bool query_stream(context& state, handle stream) {
  state.captures.forbid_waiting_on(state.streams[stream]);
  return query(state, state.streams.tail_of(state.streams[stream]));
}

bool query_event(context& state, handle event) {
  state.captures.forbid_waiting_on_event(event);
  return query(state, state.streams.tail_of(state.streams.event(event)));
}

float milliseconds_between(context& state, handle first_event, handle second_event) {
  const auto recording_of = [&](handle event) {
    const stream_event& one = state.streams.event(event);
    require(state.captures.point_of_event(event) == nullptr, cudaErrorCapturedEvent,
            "an event was recorded in a capture");
    require(one.keeps_time && one.recorded.last(), cudaErrorInvalidResourceHandle,
            "an event was never recorded, or keeps no time");
    return dependency{one.recorded.last()};
  };
  const std::vector both{recording_of(first_event), recording_of(second_event)};
  require(query(state, both), cudaErrorNotReady,
          "the host has not waited for both events; call cudaEventSynchronize first");
  return std::chrono::duration<float, std::milli>(both[1].on->done_at - both[0].on->done_at)
      .count();
}

}  // namespace lanewise::sim

#include "sim/context/streams.hpp"

namespace lanewise::sim {
namespace {

using stream_kind = issuer::stream_kind;

thread_local handle own_stream = 0;

}  // namespace

stream& stream_table::operator[](handle id) {
  if (id == legacy_stream || id == per_thread_stream) {
    handle& built_in = id == legacy_stream ? legacy_ : own_stream;
    if (!streams_.contains(built_in)) {
      built_in = create(true, 0);
      if (id == legacy_stream) streams_.at(built_in).kind = stream_kind::legacy;
    }
    id = built_in;
  }
  const auto found = streams_.find(id);
  require(found != streams_.end(), cudaErrorInvalidResourceHandle,
          "the stream was never created, or has been destroyed");
  return found->second;
}

stream_event& stream_table::event(handle id) {
  const auto found = events_.find(id);
  require(found != events_.end(), cudaErrorInvalidResourceHandle,
          "the event was never created, or has been destroyed");
  return found->second;
}

handle stream_table::create(bool blocking, int priority) {
  const handle id = new_handle();
  streams_.try_emplace(id, id, blocking ? stream_kind::blocking : stream_kind::non_blocking,
                       priority);
  return id;
}

void stream_table::destroy(handle id) {
  require(id != legacy_stream && id != per_thread_stream, cudaErrorInvalidResourceHandle,
          "a default stream cannot be destroyed");
  const stream& gone = (*this)[id];
  const auto all = std::make_shared<submission>(marker{});
  gone.issued.list_all(all->after);
  if (const submission_pointer before = std::exchange(left_behind_[gone.kind], all))
    all->after.push_back({before});
  work_.submit(all);
  streams_.erase(id);
}

handle stream_table::create_event(bool keeps_time) {
  return events_.try_emplace(new_handle(), keeps_time).first->first;
}

void stream_table::destroy_event(handle id) {
  event(id);
  events_.erase(id);
}

void stream_table::destroy_all() {
  streams_.clear();
  events_.clear();
  left_behind_.clear();
}

std::vector<dependency> stream_table::tail_of(const stream& one, dependency::kind own) {
  const host_thread& thread = threads_.current();
  std::vector<dependency> after;
  one.issued.list(thread, after, own);
  if (one.kind == stream_kind::blocking) (*this)[legacy_stream].issued.list(thread, after);
  if (one.kind != stream_kind::legacy) return after;
  for (const auto& [id, other] : streams_) {
    if (other.kind == stream_kind::blocking) other.issued.list(thread, after);
  }
  if (const auto found = left_behind_.find(stream_kind::blocking); found != left_behind_.end())
    after.push_back({found->second});
  return after;
}

std::vector<dependency> stream_table::tail_of(const stream_event& one) {
  std::vector<dependency> after;
  one.recorded.list(threads_.current(), after);
  return after;
}

std::vector<dependency> stream_table::tails_of_all() {
  std::vector<dependency> after = work_.all_pending();
  for (const auto& [id, one] : streams_) one.issued.list(threads_.current(), after);
  for (const auto& [kind, all] : left_behind_) after.push_back({all});
  return after;
}

void stream_table::note_calling_thread() {
  if (first_thread_ == std::thread::id()) first_thread_ = std::this_thread::get_id();
  if (first_thread_ != std::this_thread::get_id() && !std::exchange(has_met_second_thread_, true))
    gpu_.notes.add(blind_spot::host_schedule, {"here", 0, trace_here()});
}

submission_pointer stream_table::issue_beside(const stream& into, submission made) {
  note_calling_thread();
  const host_thread& thread = threads_.current();
  made.issued = {&thread, into.id, into.kind};
  made.start = thread.clock;
  auto issued = std::make_shared<submission>(std::move(made));
  work_.submit(issued);
  return issued;
}

submission_pointer stream_table::issue(stream& into, submission made, dependency::kind own) {
  std::ranges::copy(tail_of(into, own), std::back_inserter(made.after));
  submission_pointer issued = issue_beside(into, std::move(made));
  host_thread& thread = threads_.current();
  into.issued.add(thread, issued);
  threads_.tick(thread);
  return issued;
}

}  // namespace lanewise::sim

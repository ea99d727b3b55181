#include "sim/host/reporting.hpp"

#include "sim/host/callers.hpp"

#include <pthread.h>

#include <cstring>

namespace lanewise::sim::host {
namespace {

constinit std::atomic<bool> has_threads = false;
constinit std::atomic<bool> reports_ordering = false;

// Known only while the thread watches all. It includes the thread's `thread_local` objects.
constinit thread_local void* own_stack = nullptr;
constinit thread_local std::size_t own_stack_bytes = 0;

bool is_watched(const volatile void* pointer, std::size_t bytes) {
  const bool is_on_own_stack = as_number(pointer) - as_number(own_stack) < own_stack_bytes;
  if (is_watching_all && bytes > 0 && !is_on_own_stack) return true;
  return watched_pages.touches(as_number(pointer), bytes);
}

bool is_ordering_observed() { return is_observed() && reports_ordering; }

host_observer& observer() { return *attached_observer.load(std::memory_order_acquire); }

}  // namespace

void attach_observer(host_observer& newcomer) {
  const muted_scope muted;
  if (has_threads) newcomer.on_new_thread();
  attached_observer = &newcomer;
}

void watch_all_but_own_stack(bool watching) {
  const muted_scope muted;
  pthread_attr_t attributes;
  if (watching && pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &own_stack, &own_stack_bytes);
    pthread_attr_destroy(&attributes);
  }
  is_watching_all = watching;
  reports_ordering = true;
}

// Out of line, so that a hook needs no stack frame for memory that is not watched.
[[gnu::noinline]] void report_access(const volatile void* pointer, std::size_t bytes,
                                     host_access kind, const void* code) {
  if (!is_observed() || !is_watched(pointer, bytes)) return;
  const muted_scope muted;
  observer().on_access(as_number(pointer), bytes, kind, caller_in_program(code));
}

[[gnu::noinline]] void report_copy(const void* target, const void* source, std::size_t bytes,
                                   const void* code) {
  if (!is_observed() || !(is_watched(target, bytes) || is_watched(source, bytes))) return;
  const muted_scope muted;
  observer().on_copy(as_number(target), as_number(source), bytes, caller_in_program(code));
}

void report_free(const void* pointer, std::size_t bytes, const void* code) {
  if (!is_observed() || !is_watched(pointer, bytes)) return;
  const muted_scope muted;
  observer().on_free(as_number(pointer), bytes, caller_in_program(code));
}

void report_new_thread() {
  if (is_observed()) {
    const muted_scope muted;
    observer().on_new_thread();
  }
  if (!is_muted) has_threads = reports_ordering = true;
}

[[gnu::noinline]] void report_release(const volatile void* object) {
  if (!is_ordering_observed()) return;
  const muted_scope muted;
  observer().on_release(const_cast<const void*>(object));
}

[[gnu::noinline]] void report_acquire(const volatile void* object) {
  if (!is_ordering_observed()) return;
  const muted_scope muted;
  observer().on_acquire(const_cast<const void*>(object));
}

std::size_t string_bytes(const char* text, std::size_t limit) {
  const muted_scope muted;
  return std::min(strnlen(text, limit) + 1, limit);
}

}  // namespace lanewise::sim::host

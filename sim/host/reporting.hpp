// What reaches the observer, and when.
//
// Hooks run before any constructor and after every destructor, so all state in this library is
// initialised as a constant and is never destroyed.
#pragma once

#include "sim/host/address_set.hpp"
#include "sim/host/hooks.hpp"

#include <cerrno>
#include <utility>

namespace lanewise::sim::host {

inline constexpr std::uint64_t page_bytes = 4096;

inline constinit address_set<page_bytes> watched_pages;
inline constinit std::atomic<host_observer*> attached_observer = nullptr;
inline constinit std::atomic<bool> is_instrumented = false;
inline constinit thread_local bool is_muted = false;
inline constinit thread_local bool is_watching_all = false;

// Hides our own work from the hooks, and from the program's errno.
class muted_scope {
 public:
  muted_scope() = default;
  muted_scope(const muted_scope&) = delete;
  muted_scope& operator=(const muted_scope&) = delete;
  ~muted_scope() {
    errno = error_;
    is_muted = was_muted_;
  }

 private:
  bool was_muted_ = std::exchange(is_muted, true);
  int error_ = errno;
};

inline std::uint64_t as_number(const volatile void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

inline bool is_observed() {
  return !is_muted && attached_observer.load(std::memory_order_acquire) != nullptr;
}

// Quick, and never wrongly false.
inline bool may_be_watched(const volatile void* pointer, std::size_t bytes) {
  const std::uint64_t address = as_number(pointer);
  const bool leaves_page = bytes > page_bytes || address % page_bytes > page_bytes - bytes;
  if (leaves_page || is_watching_all) [[unlikely]]
    return true;
  return watched_pages.contains(address);
}

// As in `host_hooks`.
void attach_observer(host_observer& newcomer);
void watch_all_but_own_stack(bool watching);

// These do nothing for a muted thread, or for memory that is not watched. `code` is the hook's
// return address.
void report_access(const volatile void* pointer, std::size_t bytes, host_access kind,
                   const void* code);
void report_copy(const void* target, const void* source, std::size_t bytes, const void* code);
void report_free(const void* pointer, std::size_t bytes, const void* code);

void report_new_thread();
void report_release(const volatile void* object);
void report_acquire(const volatile void* object);

// These are inlined into a hook, so the return address is the hook's own.

[[gnu::always_inline]] inline const void* hook_caller() { return __builtin_return_address(0); }

[[gnu::always_inline]] inline void see_access(const volatile void* pointer, std::size_t bytes,
                                              host_access kind) {
  if (may_be_watched(pointer, bytes)) [[unlikely]]
    report_access(pointer, bytes, kind, hook_caller());
}

[[gnu::always_inline]] inline void see_read(const void* pointer, std::size_t bytes) {
  if (!is_muted) see_access(pointer, bytes, host_access::read);
}

[[gnu::always_inline]] inline void see_write(const void* pointer, std::size_t bytes) {
  if (!is_muted) see_access(pointer, bytes, host_access::write);
}

[[gnu::always_inline]] inline void see_copy(const void* target, const void* source,
                                            std::size_t bytes) {
  if (!is_muted && (may_be_watched(target, bytes) || may_be_watched(source, bytes))) [[unlikely]]
    report_copy(target, source, bytes, hook_caller());
}

// The bytes of a string with its terminator, but no more than `limit`.
std::size_t string_bytes(const char* text, std::size_t limit = SIZE_MAX);

[[gnu::always_inline]] inline void see_string(const char* text, host_access kind,
                                              std::size_t limit = SIZE_MAX) {
  if (is_observed()) see_access(text, string_bytes(text, limit), kind);
}

}  // namespace lanewise::sim::host

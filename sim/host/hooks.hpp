// How the simulator sees what the program's host code does.
//
// The program is compiled with ThreadSanitizer's instrumentation, and liblanewise-host.so takes the
// place of that sanitizer's runtime. An executable that was built elsewhere has neither.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace lanewise::sim {

enum class host_access : std::uint8_t {
  read,
  write,
  volatile_read,
  volatile_write,
  atomic_read,
  atomic_write,
  atomic_update,
  copy_source,  // of memcpy or an assignment of a whole struct, which may carry unwritten bytes
};

// Each is called on the thread that acts, with the hooks muted. That may be after the thread's
// `thread_local` objects, or the program's static ones, have been destroyed.
class host_observer {
 public:
  // Before an access that touches a watched page. `code` is an address in the code that makes it.
  // A library call whose result tells how far it went, such as fread, is reported just after.
  virtual void on_access(std::uint64_t address, std::size_t bytes, host_access kind,
                         const void* code) = 0;
  // Before memcpy or memmove, if either side touches a watched page. It stands for both accesses.
  virtual void on_copy(std::uint64_t target, std::uint64_t source, std::size_t bytes,
                       const void* code) = 0;
  // Before a block of the heap, or a mapping, that touches a watched page is freed.
  virtual void on_free(std::uint64_t address, std::size_t bytes, const void* code) = 0;

  // Before a thread is created. Until the first time, `on_release` and `on_acquire` are not called.
  virtual void on_new_thread() = 0;
  // What a thread did before releasing an object happens before what any does after acquiring it.
  // The object is a lock, an atomic, a thread that starts or ends, or the like.
  virtual void on_release(const void* object) = 0;
  virtual void on_acquire(const void* object) = 0;

 protected:
  ~host_observer() = default;
};

// Return addresses, innermost first, and then nulls.
using call_stack = std::array<const void*, 10>;

struct heap_block {
  std::uint64_t address;
  std::size_t bytes;         // as many as were asked for
  const void* allocated_by;  // a return address, in the program's own code if that is known
  // From `allocated_by` outwards. Some blocks that came through a library have one.
  const call_stack* callers = nullptr;
};

// Any thread may call these.
class host_hooks {
 public:
  virtual void attach(host_observer& observer) = 0;
  // Of every page of 4 KiB that the range touches.
  virtual void set_watched(std::uint64_t address, std::size_t bytes, bool watched) = 0;
  // Whether the calling thread's accesses outside its own stack all count as watched. From the
  // first time, `on_release` and `on_acquire` are called, as after `on_new_thread`.
  virtual void set_watching_all(bool watching) = 0;
  // Whether the calling thread is hidden from the observer, and so are the threads that it creates.
  // Returns the setting from before.
  virtual bool set_muted(bool muted) = 0;
  // The live block that holds this address.
  [[nodiscard]] virtual std::optional<heap_block> heap_block_at(std::uint64_t address) const = 0;

 protected:
  ~host_hooks() = default;
};

// For dlsym. The function returns null unless instrumented code has been loaded. For the
// executable, that is after the constructors of shared libraries, and before its own.
inline constexpr const char* host_hooks_symbol = "lanewise_host_hooks";
using host_hooks_function = host_hooks*();

}  // namespace lanewise::sim

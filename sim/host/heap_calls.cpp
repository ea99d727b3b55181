// The malloc family, which operator new also calls. A muted thread's blocks are not noted.
#include "sim/host/callers.hpp"
#include "sim/host/heap_map.hpp"
#include "sim/host/interpose.hpp"
#include "sim/host/reporting.hpp"

namespace lanewise::sim::host {
namespace {

// Unwinding is too slow for every block, so only so many get a stack. Half of them are kept for
// blocks of a page or more, which are the likelier to be copied to the device.
constinit std::array<call_stack, 4096> kept_stacks{};
constinit std::atomic<std::size_t> kept_stack_count = 0;

const call_stack* keep_stack(std::size_t block_bytes) {
  const std::size_t limit = block_bytes >= page_bytes ? kept_stacks.size() : kept_stacks.size() / 2;
  if (kept_stack_count >= limit) return nullptr;
  const std::size_t slot = kept_stack_count++;
  if (slot >= kept_stacks.size()) return nullptr;
  kept_stacks[slot] = callers_in_program();
  return &kept_stacks[slot];
}

void note_block(const void* pointer, std::size_t bytes, const void* code) {
  const muted_scope muted;
  const call_stack* callers = is_in_standard_library(code) ? keep_stack(bytes) : nullptr;
  add_block({as_number(pointer), bytes, callers != nullptr ? callers->front() : code, callers});
}

[[gnu::always_inline]] inline void* allocated(void* pointer, std::size_t bytes) {
  if (!is_muted && is_instrumented && pointer != nullptr) note_block(pointer, bytes, hook_caller());
  return pointer;
}

// This must come first: once the block is free, another thread may be given its address.
[[gnu::always_inline]] inline std::optional<heap_block> before_free(const void* pointer) {
  const std::optional<heap_block> block = remove_block(as_number(pointer));
  if (block) report_free(pointer, block->bytes, hook_caller());
  return block;
}

}  // namespace

LANEWISE_INTERPOSE(void*, calloc, std::size_t count, std::size_t item_bytes) {
  // Before glibc 2.34, dlsym calls this, and can do without.
  if (is_finding_next && !real_calloc.is_found()) return nullptr;
  return allocated(real_calloc(count, item_bytes), count * item_bytes);
}

LANEWISE_INTERPOSE(void*, aligned_alloc, std::size_t alignment, std::size_t bytes) {
  return allocated(real_aligned_alloc(alignment, bytes), bytes);
}

LANEWISE_INTERPOSE(void*, memalign, std::size_t alignment, std::size_t bytes) {
  return allocated(real_memalign(alignment, bytes), bytes);
}

LANEWISE_INTERPOSE(void*, valloc, std::size_t bytes) {
  return allocated(real_valloc(bytes), bytes);
}

LANEWISE_INTERPOSE(int, posix_memalign, void** pointer, std::size_t alignment, std::size_t bytes) {
  const int error = real_posix_memalign(pointer, alignment, bytes);
  if (error == 0) allocated(*pointer, bytes);
  return error;
}

LANEWISE_INTERPOSE(void*, realloc, void* pointer, std::size_t bytes) {
  const std::optional<heap_block> old = before_free(pointer);
  void* moved = real_realloc(pointer, bytes);
  const bool has_failed = moved == nullptr && bytes != 0;
  if (has_failed && old) {
    const muted_scope muted;
    add_block(*old);
  }
  return allocated(moved, bytes);
}

LANEWISE_INTERPOSE(void, free, void* pointer) {
  before_free(pointer);
  real_free(pointer);
}

LANEWISE_INTERPOSE(void*, malloc, std::size_t bytes) {
  // dlsym and dlerror call these two on an error's message, when it would be too late to look for
  // them. No such message exists before the first malloc.
  if (!real_free.is_found()) [[unlikely]] {
    real_free.find();
    real_realloc.find();
  }
  return allocated(real_malloc(bytes), bytes);
}

// A program that asks may use all of the answer, so it is told of no slack.
LANEWISE_INTERPOSE(std::size_t, malloc_usable_size, void* pointer) {
  const auto block = is_instrumented ? block_holding(as_number(pointer)) : std::nullopt;
  return block ? block->bytes : real_malloc_usable_size(pointer);
}

LANEWISE_INTERPOSE(int, munmap, void* pointer, std::size_t bytes) {
  report_free(pointer, bytes, hook_caller());
  return real_munmap(pointer, bytes);
}

}  // namespace lanewise::sim::host

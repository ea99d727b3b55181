// The calls that GCC makes for OpenMP. libgomp waits on futexes, which no other hook sees.
#include "sim/host/interpose.hpp"
#include "sim/host/reporting.hpp"

#include <dlfcn.h>

namespace lanewise::sim::host {
namespace {

using outlined_function = void(void*);

// The linker leaves libgomp out of a program that needs only what we define.
void* find_in_openmp(const char* name, const char* /*version*/) {
  const muted_scope muted;
  return dlsym(dlopen("libgomp.so.1", RTLD_LAZY), name);
}

struct parallel_region {
  void* task_reductions;  // libgomp looks for these at the start of the function's argument
  outlined_function* function;
  void* argument;

  // Only the addresses of these are used.
  char start = 0;
  char end = 0;
  char ordered = 0;
  char copy_private = 0;
  // Used in turn, so that a thread that is slow to leave one barrier gets nothing from the next.
  std::array<char, 2> barriers{};
};

struct team_member {
  parallel_region* region;
  std::size_t barriers_passed;
};

constinit parallel_region outside_any_region{};
constinit thread_local team_member this_member{&outside_any_region, 0};

constinit char unnamed_critical = 0;
constinit char locked_atomic = 0;

void run_member(void* shared) {
  auto* region = static_cast<parallel_region*>(shared);
  const team_member outer = std::exchange(this_member, {region, 0});
  report_acquire(&region->start);
  region->function(region->argument);
  report_release(&region->end);
  this_member = outer;
}

// Each of these two releases when it is made, and acquires when the call that it spans is over.

struct fork_and_join : parallel_region {
  fork_and_join(outlined_function* body, void* data, void* reductions = nullptr)
      : parallel_region{reductions, body, data} {
    report_release(&start);
  }
  ~fork_and_join() { report_acquire(&end); }
};

struct team_barrier {
  team_barrier() { report_release(object); }
  ~team_barrier() { report_acquire(object); }

  const char* object = &this_member.region->barriers[this_member.barriers_passed++ % 2];
};

}  // namespace

// As LANEWISE_INTERPOSE, for a library that may not be loaded yet.
#define LANEWISE_OPENMP(prefix, result, name, ...)                                        \
  constinit next_function<result(__VA_ARGS__), find_in_openmp> real_##name{prefix #name}; \
  LANEWISE_EXPORT(prefix #name, result, openmp_##name, __VA_ARGS__)

#define LANEWISE_GOMP(result, name, ...) LANEWISE_OPENMP("GOMP_", result, name, __VA_ARGS__)

LANEWISE_GOMP(void, parallel, outlined_function* body, void* data, unsigned threads,
              unsigned flags) {
  fork_and_join region(body, data);
  real_parallel(run_member, &region, threads, flags);
}

LANEWISE_GOMP(unsigned, parallel_reductions, outlined_function* body, void* data, unsigned threads,
              unsigned flags) {
  fork_and_join region(body, data, *static_cast<void**>(data));
  return real_parallel_reductions(run_member, &region, threads, flags);
}

LANEWISE_GOMP(void, parallel_sections, outlined_function* body, void* data, unsigned threads,
              unsigned count, unsigned flags) {
  fork_and_join region(body, data);
  real_parallel_sections(run_member, &region, threads, count, flags);
}

#define LANEWISE_CHUNKED_LOOP(name)                                                            \
  LANEWISE_GOMP(void, name, outlined_function* body, void* data, unsigned threads, long first, \
                long end, long step, long chunk, unsigned flags) {                             \
    fork_and_join region(body, data);                                                          \
    real_##name(run_member, &region, threads, first, end, step, chunk, flags);                 \
  }

#define LANEWISE_RUNTIME_LOOP(name)                                                            \
  LANEWISE_GOMP(void, name, outlined_function* body, void* data, unsigned threads, long first, \
                long end, long step, unsigned flags) {                                         \
    fork_and_join region(body, data);                                                          \
    real_##name(run_member, &region, threads, first, end, step, flags);                        \
  }

LANEWISE_CHUNKED_LOOP(parallel_loop_static)
LANEWISE_CHUNKED_LOOP(parallel_loop_dynamic)
LANEWISE_CHUNKED_LOOP(parallel_loop_guided)
LANEWISE_CHUNKED_LOOP(parallel_loop_nonmonotonic_dynamic)
LANEWISE_CHUNKED_LOOP(parallel_loop_nonmonotonic_guided)
LANEWISE_RUNTIME_LOOP(parallel_loop_runtime)
LANEWISE_RUNTIME_LOOP(parallel_loop_nonmonotonic_runtime)
LANEWISE_RUNTIME_LOOP(parallel_loop_maybe_nonmonotonic_runtime)

#define LANEWISE_TEAM_BARRIER(result, name) \
  LANEWISE_GOMP(result, name) {             \
    const team_barrier barrier;             \
    return real_##name();                   \
  }

LANEWISE_TEAM_BARRIER(void, barrier)
LANEWISE_TEAM_BARRIER(void, loop_end)
LANEWISE_TEAM_BARRIER(void, sections_end)
LANEWISE_TEAM_BARRIER(bool, barrier_cancel)
LANEWISE_TEAM_BARRIER(bool, loop_end_cancel)
LANEWISE_TEAM_BARRIER(bool, sections_end_cancel)

#define LANEWISE_EXCLUSIVE(name, object) \
  LANEWISE_GOMP(void, name##_start) {    \
    real_##name##_start();               \
    report_acquire(object);              \
  }                                      \
  LANEWISE_GOMP(void, name##_end) {      \
    report_release(object);              \
    real_##name##_end();                 \
  }

LANEWISE_EXCLUSIVE(critical, &unnamed_critical)
LANEWISE_EXCLUSIVE(atomic, &locked_atomic)
LANEWISE_EXCLUSIVE(ordered, &this_member.region->ordered)

#define LANEWISE_OPENMP_LOCK(prefix, lock, unlock)      \
  LANEWISE_OPENMP(prefix, void, lock, void* object) {   \
    real_##lock(object);                                \
    report_acquire(object);                             \
  }                                                     \
  LANEWISE_OPENMP(prefix, void, unlock, void* object) { \
    report_release(object);                             \
    real_##unlock(object);                              \
  }

#define LANEWISE_OPENMP_TRY_LOCK(name)               \
  LANEWISE_OPENMP("omp_", int, name, void* object) { \
    const int depth = real_##name(object);           \
    if (depth != 0) report_acquire(object);          \
    return depth;                                    \
  }

LANEWISE_OPENMP_LOCK("GOMP_", critical_name_start, critical_name_end)
LANEWISE_OPENMP_LOCK("omp_", set_lock, unset_lock)
LANEWISE_OPENMP_LOCK("omp_", set_nest_lock, unset_nest_lock)
LANEWISE_OPENMP_TRY_LOCK(test_lock)
LANEWISE_OPENMP_TRY_LOCK(test_nest_lock)

LANEWISE_GOMP(void*, single_copy_start) {
  void* values = real_single_copy_start();
  if (values != nullptr) report_acquire(&this_member.region->copy_private);
  return values;
}

LANEWISE_GOMP(void, single_copy_end, void* values) {
  report_release(&this_member.region->copy_private);
  real_single_copy_end(values);
}

// A task runs at once on the thread that makes it, as OpenMP allows. So it needs no ordering.

LANEWISE_GOMP(void, task, outlined_function* body, void* data, void* copier, long bytes,
              long alignment, bool may_defer, unsigned flags, void** dependences, int priority,
              void* detach) {
  // But the maker of a detached task would wait for an event that it may have to fulfil itself.
  const bool defers = may_defer && detach != nullptr;
  real_task(body, data, copier, bytes, alignment, defers, flags, dependences, priority, detach);
}

#define LANEWISE_TASK_LOOP(name)                                                                  \
  LANEWISE_GOMP(void, name, outlined_function* body, void* data, void* copier, long bytes,        \
                long alignment, unsigned flags, long tasks, int priority, long first, long end,   \
                long step) {                                                                      \
    constexpr unsigned may_defer = 1 << 10;                                                       \
    real_##name(body, data, copier, bytes, alignment, flags & ~may_defer, tasks, priority, first, \
                end, step);                                                                       \
  }

LANEWISE_TASK_LOOP(taskloop)
LANEWISE_TASK_LOOP(taskloop_ull)

}  // namespace lanewise::sim::host

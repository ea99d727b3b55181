// The start and the end of a thread.
#include "sim/host/interpose.hpp"
#include "sim/host/reporting.hpp"

#include <pthread.h>

#include <climits>
#include <cstdlib>

namespace lanewise::sim::host {
namespace {

using thread_function = void*(void*);

struct thread_start {
  thread_function* function;
  void* argument;
  bool is_muted;
};

const void* end_of_thread(pthread_t thread) { return reinterpret_cast<const void*>(thread); }

constinit pthread_key_t ending_key;
constinit thread_local int ending_rounds = 0;

// The destructors of keys run after those of `thread_local` objects, however the thread ends. This
// one asks for another round until the last, so that it also follows those of the other keys.
void end_thread(void* value) {
  if (++ending_rounds < PTHREAD_DESTRUCTOR_ITERATIONS) {
    pthread_setspecific(ending_key, value);
  } else {
    report_release(end_of_thread(pthread_self()));
  }
}

[[gnu::constructor]] void create_ending_key() { pthread_key_create(&ending_key, end_thread); }

void* run_thread(void* record) {
  const thread_start start = *static_cast<thread_start*>(record);
  is_muted = start.is_muted;
  report_acquire(record);
  std::free(record);
  pthread_setspecific(ending_key, &ending_key);
  return start.function(start.argument);
}

int joined(pthread_t thread, int error) {
  if (error == 0) report_acquire(end_of_thread(thread));
  return error;
}

}  // namespace

LANEWISE_INTERPOSE(int, pthread_create, pthread_t* thread, const pthread_attr_t* attributes,
                   thread_function* function, void* argument) {
  if (!is_instrumented) return real_pthread_create(thread, attributes, function, argument);
  auto* record = static_cast<thread_start*>(std::malloc(sizeof(thread_start)));
  if (record == nullptr) return EAGAIN;
  *record = {function, argument, is_muted};
  report_new_thread();
  report_release(record);
  const int error = real_pthread_create(thread, attributes, run_thread, record);
  if (error != 0) std::free(record);
  return error;
}

LANEWISE_INTERPOSE(int, pthread_join, pthread_t thread, void** result) {
  return joined(thread, real_pthread_join(thread, result));
}

LANEWISE_INTERPOSE(int, pthread_tryjoin_np, pthread_t thread, void** result) {
  return joined(thread, real_pthread_tryjoin_np(thread, result));
}

LANEWISE_INTERPOSE(int, pthread_timedjoin_np, pthread_t thread, void** result,
                   const timespec* deadline) {
  return joined(thread, real_pthread_timedjoin_np(thread, result, deadline));
}

LANEWISE_INTERPOSE(int, pthread_clockjoin_np, pthread_t thread, void** result, clockid_t clock,
                   const timespec* deadline) {
  return joined(thread, real_pthread_clockjoin_np(thread, result, clock, deadline));
}

}  // namespace lanewise::sim::host

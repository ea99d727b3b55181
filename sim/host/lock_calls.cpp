// Locks, and the other objects through which threads wait for each other. The C++ library builds
// its own on these, or on atomics in its headers.
//
// A release is reported before the call, and an acquire after it, so the observer hears of the two
// in the order that they took effect.
#include "sim/host/interpose.hpp"
#include "sim/host/reporting.hpp"

#include <ctime>

namespace lanewise::sim::host {
namespace {

// A robust mutex is also taken when its owner has died.
int acquired(const void* object, int error) {
  if (error == 0 || error == EOWNERDEAD) report_acquire(object);
  return error;
}

// The mutex is held again even after a time-out.
int woken(const void* condition, const void* mutex, int error) {
  report_acquire(mutex);
  return acquired(condition, error);
}

struct once_call {
  const void* control;
  void (*function)();
};

constinit thread_local once_call pending_once{};

void run_pending_once() {
  const once_call call = pending_once;
  call.function();
  report_release(call.control);
}

}  // namespace

#define LANEWISE_ACQUIRE(name) \
  LANEWISE_INTERPOSE(int, name, void* object) { return acquired(object, real_##name(object)); }

#define LANEWISE_ACQUIRE_BY(name)                                         \
  LANEWISE_INTERPOSE(int, name, void* object, const timespec* deadline) { \
    return acquired(object, real_##name(object, deadline));               \
  }

#define LANEWISE_ACQUIRE_BY_CLOCK(name)                                                    \
  LANEWISE_INTERPOSE(int, name, void* object, clockid_t clock, const timespec* deadline) { \
    return acquired(object, real_##name(object, clock, deadline));                         \
  }

#define LANEWISE_RELEASE(name)                  \
  LANEWISE_INTERPOSE(int, name, void* object) { \
    report_release(object);                     \
    return real_##name(object);                 \
  }

LANEWISE_ACQUIRE(pthread_mutex_lock)
LANEWISE_ACQUIRE(pthread_mutex_trylock)
LANEWISE_ACQUIRE_BY(pthread_mutex_timedlock)
LANEWISE_ACQUIRE_BY_CLOCK(pthread_mutex_clocklock)
LANEWISE_RELEASE(pthread_mutex_unlock)

// Readers are taken to order each other too.
LANEWISE_ACQUIRE(pthread_rwlock_rdlock)
LANEWISE_ACQUIRE(pthread_rwlock_wrlock)
LANEWISE_ACQUIRE(pthread_rwlock_tryrdlock)
LANEWISE_ACQUIRE(pthread_rwlock_trywrlock)
LANEWISE_ACQUIRE_BY(pthread_rwlock_timedrdlock)
LANEWISE_ACQUIRE_BY(pthread_rwlock_timedwrlock)
LANEWISE_ACQUIRE_BY_CLOCK(pthread_rwlock_clockrdlock)
LANEWISE_ACQUIRE_BY_CLOCK(pthread_rwlock_clockwrlock)
LANEWISE_RELEASE(pthread_rwlock_unlock)

LANEWISE_ACQUIRE(pthread_spin_lock)
LANEWISE_ACQUIRE(pthread_spin_trylock)
LANEWISE_RELEASE(pthread_spin_unlock)

LANEWISE_ACQUIRE(sem_wait)
LANEWISE_ACQUIRE(sem_trywait)
LANEWISE_ACQUIRE_BY(sem_timedwait)
LANEWISE_ACQUIRE_BY_CLOCK(sem_clockwait)
LANEWISE_RELEASE(sem_post)

// Unless it is asked for this version, an older dlsym finds functions for another layout.
#define LANEWISE_CONDITION(name, ...) \
  LANEWISE_INTERPOSE_SYMBOL(#name, "GLIBC_2.3.2", int, name, __VA_ARGS__)

LANEWISE_CONDITION(pthread_cond_signal, void* condition) {
  report_release(condition);
  return real_pthread_cond_signal(condition);
}

LANEWISE_CONDITION(pthread_cond_broadcast, void* condition) {
  report_release(condition);
  return real_pthread_cond_broadcast(condition);
}

LANEWISE_CONDITION(pthread_cond_wait, void* condition, void* mutex) {
  report_release(mutex);
  return woken(condition, mutex, real_pthread_cond_wait(condition, mutex));
}

LANEWISE_CONDITION(pthread_cond_timedwait, void* condition, void* mutex, const timespec* deadline) {
  report_release(mutex);
  return woken(condition, mutex, real_pthread_cond_timedwait(condition, mutex, deadline));
}

LANEWISE_INTERPOSE(int, pthread_cond_clockwait, void* condition, void* mutex, clockid_t clock,
                   const timespec* deadline) {
  report_release(mutex);
  return woken(condition, mutex, real_pthread_cond_clockwait(condition, mutex, clock, deadline));
}

LANEWISE_INTERPOSE(int, pthread_barrier_wait, void* barrier) {
  report_release(barrier);
  const int result = real_pthread_barrier_wait(barrier);
  report_acquire(barrier);
  return result;
}

LANEWISE_INTERPOSE(int, pthread_once, void* control, void (*function)()) {
  if (is_muted) return real_pthread_once(control, function);
  pending_once = {control, function};
  return acquired(control, real_pthread_once(control, run_pending_once));
}

// The guard of a static variable. Once that is initialised, callers only load the guard atomically.
LANEWISE_INTERPOSE_SYMBOL("__cxa_guard_acquire", nullptr, int, guard_acquire, void* guard) {
  const int must_initialise = real_guard_acquire(guard);
  report_acquire(guard);
  return must_initialise;
}

LANEWISE_INTERPOSE_SYMBOL("__cxa_guard_release", nullptr, void, guard_release, void* guard) {
  report_release(guard);
  real_guard_release(guard);
}

LANEWISE_INTERPOSE_SYMBOL("__cxa_guard_abort", nullptr, void, guard_abort, void* guard) {
  report_release(guard);
  real_guard_abort(guard);
}

// The annotations of <sanitizer/tsan_interface.h>, which headers use once they see the
// instrumentation. Only some of them order anything.
LANEWISE_TSAN(void, acquire, void* object) { report_acquire(object); }
LANEWISE_TSAN(void, release, void* object) { report_release(object); }
LANEWISE_TSAN(void, mutex_post_lock, void* mutex) { report_acquire(mutex); }
LANEWISE_TSAN(int, mutex_pre_unlock, void* mutex) {
  report_release(mutex);
  return 0;
}
LANEWISE_TSAN(void, mutex_create) {}
LANEWISE_TSAN(void, mutex_destroy) {}
LANEWISE_TSAN(void, mutex_pre_lock) {}
LANEWISE_TSAN(void, mutex_post_unlock) {}
LANEWISE_TSAN(void, mutex_pre_signal) {}
LANEWISE_TSAN(void, mutex_post_signal) {}
LANEWISE_TSAN(void, mutex_pre_divert) {}
LANEWISE_TSAN(void, mutex_post_divert) {}

}  // namespace lanewise::sim::host

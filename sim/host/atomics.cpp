// The calls that the compiler puts in place of atomic operations and fences.
//
// Each operation is carried out as sequentially consistent, and reported by the order that it asked
// for. Fences are approximated, always towards more ordering: after a release fence, every later
// store of that thread releases, and an acquire fence acquires from every atomic.
#include "sim/host/interpose.hpp"
#include "sim/host/reporting.hpp"

namespace lanewise::sim::host {
namespace {

using atomic8 = std::uint8_t;
using atomic16 = std::uint16_t;
using atomic32 = std::uint32_t;
using atomic64 = std::uint64_t;
using atomic128 = __uint128_t;

constinit char every_atomic = 0;
constinit thread_local bool is_past_release_fence = false;

// GCC keeps hints in the higher bits.
int plain_order(int order) { return order & 0xff; }

bool acquires(int order) {
  return plain_order(order) != __ATOMIC_RELAXED && plain_order(order) != __ATOMIC_RELEASE;
}

bool releases(int order) { return plain_order(order) >= __ATOMIC_RELEASE; }

void before_store(const void* object, int order) {
  if (!releases(order) && !is_past_release_fence) return;
  report_release(object);
  report_release(&every_atomic);
}

void after_load(const void* object, int order) {
  if (acquires(order)) report_acquire(object);
}

// Returns what was there. Unlike the __atomic form, this needs no libatomic for 16 bytes.
template <class Value>
Value compare_and_swap(Value* object, Value expected, Value desired) {
  return __sync_val_compare_and_swap(object, expected, desired);
}

template <class Value>
Value load_value(Value* object) {
  if constexpr (sizeof(Value) == 16) {
    return compare_and_swap<Value>(object, 0, 0);
  } else {
    return __atomic_load_n(object, __ATOMIC_SEQ_CST);
  }
}

template <class Value, class Change>
Value update_value(Value* object, Change change) {
  for (Value old = load_value(object);;) {
    const Value found = compare_and_swap(object, old, static_cast<Value>(change(old)));
    if (found == old) return old;
    old = found;
  }
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type

#define LANEWISE_ATOMIC_UPDATE(type, name, new_value)                                   \
  LANEWISE_TSAN(type, type##_##name, type* object, type value, int order) {             \
    see_access(object, sizeof(type), host_access::atomic_update);                       \
    before_store(object, order);                                                        \
    const type found =                                                                  \
        update_value(object, [value]([[maybe_unused]] type old) { return new_value; }); \
    after_load(object, order);                                                          \
    return found;                                                                       \
  }

// It must release before it can know whether it will store.
#define LANEWISE_ATOMIC_COMPARE(type, name)                                               \
  LANEWISE_TSAN(bool, type##_##name, type* object, type* expected, type value, int order, \
                int failure_order) {                                                      \
    see_access(object, sizeof(type), host_access::atomic_update);                         \
    before_store(object, order);                                                          \
    const type found = compare_and_swap(object, *expected, value);                        \
    const bool stored = found == *expected;                                               \
    after_load(object, stored ? order : failure_order);                                   \
    if (!stored) *expected = found;                                                       \
    return stored;                                                                        \
  }

#define LANEWISE_ATOMICS(type)                                             \
  LANEWISE_TSAN(type, type##_load, type* object, int order) {              \
    see_access(object, sizeof(type), host_access::atomic_read);            \
    const type found = load_value(object);                                 \
    after_load(object, order);                                             \
    return found;                                                          \
  }                                                                        \
  LANEWISE_TSAN(void, type##_store, type* object, type value, int order) { \
    see_access(object, sizeof(type), host_access::atomic_write);           \
    before_store(object, order);                                           \
    update_value(object, [value](type) { return value; });                 \
  }                                                                        \
  LANEWISE_ATOMIC_UPDATE(type, exchange, value)                            \
  LANEWISE_ATOMIC_UPDATE(type, fetch_add, old + value)                     \
  LANEWISE_ATOMIC_UPDATE(type, fetch_sub, old - value)                     \
  LANEWISE_ATOMIC_UPDATE(type, fetch_and, (old & value))                   \
  LANEWISE_ATOMIC_UPDATE(type, fetch_or, old | value)                      \
  LANEWISE_ATOMIC_UPDATE(type, fetch_xor, old ^ value)                     \
  LANEWISE_ATOMIC_UPDATE(type, fetch_nand, ~(old & value))                 \
  LANEWISE_ATOMIC_COMPARE(type, compare_exchange_strong)                   \
  LANEWISE_ATOMIC_COMPARE(type, compare_exchange_weak)

// NOLINTEND(bugprone-macro-parentheses)

LANEWISE_ATOMICS(atomic8)
LANEWISE_ATOMICS(atomic16)
LANEWISE_ATOMICS(atomic32)
LANEWISE_ATOMICS(atomic64)
LANEWISE_ATOMICS(atomic128)

LANEWISE_TSAN(void, atomic_thread_fence, int order) {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  if (releases(order)) is_past_release_fence = true;
  after_load(&every_atomic, order);
}

// The call itself stops the compiler, which is all that this fence is for.
LANEWISE_TSAN(void, atomic_signal_fence, int /*order*/) {}

}  // namespace lanewise::sim::host

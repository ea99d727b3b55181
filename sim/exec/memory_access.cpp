// Loads, stores and atomics. Each lane's access is checked for bounds and alignment, shown to the
// race checker, and then done. One that is at fault is reported and skipped; a load then gives
// zero.
#include "sim/checks/profile.hpp"
#include "sim/exec/access_faults.hpp"
#include "sim/exec/step.hpp"

#include <cstring>
#include <thread>

namespace lanewise::sim {
namespace {

struct loaded {
  std::uint64_t value = 0;
  undefined_bits undefined;
};

std::uint64_t read_bytes(const std::byte* data, unsigned bytes) {
  std::uint64_t value = 0;
  if (bytes == 4) {
    std::memcpy(&value, data, 4);
  } else {
    bytes == 8 ? std::memcpy(&value, data, 8) : std::memcpy(&value, data, bytes);
  }
  return value;
}

void write_bytes(std::byte* data, std::uint64_t value, unsigned bytes) {
  if (bytes == 4) {
    std::memcpy(data, &value, 4);
  } else {
    bytes == 8 ? std::memcpy(data, &value, 8) : std::memcpy(data, &value, bytes);
  }
}

// A bit for each byte. The multiplication gathers the bytes' top bits into the highest byte.
std::uint32_t nonzero_bytes(std::uint64_t value) {
  constexpr std::uint64_t low_sevens = 0x7f7f'7f7f'7f7f'7f7f;
  const std::uint64_t top_bits = (((value & low_sevens) + low_sevens) | value) & ~low_sevens;
  return static_cast<std::uint32_t>((top_bits >> 7) * 0x0102'0408'1020'4080 >> 56);
}

// Carries one instruction's access out, a lane at a time.
class accessor {
 public:
  accessor(const step& now, access_kind kind, unsigned bytes)
      : now_(now), task_(now.self.task), kind_(kind), bytes_(bytes) {}
  ~accessor() { unlock(); }
  accessor(const accessor&) = delete;
  accessor& operator=(const accessor&) = delete;

  // Points at one lane's bytes. Returns false, having reported why, if they may not be touched.
  bool seek(unsigned lane, std::uint64_t address) {
    lane_ = lane;
    address_ = address;
    if ((buffer_ == nullptr || !buffer_->holds(address, bytes_)) && !find_memory()) return false;
    if (address % bytes_ != 0) {
      report_misaligned(described(), buffer_);
      return false;
    }
    if (buffer_ == nullptr) return true;
    if (const unsigned whole = now_.code.memory.split_vector_bytes;
        whole != 0 && address % whole != 0)
      report_misaligned({now_, lane, kind_, address, whole}, buffer_);
    offset_ = address - buffer_->address;
    data_ = buffer_->data() + offset_;
    if (storage::page& page = buffer_->page_at(offset_); &page != page_) turn_to(page);
    return true;
  }

  void check_for_races(std::uint32_t same_bytes = 0) {
    if (buffer_ == nullptr || buffer_->kind == memory_kind::constant) return;
    const access made{kind_, now_.thread(lane_), site_, offset_ % page_bytes, bytes_, same_bytes};
    const auto rival = task_.races.check(*page_->history, now_.in_block.order, made);
    if (rival && !is_observed_signal(*rival)) report_race(described(), *buffer_, *rival);
  }

  [[nodiscard]] std::uint64_t peek(unsigned offset, unsigned bytes) const {
    return read_bytes(data_ + offset, bytes);
  }

  [[nodiscard]] loaded read(unsigned offset, unsigned bytes) const {
    loaded item{peek(offset, bytes), {}};
    if (buffer_ != nullptr) item.undefined = buffer_->undefined_at(offset_ + offset, bytes);
    for (unsigned byte = 0; stack_origins_ != nullptr && byte < bytes; ++byte) {
      const origin_id origin = stack_origins_[offset + byte];
      if (origin != thread_stack::written)
        item.undefined = {item.undefined.mask | std::uint64_t{0xff} << 8 * byte, origin};
    }
    if (item.undefined.mask != 0 && item.undefined.origin == never_read) {
      using enum origin::source;
      item.undefined.origin = now_.origin_here(buffer_ == nullptr                     ? stack
                                               : buffer_->kind == memory_kind::shared ? shared_array
                                                                                      : buffer,
                                               buffer_);
    }
    return item;
  }

  void write(unsigned offset, unsigned bytes, const loaded& item) {
    write_bytes(data_ + offset, item.value, bytes);
    if (buffer_ != nullptr) buffer_->set_undefined(offset_ + offset, bytes, item.undefined);
    if (stores_ != nullptr) stores_->any_undefined |= item.undefined.mask != 0;
    for (unsigned byte = 0; stack_origins_ != nullptr && byte < bytes; ++byte) {
      stack_origins_[offset + byte] = (item.undefined.mask >> 8 * byte & 0xff) != 0
                                          ? item.undefined.origin
                                          : thread_stack::written;
    }
  }

  void note_change() const {
    if (buffer_ != nullptr) now_.in_warp.idle_polls = 0;
    if (stores_ != nullptr) now_.in_block.idle_polls = 0;
  }

  // For atomic and volatile accesses, which is how threads signal to each other.
  void acquire() const {
    now_.in_block.order.acquire(now_.thread(lane_), now_.self.releases.find(signal()));
  }

  void release(bool continues_sequence) const {
    block_order& order = now_.in_block.order;
    const memory_use& use = now_.code.memory;
    if (!continues_sequence) now_.self.releases.restart(signal());
    if (use.releases) order.fence(now_.thread(lane_), use.within_block);
    order.release_to(now_.self.releases, signal(), now_.thread(lane_));
  }

 private:
  [[nodiscard]] bool writes() const {
    return kind_ != access_kind::read && kind_ != access_kind::atomic_read;
  }
  [[nodiscard]] attempt described() const { return {now_, lane_, kind_, address_, bytes_}; }

  // A release comes after its fence, so nothing covers it but having been read, as when the last
  // block resets the counter.
  [[nodiscard]] bool is_observed_signal(const past_access& rival) const {
    return rival.kind != access_kind::read && rival.kind != access_kind::write &&
           now_.in_block.order.has_read_release_by(now_.self.releases.find(signal()), rival.when,
                                                   now_.thread(lane_));
  }

  // Every block has the same shared addresses.
  [[nodiscard]] std::uint64_t signal() const {
    return address_ >> window_shift == 0 ? address_
                                         : address_ ^ (now_.in_block.index & low_bits(24)) << 32;
  }

  bool find_memory() {
    buffer_ = nullptr;
    stores_ = nullptr;
    stack_origins_ = nullptr;
    switch (static_cast<window>(address_ >> window_shift)) {
      case window::local: return find_on_stack();
      case window::shared: {
        const auto& arrays = now_.in_block.shared;
        return choose(slot_of(address_) < arrays.size() ? arrays[slot_of(address_)].get()
                                                        : nullptr);
      }
      case window::parameters: {
        const std::uint64_t offset = address_ - base_of(window::parameters);
        if (writes() || offset + bytes_ > task_.parameters.size()) return choose(nullptr);
        data_ = const_cast<std::byte*>(task_.parameters.data()) + offset;
        return true;
      }
      default: break;
    }
    storage*& last = now_.self.last_allocation;
    if (last == nullptr || !last->holds(address_, bytes_)) last = task_.gpu.memory.near(address_);
    return choose(last);
  }

  bool choose(storage* nearest) {
    if (nearest == nullptr || !nearest->holds(address_, bytes_) || nearest->freed ||
        (writes() && nearest->kind == memory_kind::constant)) {
      report_outside(described(), nearest);
      return false;
    }
    buffer_ = nearest;
    if (writes() && nearest->kind != memory_kind::shared) {
      stores_ = &now_.self.written[nearest];
      stores_->widest = std::max(stores_->widest, now_.code.memory.item.bytes());
      stores_->site = std::min(stores_->site, site_);
    }
    return true;
  }

  bool find_on_stack() {
    const std::uint64_t slot = slot_of(address_);
    const frame* owner = &now_.in;
    while (slot < owner->first_stack_slot) owner = owner->caller;
    const std::uint64_t index = slot - owner->first_stack_slot;
    const stack_object* object =
        index < owner->code->stack.size() ? &owner->code->stack[index] : nullptr;
    const std::uint64_t offset = address_ - base_of(window::local) - slot_address(slot) -
                                 (object != nullptr ? object->offset : 0);
    if (object == nullptr || offset >= object->bytes || bytes_ > object->bytes - offset) {
      report_outside_stack(described(), object, static_cast<std::int64_t>(offset));
      return false;
    }
    thread_stack& stack = now_.in_warp.stacks[lane_];
    data_ = &stack.bytes[owner->stack_offset + object->offset + offset];
    stack_origins_ = &stack.origins[owner->stack_offset + object->offset + offset];
    return true;
  }

  void turn_to(storage::page& page) {
    unlock();
    page_ = &page;
    const bool is_global = buffer_->kind != memory_kind::shared;
    if (buffer_->kind == memory_kind::constant) return;
    if (task_.in_parallel && is_global) {
      while (page.busy.test_and_set(std::memory_order_acquire)) std::this_thread::yield();
      locked_ = true;
      if (writes() && !page.saved) {
        if (now_.self.snapshots.size() == now_.self.most_snapshots) throw must_run_in_order{};
        page.saved = true;
        now_.self.snapshots.push_back(buffer_->save(offset_));
      }
    }
    if (page.history) return;
    page.history = std::make_unique<access_history>();
    if (is_global) now_.self.pages_with_history.emplace_back(buffer_, offset_);
  }

  void unlock() {
    if (std::exchange(locked_, false)) page_->busy.clear(std::memory_order_release);
  }

  const step& now_;
  const launch& task_;
  const access_kind kind_;
  const unsigned bytes_;
  const site_id site_ = now_.site();

  unsigned lane_ = 0;
  std::uint64_t address_ = 0;
  std::byte* data_ = nullptr;
  origin_id* stack_origins_ = nullptr;
  storage* buffer_ = nullptr;  // null on the stack and in the parameters
  std::uint64_t offset_ = 0;
  storage::page* page_ = nullptr;
  bool locked_ = false;
  worker::stores* stores_ = nullptr;
};

// Generic addresses, for the lanes in which they are defined.
struct request {
  lane_values addresses;
  lane_mask lanes;

  explicit request(const step& now)
      : lanes(now.lanes & ~now.require_defined(now.code.selector, "decides an address")) {
    const memory_use& use = now.code.memory;
    const lane_values& base = now.read(now.code.selector).values;
    const std::uint64_t kept = low_bits(now.code.selector.bits);
    const std::uint64_t window_base = base_of(window_of(use.space));
    for (unsigned lane = 0; lane < warp_size; ++lane)
      addresses[lane] = ((base[lane] + use.offset) & kept) + window_base;
    if (now.gpu().profiles && use.space != ptx::space::constant) {
      count_request(now.self.counted[now.site()], addresses, lanes, use.items * use.item.bytes());
    }
    if (use.how != strength::plain && now.code.what != action::store) {
      ++now.in_warp.idle_polls;
      ++now.in_block.idle_polls;
    }
  }
};

std::uint64_t extended(std::uint64_t value, ptx::type item) {
  return item.is_signed() ? sign_extended(value, item.bits) : value;
}

// Most loads of a kernel's parameters are of one address in every lane.
bool load_parameter(const step& now) {
  const memory_use& use = now.code.memory;
  const std::span<const std::byte> parameters = now.self.task.parameters;
  if (use.space != ptx::space::param || now.code.selector.is_register() || use.items != 1)
    return false;
  const std::uint64_t offset = now.code.selector.constant->values[0] + use.offset;
  if (offset >= parameters.size() || use.item.bytes() > parameters.size() - offset) return false;
  const std::uint64_t value = extended(read_bytes(&parameters[offset], use.item.bytes()), use.item);
  for_lanes(now.lanes,
            [&result = now.write(now.code.out[0]), value](unsigned lane) { result[lane] = value; });
  return true;
}

loaded operand_of(const step& now, const slot& operand, unsigned lane) {
  const std::uint64_t kept = low_bits(now.code.memory.item.bits);
  const undefined_bits undefined = now.undefined_in(operand, lane);
  return {now.read(operand).values[lane] & kept, {undefined.mask & kept, undefined.origin}};
}

}  // namespace

void load(const step& now) {
  if (load_parameter(now)) return;
  const memory_use& use = now.code.memory;
  const unsigned bytes = use.item.bytes();
  const request wanted(now);
  std::array<lane_values*, 4> results{};
  for (unsigned i = 0; i < use.items; ++i) results[i] = &now.write(now.code.out[i]);
  accessor memory(now, use.how == strength::atomic ? access_kind::atomic_read : access_kind::read,
                  use.items * bytes);
  for (const unsigned lane : lanes_in(now.lanes)) {
    const bool allowed = has_lane(wanted.lanes, lane) && memory.seek(lane, wanted.addresses[lane]);
    if (allowed && use.how == strength::atomic) memory.acquire();
    if (allowed) memory.check_for_races();
    if (allowed && use.how == strength::is_volatile) memory.acquire();
    for (unsigned i = 0; i < use.items; ++i) {
      const loaded item = allowed ? memory.read(i * bytes, bytes) : loaded{};
      (*results[i])[lane] = extended(item.value, use.item);
      if (item.undefined.mask != 0)
        now.set_undefined(now.code.out[i], lane,
                          {extended(item.undefined.mask, use.item), item.undefined.origin});
    }
  }
}

void store(const step& now) {
  const memory_use& use = now.code.memory;
  const unsigned bytes = use.item.bytes();
  const request wanted(now);
  accessor memory(now, use.how == strength::atomic ? access_kind::atomic_write : access_kind::write,
                  use.items * bytes);
  for (const unsigned lane : lanes_in(wanted.lanes)) {
    if (!memory.seek(lane, wanted.addresses[lane])) continue;
    std::uint32_t changed_bytes = 0;
    for (unsigned i = 0; i < use.items; ++i) {
      const loaded item = operand_of(now, now.code.in[i], lane);
      changed_bytes |= nonzero_bytes(memory.peek(i * bytes, bytes) ^ item.value) << i * bytes;
      memory.write(i * bytes, bytes, item);
    }
    memory.check_for_races(~changed_bytes);
    if (changed_bytes != 0) memory.note_change();
    if (use.how != strength::plain) memory.release(false);
  }
}

void update_atomically(const step& now) {
  const instruction& code = now.code;
  const unsigned bytes = code.memory.item.bytes();
  const request wanted(now);
  accessor memory(
      now, code.memory.compares ? access_kind::compare_and_swap : access_kind::atomic_write, bytes);
  std::array<loaded, warp_size> found;
  for (const unsigned lane : lanes_in(wanted.lanes)) {
    if (!memory.seek(lane, wanted.addresses[lane])) continue;
    const loaded& old = found[lane] = memory.read(0, bytes);
    lane_values values;
    values[lane] = old.value;
    code.compute(values,
                 {&values, &now.read(code.in[1]).values, &now.read(code.in[2]).values, &values},
                 1U << lane, code.how);
    loaded updated{values[lane] & low_bits(8 * bytes), {}};
    for (const undefined_bits& part :
         {now.undefined_in(code.in[2], lane), now.undefined_in(code.in[1], lane),
          code.memory.exchanges ? undefined_bits{} : old.undefined}) {
      if (part.mask != 0) updated.undefined = {low_bits(8 * bytes), part.origin};
    }
    memory.acquire();
    memory.check_for_races(code.memory.exchanges && updated.value == old.value ? ~0U : 0);
    memory.write(0, bytes, updated);
    if (updated.value != old.value) memory.note_change();
    if (updated.value != old.value || !code.memory.compares) memory.release(true);
    memory.acquire();  // its own release too
  }
  lane_values& result = now.write(code.out[0]);
  for (const unsigned lane : lanes_in(now.lanes)) {
    result[lane] = found[lane].value;
    now.set_undefined(code.out[0], lane, found[lane].undefined);
  }
}

std::optional<std::uint64_t> load_for_host(const step& now, unsigned lane, std::uint64_t address,
                                           unsigned bytes) {
  accessor memory(now, access_kind::read, bytes);
  if (!memory.seek(lane, address)) return std::nullopt;
  memory.check_for_races();
  const loaded item = memory.read(0, bytes);
  if (item.undefined.mask != 0) now.report_use(item.undefined.origin, lane, "is printed");
  return item.value;
}

}  // namespace lanewise::sim

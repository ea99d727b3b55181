// An mbarrier's state is kept beside shared memory. Its eight bytes are still accessed, so that
// their bounds are checked, and so is what orders its initialisation before its use.
#include "sim/instructions/mbarriers.hpp"

#include "sim/exec/memory_port.hpp"
#include "sim/failure.hpp"
#include "sim/instructions/opcodes.hpp"

namespace lanewise::sim {
namespace {

constexpr unsigned mbarrier_bytes = 8;
constexpr unsigned count_bits = 20;

std::int64_t count_in(const step& now, const operand& count, unsigned lane) {
  return static_cast<std::int64_t>(now.read(count).values[lane] & low_bits(32));
}

// Returns its generic address.
std::uint64_t access_bytes(const step& now, unsigned lane, const address_operand& at,
                           access_type type) {
  const step alone = now.for_lane(lane);
  const memory_request wanted(alone, at, type, mbarrier_bytes);
  memory_port port(alone, wanted);
  if (!port.next_run()) throw launch_aborted{grid_state::trapped};
  if (!port.in_shared_memory())
    alone.abort(finding_kind::barrier, "an mbarrier must lie in shared memory");
  // Its count stands for its value, so several threads may initialise it alike.
  std::array<std::uint32_t, warp_size> changed_bytes{};
  if (writes(type.kind)) {
    const auto count = static_cast<std::uint64_t>(count_in(now, now.code.in[0], lane));
    changed_bytes[lane] = port.peek(lane, 0, mbarrier_bytes) != count ? ~0U : 0;
    port.write(lane, 0, mbarrier_bytes, {count});
  }
  port.observe(writes(type.kind) ? changed_bytes.data() : nullptr);
  return port.address(lane);
}

void initialize(const step& now, const address_operand& at) {
  std::map<std::uint64_t, mbarrier>& all = now.in_block.mbarriers;
  for (const unsigned lane : lanes_in(now.lanes)) {
    const auto next_agent = static_cast<unsigned>(first_copy_agent + all.size());
    if (next_agent == agents_per_block) throw cannot_simulate("a block has too many mbarriers");
    mbarrier& one = all.try_emplace(access_bytes(now, lane, at, {access_kind::write}), next_agent)
                        .first->second;
    const std::int64_t count = count_in(now, now.code.in[0], lane);
    if (count == 0 || count >> count_bits != 0)
      now.abort(finding_kind::barrier, "an mbarrier must expect 1 to 2^20 - 1 arrivals");
    one = {.agent = one.agent, .expected = count, .pending = count, .valid = true};
  }
}

void invalidate(const step& now, const address_operand& at) {
  for (const unsigned lane : lanes_in(now.lanes)) mbarrier_at(now, lane, at).valid = false;
}

struct arrival_form {
  address_operand at;
  bool drops;
  bool releases;
  bool expects_bytes;  // then the operand is those bytes, and not a count of arrivals
};

// A thread that is not ordered after the last phase could have been counted in that one.
void check_phase_is_certain(const step& now, mbarrier& one, unsigned lane) {
  const block_order& order = now.in_block.order;
  one.this_arrival = {order.block(), now.thread(lane), order.now()};
  if (!one.last_arrival || now.in_block.has_unordered_arrivals ||
      order.order_of(*one.last_arrival, now.thread(lane)) != ordering::none)
    return;
  now.report(finding_kind::barrier, lane, 0, [&] {
    return finding{"more threads can arrive at an mbarrier at once than it expects",
                   {{"here", now.site()}}};
  });
}

// The token holds the phase, and below it the arrivals that were pending.
void arrive(const step& now, const arrival_form& form) {
  for (const unsigned lane : lanes_in(now.lanes)) {
    mbarrier& one = mbarrier_at(now, lane, form.at);
    const std::int64_t given = count_in(now, now.code.in[0], lane);
    const std::int64_t count = form.expects_bytes ? 1 : given;
    if (count > one.pending) {
      now.for_lane(lane).abort(finding_kind::barrier,
                               "more threads arrive at an mbarrier than it expects");
    }
    now.set(now.code.out[0], lane,
            {one.phase << count_bits | static_cast<std::uint64_t>(one.pending)});
    if (form.releases) {
      check_phase_is_certain(now, one, lane);
      now.in_block.order.arrive(one.arrived, now.in_warp.index, 1U << lane);
    }
    now.in_block.has_unordered_arrivals |= !form.releases;
    if (form.expects_bytes) one.bytes_pending += given;
    if (form.drops) one.expected -= count;
    one.pending -= count;
    one.complete_phase_if_due();
  }
  now.in_warp.idle_polls = 0;
}

// Only a phase's parity is compared, as on a GPU.
void test(const step& now, const address_operand& at, bool by_parity) {
  lane_mask passed = 0;
  std::array<const mbarrier*, warp_size> tested{};
  for (const unsigned lane : lanes_in(now.lanes)) {
    tested[lane] = &mbarrier_at(now, lane, at);
    const std::uint64_t given = now.read(now.code.in[0]).values[lane];
    const bool over = (((by_parity ? given : given >> count_bits) ^ tested[lane]->phase) & 1) != 0;
    now.set(now.code.out[0], lane, {over ? 1U : 0U});
    passed |= (over ? 1U : 0U) << lane;
  }
  now.in_warp.idle_polls = passed == now.lanes ? 0 : now.in_warp.idle_polls + 1;
  while (passed != 0) {
    const mbarrier* one = tested[first_lane(passed)];
    lane_mask same = 0;
    for (const unsigned lane : lanes_in(passed)) same |= (tested[lane] == one ? 1U : 0U) << lane;
    if (one->completed) now.in_block.order.depart(one->completed, now.in_warp.index, same);
    passed &= ~same;
  }
}

// Takes the space and the scope too.
address_operand take_address(builder& out, ptx::opcode& code, const ptx::operand& given) {
  code.take_one_of({"cta", "cluster"});
  return out.address(given, code.take_space());
}

void decode_initialize(builder& out, ptx::opcode& code, const ptx_operands& given) {
  const address_operand at = take_address(out, code, operand_at(given, 0));
  out.emit({.in = {out.source(operand_at(given, 1), word_type)},
            .selector = at.base,
            .run = [at](const step& now) { initialize(now, at); }});
}

void decode_invalidate(builder& out, ptx::opcode& code, const ptx_operands& given) {
  const address_operand at = take_address(out, code, operand_at(given, 0));
  out.emit({.selector = at.base, .run = [at](const step& now) { invalidate(now, at); }});
}

template <bool Drops>
void decode_arrive(builder& out, ptx::opcode& code, const ptx_operands& given) {
  const bool releases = code.take_one_of({"release", "relaxed"}) != "relaxed";
  code.take("noComplete");
  const arrival_form form{take_address(out, code, operand_at(given, 1)), Drops, releases,
                          code.take("expect_tx")};
  out.emit({.in = {given.size() > 2 ? out.source(given[2], word_type) : out.constant(1)},
            .out = {out.destination(given[0])},
            .selector = form.at.base,
            .run = [form](const step& now) { arrive(now, form); }});
}

template <int Sign>
void decode_transaction(builder& out, ptx::opcode& code, const ptx_operands& given) {
  code.take("relaxed");
  const address_operand at = take_address(out, code, operand_at(given, 0));
  out.emit({.in = {out.source(operand_at(given, 1), word_type)},
            .selector = at.base,
            .run = [at](const step& now) {
              for (const unsigned lane : lanes_in(now.lanes)) {
                mbarrier& one = mbarrier_at(now, lane, at);
                one.bytes_pending += Sign * count_in(now, now.code.in[0], lane);
                one.complete_phase_if_due();
              }
            }});
}

void decode_test(builder& out, ptx::opcode& code, const ptx_operands& given) {
  code.take("acquire");
  const address_operand at = take_address(out, code, operand_at(given, 1));
  out.emit({.in = {out.source(operand_at(given, 2), {})},
            .out = {out.destination(given[0])},
            .selector = at.base,
            .run = [at, by_parity = code.take("parity")](const step& now) {
              test(now, at, by_parity);
            }});
}

void decode_pending_count(builder& out, ptx::opcode&, const ptx_operands& given) {
  const operand token = out.source(operand_at(given, 1), {});
  out.compute("and.b64", out.destination(given[0]), {token, out.constant(low_bits(count_bits))});
}

}  // namespace

mbarrier& mbarrier_at(const step& now, unsigned lane, const address_operand& at) {
  const auto found = now.in_block.mbarriers.find(
      access_bytes(now, lane, at, {access_kind::atomic_read, strength::device_scope}));
  if (found == now.in_block.mbarriers.end() || !found->second.valid)
    now.for_lane(lane).abort(finding_kind::barrier, "an mbarrier is used before it is initialised");
  return found->second;
}

opcode_family mbarrier_opcodes() {
  return {{"mbarrier.init", decode_initialize},
          {"mbarrier.inval", decode_invalidate},
          {"mbarrier.arrive", decode_arrive<false>},
          {"mbarrier.arrive_drop", decode_arrive<true>},
          {"mbarrier.expect_tx", decode_transaction<1>},
          {"mbarrier.complete_tx", decode_transaction<-1>},
          {"mbarrier.test_wait", decode_test},
          {"mbarrier.try_wait", decode_test},
          {"mbarrier.pending_count", decode_pending_count}};
}

}  // namespace lanewise::sim

#include "sim/exec/step.hpp"

namespace lanewise::sim {
namespace {

struct waiter {
  step now;
  split* at;
};

std::uint32_t uniform(const step& now, const operand& value) {
  return static_cast<std::uint32_t>(now.read(operand).values[first_lane(now.lanes)]);
}

unsigned number_of(const waiter& one) {
  return uniform(one.now, one.now.code.selector) % barriers_per_block;
}

std::vector<waiter> waiters_in(worker& self, block& in_block) {
  std::vector<waiter> waiters;
  waiters.reserve(in_block.warps.size());
  for (warp& one : in_block.warps) {
    for (split& part : one.splits) {
      if (part.waits == waiting_for::barrier)
        waiters.push_back({step_of(self, in_block, one, part), &part});
    }
  }
  return waiters;
}

// The user's lines that lead to a barrier, innermost first.
void add_places(const waiter& one, std::vector<place>& places) {
  const step& now = one.now;
  places.push_back({to_string(now.name_of(now.in_block.index, now.thread(first_lane(now.lanes)))) +
                        " waits here",
                    now.site()});
  for (const frame* in = &now.in; in != nullptr && places.size() < 6; in = in->caller) {
    if (in->user_site != 0 && in->user_site != places.back().device_site)
      places.push_back({"called from here", in->user_site});
  }
}

void report_apart(const waiter& first, const waiter& second, const char* message) {
  first.now.report(finding_kind::barrier, first_lane(first.now.lanes), second.now.site(), [&] {
    finding made{message, {}};
    add_places(first, made.places);
    if (second.at != first.at) add_places(second, made.places);
    return made;
  });
}

void check_same_barrier(std::span<const waiter> waiters) {
  const waiter& first = waiters.front();
  const auto other = std::ranges::find_if(waiters, [&](const waiter& one) {
    return one.at->in != first.at->in || one.at->next != first.at->next;
  });
  if (other == waiters.end()) return;
  const bool same_instruction = &other->now.code == &first.now.code && !first.now.code.in_library;
  const site_table& sites = first.now.gpu().sites;
  if (first.now.code.in_library && sites[first.now.site()].in_library &&
      sites[other->now.site()].in_library)
    return;
  report_apart(first, *other,
               same_instruction ? "a block's threads reach one barrier through different calls"
                                : "a block's threads wait at different barriers");
}

// __syncthreads_count, _and and _or.
void give_reduction(std::span<const waiter> waiters) {
  std::uint64_t threads = 0;
  std::uint64_t truths = 0;
  undefined_bits spoiled;
  for (const waiter& one : waiters) {
    for (const unsigned lane : lanes_in(one.now.lanes)) {
      ++threads;
      truths += one.now.read(one.now.code.in[1]).values[lane] & 1;
      if (const undefined_bits bits = one.now.undefined_in(one.now.code.in[1], lane);
          bits.mask != 0)
        spoiled = {low_bits(32), bits.origin};
    }
  }
  for (const auto& [now, at] : waiters) {
    const barrier_use use = now.code.at_barrier;
    if (use == barrier_use::wait) continue;
    lane_values& result = now.write(now.code.out[0]);
    for (const unsigned lane : lanes_in(now.lanes)) {
      result[lane] = use == barrier_use::count                                    ? truths
                     : (use == barrier_use::all ? truths == threads : truths > 0) ? 1
                                                                                  : 0;
      now.set_undefined(now.code.out[0], lane, spoiled);
    }
  }
}

}  // namespace

bool open_barriers(worker& self, block& in_block) {
  const std::vector<waiter> all = waiters_in(self, in_block);
  unsigned live_threads = 0;
  for (const warp& one : in_block.warps) live_threads += lane_count(one.live);
  unsigned numbers = 0;
  for (const waiter& one : all) numbers |= 1U << number_of(one);

  bool any = false;
  for (const unsigned number : lanes_in(numbers)) {
    std::vector<waiter> here;
    here.reserve(all.size());
    std::ranges::copy_if(all, std::back_inserter(here),
                         [&](const waiter& one) { return number_of(one) == number; });
    unsigned threads = in_block.arrived[number];
    for (const waiter& one : here) threads += lane_count(one.now.lanes);
    const unsigned expected =
        uniform(here.front().now, here.front().now.code.in[0]);  // 0 for the whole block
    if (threads < (expected != 0 ? std::min(expected, live_threads + in_block.arrived[number])
                                 : live_threads))
      continue;
    if (expected == 0) check_same_barrier(here);
    if (std::ranges::any_of(
            here, [](const waiter& one) { return one.now.code.at_barrier != barrier_use::wait; }))
      give_reduction(here);
    in_block.order.barrier();
    in_block.arrived[number] = 0;
    for (const waiter& one : here) *one.at = {one.at->in, one.at->next + 1, one.at->lanes};
    any = true;
  }
  return any;
}

void report_deadlock(worker& self, block& in_block) {
  const std::vector<waiter> all = waiters_in(self, in_block);
  report_apart(all.front(), all.back(), "a block's threads wait at barriers that can never open");
  throw launch_aborted{launch_end::hung};
}

}  // namespace lanewise::sim

#include "sim/checks/ordering.hpp"

#include <algorithm>

namespace lanewise::sim {
namespace {

std::uint64_t warp_key(std::uint64_t block, unsigned warp) { return block * warp_size + warp; }

bool learn(knowledge& known, const release_log* log, std::size_t length) {
  std::size_t& before = known[log];
  if (length <= before) return false;
  before = length;
  return true;
}

void learn(knowledge& known, const knowledge& more) {
  for (const auto& [log, length] : more) learn(known, log, length);
}

bool log_covers(const release_log& log, std::size_t length, const moment& earlier,
                std::uint64_t asking_block) {
  const auto any = [&](const auto& index, std::uint64_t key, auto covers) {
    const auto found = index.find(key);
    if (found == index.end()) return false;
    return std::any_of(found->second.rbegin(), found->second.rend(), [&](const auto& entry) {
      const release& one = *entry.second;
      return entry.first < length && (!one.within_block || one.block == asking_block) &&
             covers(one);
    });
  };
  return any(log.by_block, earlier.block,
             [&](const release& one) { return earlier.time < one.barrier; }) ||
         any(log.by_warp, warp_key(earlier.block, earlier.thread / warp_size),
             [&](const release& one) {
               return earlier.time < one.lanes[earlier.thread % warp_size];
             });
}

bool covers(const knowledge& known, const moment& earlier, std::uint64_t asking_block) {
  const auto directly = [&](const auto& part) {
    return log_covers(*part.first, part.second, earlier, asking_block);
  };
  if (std::ranges::any_of(known, directly)) return true;
  knowledge visited = known;
  std::vector<std::pair<const release_log*, std::size_t>> pending(known.begin(), known.end());
  while (!pending.empty()) {
    const auto [log, length] = pending.back();
    pending.pop_back();
    for (const release_log::inheritance& link : log->inherited) {
      if (link.position >= length) break;
      if (!learn(visited, link.log, link.length)) continue;
      if (directly(pending.emplace_back(link.log, link.length))) return true;
    }
  }
  return false;
}

}  // namespace

const release_log* release_logs::find(std::uint64_t address) const {
  const auto found = current_.find(address);
  return found == current_.end() ? nullptr : found->second;
}

void release_logs::append(std::uint64_t address, const std::shared_ptr<const release>& entry) {
  release_log*& log = current_[address];
  if (log == nullptr) log = &logs_.emplace_back();
  const std::size_t position = log->length++;
  log->by_warp[warp_key(entry->block, entry->warp)].emplace_back(position, entry);
  release_log::entries& of_block = log->by_block[entry->block];
  if (of_block.empty() || of_block.back().second->barrier < entry->barrier ||
      of_block.back().second->within_block) {
    of_block.emplace_back(position, entry);
  }
  for (const auto& [other, length] : entry->known) {
    if (other != log && learn(log->most_inherited, other, length))
      log->inherited.push_back({position, other, length});
  }
}

void block_order::start(std::uint64_t block, unsigned threads) {
  block_ = block;
  thread_count_ = threads;
  now_ = barrier_ = 0;
  known_by_all_.clear();
  seen_of_lanes_.clear();
  threads_.clear();
}

bool block_order::precedes_by_finer_means(const moment& earlier, unsigned thread) const {
  const bool same_warp =
      earlier.block == block_ && earlier.thread / warp_size == thread / warp_size;
  if (same_warp && !seen_of_lanes_.empty() &&
      earlier.time < seen_of_lanes_[thread][earlier.thread % warp_size])
    return true;
  if (threads_.empty()) return false;
  return covers(known_by_all_, earlier, block_) || covers(threads_[thread].known, earlier, block_);
}

void block_order::barrier() {
  barrier_ = ++now_;
  for (thread_state& one : threads_) {
    learn(known_by_all_, one.known);
    one.known.clear();
  }
}

void block_order::synchronize_lanes(unsigned warp, lane_mask lanes) {
  seen_of_lanes_.resize(thread_count_);
  const unsigned first = warp * warp_size;
  std::array<tick, warp_size> seen{};
  knowledge known;
  ++now_;
  for (const unsigned lane : lanes_in(lanes)) {
    if (lanes != all_lanes)
      std::ranges::transform(seen, seen_of_lanes_[first + lane], seen.begin(), std::ranges::max);
    seen[lane] = now_;
    if (!threads_.empty()) learn(known, threads_[first + lane].known);
  }
  for (const unsigned lane : lanes_in(lanes)) {
    seen_of_lanes_[first + lane] = seen;
    if (!threads_.empty()) threads_[first + lane].known = known;
  }
}

block_order::thread_state& block_order::state_of(unsigned thread) {
  threads_.resize(thread_count_);
  return threads_[thread];
}

void block_order::fence(unsigned thread, bool within_block) {
  thread_state& state = state_of(thread);
  release made{block_, thread / warp_size, within_block, barrier_, {}, known_by_all_};
  if (!seen_of_lanes_.empty()) made.lanes = seen_of_lanes_[thread];
  made.lanes[thread % warp_size] = ++now_;
  learn(made.known, state.known);
  // A narrower fence after a wider one must not take back what that released.
  if (within_block && state.fenced && !state.fenced->within_block) made.within_block = false;
  state.fenced = std::make_shared<const release>(std::move(made));
}

void block_order::acquire(unsigned thread, const release_log* log) {
  if (log != nullptr) learn(state_of(thread).known, log, log->length);
}

std::shared_ptr<const release> block_order::last_fence(unsigned thread) const {
  return threads_.empty() ? nullptr : threads_[thread].fenced;
}

}  // namespace lanewise::sim

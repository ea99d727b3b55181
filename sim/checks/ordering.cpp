#include "sim/checks/ordering.hpp"

#include <algorithm>
#include <utility>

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
  release_log::entries& of_warp = log->by_warp[warp_key(entry->block, entry->warp)];
  if (!of_warp.empty() && of_warp.back().second == entry) return;
  const std::size_t position = log->length++;
  of_warp.emplace_back(position, entry);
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
  fenced_before_barrier_.clear();
  fenced_since_barrier_ = false;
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
  if (std::exchange(fenced_since_barrier_, false)) share_fences();
}

void block_order::share_fences() {
  std::map<unsigned, release> merged;
  for (const thread_state& one : threads_) {
    if (!one.fenced || one.fenced->within_block) continue;
    release& all = merged.try_emplace(one.fenced->warp, *one.fenced).first->second;
    all.barrier = std::max(all.barrier, one.fenced->barrier);
    std::ranges::transform(all.lanes, one.fenced->lanes, all.lanes.begin(), std::ranges::max);
    learn(all.known, one.fenced->known);
  }
  for (auto& [warp, all] : merged)
    fenced_before_barrier_[warp] = std::make_shared<const release>(std::move(all));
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
  fenced_since_barrier_ = true;
}

void block_order::acquire(unsigned thread, const release_log* log) {
  if (log != nullptr) learn(state_of(thread).known, log, log->length);
}

void block_order::release_to(release_logs& logs, std::uint64_t address, unsigned thread) const {
  if (threads_.empty()) return;
  const std::shared_ptr<const release>& own = threads_[thread].fenced;
  const bool own_is_recent = own && own->barrier == barrier_;
  if (!own_is_recent || own->within_block) {
    for (const auto& [warp, fenced] : fenced_before_barrier_) logs.append(address, fenced);
  }
  if (own_is_recent || (own && own->within_block)) logs.append(address, own);
}

bool block_order::has_read_release_by(const release_log* log, const moment& earlier,
                                      unsigned thread) const {
  const auto has_all = [log](const knowledge& known) {
    const auto found = known.find(log);
    return found != known.end() && found->second == log->length;
  };
  return log != nullptr && !threads_.empty() &&
         log->by_warp.contains(warp_key(earlier.block, earlier.thread / warp_size)) &&
         (has_all(known_by_all_) || has_all(threads_[thread].known));
}

}  // namespace lanewise::sim

#include "sim/exec/neighbours.hpp"

namespace lanewise::sim {
namespace {

constexpr std::uint64_t items_on_each_side = 40;

void add_warp(const attempt& made, const storage& buffer, std::vector<touch>& touches) {
  const step& now = made.now;
  for (const unsigned lane : lanes_in(made.warp != nullptr ? now.lanes : 1U << made.lane)) {
    const std::uint64_t address = lane == made.lane ? made.address : (*made.warp)[lane];
    if (address - made.address + page_bytes > 2 * page_bytes) continue;
    touches.push_back({static_cast<std::int64_t>(address - buffer.address), made.bytes,
                       now.name_of(now.in_block.index, now.thread(lane)), writes(made.type.kind),
                       lane == made.lane || !buffer.holds(address, made.bytes), now.site()});
  }
}

void add_record(const attempt& made, const touch& at, const agent_epoch& when,
                const past_access* rival, std::vector<touch>& touches) {
  const step& now = made.now;
  const std::uint64_t block = when.block - now.task().format.first_block;
  const bool is_own =
      block == now.in_block.index && at.site == now.site() && at.writes == writes(made.type.kind) &&
      when.agent / warp_size == now.in_warp.index && has_lane(now.lanes, when.agent % warp_size);
  if (is_own || when.agent >= first_copy_agent) return;
  touch& added = touches.emplace_back(at);
  added.by = now.name_of(block, when.agent);
  added.at_fault &= rival != nullptr && rival->when.block == when.block &&
                    rival->when.agent == when.agent && rival->site == at.site;
}

}  // namespace

std::vector<touch> touches_near(const attempt& made, const storage& buffer,
                                const past_access* rival) {
  std::vector<touch> touches;
  add_warp(made, buffer, touches);
  if (buffer.freed || buffer.size == 0) return touches;
  const std::uint64_t centre = std::clamp(made.address, buffer.address, buffer.end() - 1);
  const std::shared_ptr<access_history>& history = buffer.page_at(centre).history;
  if (!history) return touches;
  if (history->kinds_present == 0) fill_planes(*history);
  const unsigned cell_bytes = 1U << history->cell_shift;
  const std::uint64_t reach = items_on_each_side * made.bytes;
  const std::uint64_t first =
      std::max(centre - std::min(centre, reach), page_of(centre)) / cell_bytes * cell_bytes;
  const std::uint64_t end = std::min(centre + reach, page_of(centre) + page_bytes);
  for (const unsigned kind : lanes_in(history->kinds_present)) {
    for (const std::vector<access_record>* plane :
         {&history->latest[kind], &history->earlier[kind]}) {
      for (std::uint64_t address = first; address < end && !plane->empty(); address += cell_bytes) {
        const access_record record = (*plane)[address % page_bytes / cell_bytes];
        if (record == 0) continue;
        const touch at{static_cast<std::int64_t>(address - buffer.address),
                       cell_bytes,
                       {},
                       writes(static_cast<access_kind>(kind)),
                       address - made.address < made.bytes,
                       static_cast<site_id>(record)};
        add_record(made, at, history->format.epoch_in(record), rival, touches);
      }
    }
  }
  return touches;
}

}  // namespace lanewise::sim

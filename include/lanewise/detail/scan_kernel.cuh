// Scans along any axis, in one pass. A block stages a tile in shared memory, and each thread walks
// down its rows of one column twice: for their total, and then for the results.
//
// A scanner says what is computed:
//   item, partial              the types of a result, and of a running total
//   identity()
//   lift(item), lower(partial) convert between them
//   operator()(a, b)           combines two partials, the earlier first
//   rounds                     whether the order of those operations shows in a result
// A source gives the input:
//   items()                    null unless it has the results' own type
//   with_items(action)         calls `action` with a pointer of the type that it has
#pragma once

#include <lanewise/detail/gpu_tuning.hpp>
#include <lanewise/detail/residency.hpp>
#include <lanewise/detail/scan_tile.cuh>
#include <lanewise/detail/tuning.hpp>

#include <cstdint>

// NOLINTBEGIN(bugprone-implicit-widening-*): offsets within a tile have 32 bits on purpose
namespace lanewise::detail::on_gpu {

// One warp calls it, for a tile that is one run of memory.
template <class Item>
__device__ void prefetch_tile(const tile_grid& tiles, const Item* items, int number) {
  constexpr int line = cache_line_bytes;
  const tile wanted = tiles.tile_numbered(number);
  const auto* first = reinterpret_cast<const char*>(items + tiles.offset_of(wanted));
  const int bytes = wanted.slabs * wanted.rows * wanted.columns * int{sizeof(Item)};
  for (int byte = static_cast<int>(threadIdx.x % warp_size) * line; byte < bytes;
       byte += warp_size * line)
    asm volatile("prefetch.global.L2 [%0];" ::"l"(first + byte));
}

inline constexpr int no_prefetch = INT32_MAX;

// How many tiles ahead of its own a block prefetches.
template <class Plan, class Source>
int prefetch_lead(const gpu_call& call, const Plan& plan, const Source& source) {
  if (plan.tiles.size().columns < plan.tiles.extents().inner) return no_prefetch;
  // A block's ticket is close to its index. So the tiles that all fetch while they wait for their
  // tickets are the right ones, if not for the same block.
  if (plan.tree.levels > 0) return plan.tiles.extents().inner == 1 ? 0 : no_prefetch;
  const std::int64_t lead =
      call.bytes_streamed_in(call.tuning().scan_prefetch_ns) / plan.tile_bytes();
  return source.items() == nullptr && lead > 0 ? static_cast<int>(lead) : no_prefetch;
}

template <class Tuning, class Scanner, class Source>
__global__ void __launch_bounds__(
    Tuning::threads,
    at_most_resident(Tuning::template blocks_per_multiprocessor<sizeof(typename Scanner::partial)>,
                     Tuning::threads))
    scan_kernel(Scanner scanner, Source source, typename Scanner::item* out,
                const __grid_constant__ scan_plan<Tuning, typename Scanner::item> plan,
                scan_meeting<typename Scanner::partial> meeting, bool exclusive, int lead) {
  if (const unsigned ahead = blockIdx.x + lead; threadIdx.x / warp_size == 1 && ahead < gridDim.x)
    source.with_items(
        [&](const auto* items) { prefetch_tile(plan.tiles, items, static_cast<int>(ahead)); });
  const int number = plan.tree.levels > 0 ? meeting.draw_tile() : static_cast<int>(blockIdx.x);
  // Each step works out the tile's place anew. Kept in registers it would spill, which costs 5% to
  // 10%.
  __shared__ volatile int kept_number;
  if (threadIdx.x == 0) kept_number = number;
  using tile_type = scan_tile<Tuning, Scanner>;
  tile_type(scanner, plan, number, out).load(source);
  prefix_chain<Scanner> before(scanner);
  tile_type(scanner, plan, kept_number, out).find_prefix(meeting, before);
  const bool is_last = meeting.finish_looking();
  tile_type(scanner, plan, kept_number, out).replace_by_results(before, exclusive);
  if (__syncthreads_or(is_last) != 0) meeting.restore_zeros();
  tile_type(scanner, plan, kept_number, out).store();
}

template <class Tuning, class Partial>
scan_meeting<Partial> scan_meeting_for(gpu_call& call, std::int64_t entries) {
  const std::size_t bytes = static_cast<std::size_t>(entries) * sizeof(mailbox<Partial>);
  const bool is_kept = bytes <= Tuning::most_cleared_bytes;
  const mailbox_set shared = is_kept ? call.mailboxes_for(bytes) : call.fresh_mailboxes(bytes);
  return {shared.ticket_counter, static_cast<mailbox<Partial>*>(shared.mailboxes),
          is_kept ? static_cast<int>(entries) : 0};
}

template <class Tuning = scan_tuning, class Scanner, class Source>
void launch_scan(gpu_call& call, const Scanner& scanner, const Source& source,
                 typename Scanner::item* out, const axis_split& split, bool exclusive) {
  using partial = typename Scanner::partial;
  const scan_plan<Tuning, typename Scanner::item> plan(split, call.tuning().scan_batches);
  if (plan.tree.levels > most_scan_levels)
    call.check(cudaErrorInvalidConfiguration, "scan so long an axis");
  const auto meeting =
      plan.tree.levels > 0
          ? scan_meeting_for<Tuning, partial>(call, split.outer * split.inner * plan.tree.entries())
          : scan_meeting<partial>{};
  detail::launch(
      call, scan_kernel<Tuning, Scanner, Source>,
      {plan.tiles.blocks(), Tuning::threads, scan_tile<Tuning, Scanner>::shared_bytes(plan)},
      scanner, source, out, plan, meeting, exclusive, prefetch_lead(call, plan, source));
}

}  // namespace lanewise::detail::on_gpu
// NOLINTEND(bugprone-implicit-widening-*)

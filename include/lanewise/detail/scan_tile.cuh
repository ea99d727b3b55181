// One block's part in a scan.
#pragma once

#include <lanewise/detail/scan_plan.cuh>
#include <lanewise/detail/scan_walk.cuh>

#include <cstdint>
#include <type_traits>

// NOLINTBEGIN(bugprone-implicit-widening-*): offsets within a tile have 32 bits on purpose
namespace lanewise::detail::on_gpu {

template <class Tuning, class Scanner>
class scan_tile {
  using item = typename Scanner::item;
  using partial = typename Scanner::partial;
  using plan_type = scan_plan<Tuning, item>;
  using walk_type = column_walk<Scanner, plan_type::batch_rows>;
  static constexpr int threads = Tuning::threads;
  static constexpr int packet_items = plan_type::packet_items;

 public:
  // After the items come each thread's total, each group's, and each level's for each column.
  static int shared_bytes(const plan_type& plan) {
    return plan.tile_bytes() +
           (2 * threads + plan.tree.levels * plan.columns.value()) * int{sizeof(partial)};
  }

  __device__ scan_tile(const Scanner& scanner, const plan_type& plan, int number, item* out)
      : scanner_(scanner),
        plan_(plan),
        own_(plan.tiles.tile_numbered(number)),
        out_(out + plan.tiles.offset_of(own_)),
        staged_(reinterpret_cast<item*>(dynamic_shared_memory()) + items_into_line(out_)),
        totals_(reinterpret_cast<partial*>(dynamic_shared_memory() + plan.tile_bytes())) {}

  template <class Source>
  __device__ void load(const Source& source) const {
    const std::int64_t offset = plan_.tiles.offset_of(own_);
    if (const item* in = source.items(); in != nullptr && moves_in_packets(in + offset)) {
      in += offset;
      for_each_part(
          [&](int to, std::int64_t from) {
            __pipeline_memcpy_async(staged_ + to, in + from, widest_access);
          },
          [&](int to, std::int64_t from) { stage(to, in + from); });
    } else {
      source.with_items([&](const auto* any) { load_one_by_one(any + offset); });
    }
    finish_staging();
  }

  // Finds what precedes this thread's rows.
  __device__ void find_prefix(const scan_meeting<partial>& meeting,
                              prefix_chain<Scanner>& before) const {
    if (inner() == 1) {
      scan_teams(static_cast<int>(threadIdx.x), 0, 1, before);
      if (plan_.tree.levels > 0) look_back_in_one_column(meeting, before);
    } else if (plan_.columns.value() <= threads) {
      scan_teams(own_team(), own_column(), plan_.columns.value(), before);
      if (plan_.tree.levels > 0) look_back(meeting, before);
    }
  }

  // In shared memory. A barrier must follow.
  __device__ void replace_by_results(const prefix_chain<Scanner>& before, bool exclusive) const {
    if (own_team() >= plan_.teams) return;
    for (int column = own_column(); column < own_.columns; column += threads)
      walk_of(own_team(), column).replace_by_results(before, exclusive);
  }

  __device__ void store() const {
    const auto store_item = [&](int from, std::int64_t to) { out_[to] = staged_[from]; };
    if (!moves_in_packets(out_)) {
      const tile_runs<threads, 1> runs(out_, rows(), own_.columns, inner(), plan_.single_lanes);
      runs.for_each_packet(
          [&](int row, int i) { store_item(row * plan_.pitch + i, row * inner() + i); });
      return;
    }
    for_each_part(
        [&](int from, std::int64_t to) {
          auto* target = reinterpret_cast<uint4*>(out_ + to);
          const uint4 words = *reinterpret_cast<const uint4*>(staged_ + from);
          Tuning::hint == cache_hint::streaming ? __stcs(target, words) : __stwb(target, words);
        },
        store_item);
  }

 private:
  [[nodiscard]] __device__ int own_team() const {
    return static_cast<int>(threadIdx.x) / plan_.columns;
  }
  [[nodiscard]] __device__ int own_column() const {
    return static_cast<int>(threadIdx.x) % plan_.columns;
  }
  [[nodiscard]] __device__ int rows() const { return own_.slabs * own_.rows; }
  [[nodiscard]] __device__ int items() const { return rows() * plan_.columns.value(); }
  [[nodiscard]] __device__ std::int64_t inner() const { return plan_.tiles.extents().inner; }

  // The tile lies in shared memory as its results will in global memory, within a packet.
  [[nodiscard]] __device__ bool moves_in_packets(const item* first) const {
    return widest_access % sizeof(item) == 0 && is_aligned(first, sizeof(item)) &&
           items_past_boundary<packet_items>(first) == items_past_boundary<packet_items>(out_);
  }

  // Calls its functions with an offset in shared memory and one in global memory.
  template <class Packet, class Single>
  __device__ void for_each_part(Packet move_packet, Single move_item) const {
    if (own_.columns == inner()) {
      // Each warp keeps to whole cache lines, so the first few threads may start with no packet.
      constexpr int most_lead =
          packet_items * sizeof(item) == widest_access ? cache_line_bytes / widest_access - 1 : 0;
      constexpr int most_steps =
          divide_up(plan_type::most_team_rows * threads / packet_items + most_lead, threads);
      const auto range = packed_range<packet_items, int>::of(out_, items());
      const auto thread = static_cast<int>(threadIdx.x);
      const int own = thread - items_into_line(out_ + range.head) / packet_items;
      const int first = range.packet_start(own);
      LANEWISE_UNROLL
      for (int step = 0; step < most_steps; ++step) {
        const int further = step * threads * packet_items;
        if ((step > 0 || own >= 0) && step * threads < range.packets - own)
          move_packet(first + further, std::int64_t{first} + further);
      }
      if (thread < range.edges) move_item(range.edge_item(thread), range.edge_item(thread));
      return;
    }
    const tile_runs<threads, packet_items> runs(out_, rows(), own_.columns, inner(),
                                                plan_.lanes_per_row);
    runs.for_each_packet(
        [&](int run, int i) { move_packet(run * plan_.pitch + i, run * inner() + i); });
    runs.for_each_edge(
        [&](int run, int i) { move_item(run * plan_.pitch + i, run * inner() + i); });
  }

  template <class In>
  __device__ void load_one_by_one(const In* in) const {
    const auto thread = static_cast<int>(threadIdx.x);
    if (own_.columns == inner())
      return load_spaced<25>(in + thread, threads, staged_ + thread, threads, items() - thread);
    const int team = own_team();
    const int pitch = plan_.pitch;
    if (team >= plan_.teams) return;
    for (int column = own_column(); column < own_.columns; column += threads) {
      load_spaced<9>(in + (team * inner() + column), plan_.teams * inner(),
                     staged_ + (team * pitch + column), plan_.teams * pitch,
                     (rows() - team) * pitch);
    }
  }

  // Loads every `step`th item into every `pitch`th place of those that are `left`.
  template <int MostInFlight, class In>
  __device__ static void load_spaced(const In* in, std::int64_t step, item* places, int pitch,
                                     int left) {
    constexpr int in_flight = sizeof(In) <= 4 ? MostInFlight : sizeof(In) <= 8 ? 9 : 1;
#pragma unroll 1
    for (; left > 0; left -= in_flight * pitch, places += in_flight * pitch) {
      packet<In, 1> loaded[in_flight];
      LANEWISE_UNROLL
      for (int i = 0; i < in_flight; ++i, in += step) {
        if (i * pitch < left) loaded[i].load(in);
      }
      LANEWISE_UNROLL
      for (int i = 0; i < in_flight; ++i) {
        if (i * pitch < left) places[i * pitch] = static_cast<item>(loaded[i][0]);
      }
    }
  }

  __device__ void stage(int index, const item* from) const {
    if constexpr (sizeof(item) == alignof(item) && sizeof(item) % 4 == 0) {
      __pipeline_memcpy_async(staged_ + index, from, sizeof(item));
    } else {
      staged_[index] = *from;
    }
  }

  // How many rows of its slab lie in the tile before this one.
  [[nodiscard]] __device__ int depth_of(int row) const {
    return own_.slabs > 1 ? row % plan_.length : row;
  }

  [[nodiscard]] __device__ walk_type walk_of(int team, int column) const {
    const int most_rows = plan_.team_rows.value();
    const int first = team * most_rows;
    const int depth = depth_of(first);
    const int length = own_.rows;
    const int first_head = own_.slabs == 1 ? most_rows : depth == 0 ? 0 : length - depth;
    const int left = column < own_.columns ? rows() - first : 0;
    return {scanner_,
            staged_ + first * plan_.pitch + column,
            plan_.pitch,
            ::min(left, most_rows),
            left >= most_rows,
            first_head,
            length};
  }

  // Finds what precedes a thread within the tile: earlier teams of its group of 16, and earlier
  // groups.
  __device__ void scan_teams(int team, int column, int width, prefix_chain<Scanner>& before) const {
    const walk_type walk = walk_of(team, column);
    const partial own = walk.total(plan_.length);
    totals_[threadIdx.x] = own;
    __syncthreads();
    const int first_row = team * plan_.team_rows.value();
    const int head_team = (first_row - depth_of(first_row)) / plan_.team_rows;
    const int group = team / scan_radix;
    const int first_team = group * scan_radix;
    before.set(0, fold_some(scanner_, totals_ + first_team * width + column, width,
                            head_team - first_team, team - first_team));
    if (team == ::min(first_team + scan_radix, plan_.teams) - 1)
      group_totals()[group * width + column] =
          walk.first_head < walk.rows ? own : before.nearest_applied_to(own);
    __syncthreads();
    if (team < plan_.teams)
      before.set(
          1, fold_some(scanner_, group_totals() + column, width, head_team / scan_radix, group));
  }

  [[nodiscard]] __device__ partial* group_totals() const { return totals_ + threads; }

  [[nodiscard]] __device__ partial total_of(int column) const {
    return fold_some(scanner_, group_totals() + column, plan_.columns.value(), 0,
                     (plan_.teams - 1) / scan_radix + 1);
  }

  [[nodiscard]] __device__ total_tree<Scanner> tree_of(const scan_meeting<partial>& meeting,
                                                       int column) const {
    const std::int64_t first = own_.first_slab * plan_.tree.entries() * inner() + own_.first_column;
    return {scanner_, plan_.tree, meeting.entries + first + column, inner(), own_.part};
  }

  template <class Earlier>
  __device__ void set_levels(prefix_chain<Scanner>& before, Earlier earlier) const {
    LANEWISE_UNROLL
    for (int level = 0; level < most_scan_levels; ++level) {
      if (level < plan_.tree.levels) before.set(2 + level, earlier(level));
    }
  }

  __device__ void look_back_in_one_column(const scan_meeting<partial>& meeting,
                                          prefix_chain<Scanner>& before) const {
    const total_tree<Scanner> tree(scanner_, plan_.tree,
                                   meeting.entries + own_.first_slab * plan_.tree.entries(), 1,
                                   own_.part);
    const bool leads = threadIdx.x == threads - 1;
    const auto total_of_one_column = [&] {
      return fold_some(scanner_, group_totals(), 1, 0, threads / scan_radix);
    };
    if (leads) tree.post(0, total_of_one_column());
    tree.template look_back_together<threads>(totals_);
    const auto earlier = [&](int level) { return tree.before_from(totals_, level); };
    if (leads && tree.completes(0)) tree.post_upper_levels(total_of_one_column(), earlier);
    set_levels(before, earlier);
  }

  // Each level of each column is a task for one thread. Level 0 has warps of its own, so that no
  // entry of level 1 waits for an earlier one.
  __device__ void find_earlier(const scan_meeting<partial>& meeting, partial* found) const {
    constexpr int batch =
        sizeof(partial) < Tuning::look_back_bytes ? Tuning::look_back_bytes / sizeof(partial) : 1;
    const int width = plan_.columns.value();
    const int first_upper = (width + warp_size - 1) / warp_size * warp_size;
    for (auto task = static_cast<int>(threadIdx.x);
         task < first_upper + (plan_.tree.levels - 1) * width; task += threads) {
      const int level = task < first_upper ? 0 : 1 + (task - first_upper) / plan_.columns;
      const int column = task < first_upper ? task : task - first_upper - (level - 1) * width;
      if (column >= own_.columns) continue;
      const total_tree<Scanner> tree = tree_of(meeting, column);
      const partial total = level == 0 ? total_of(column) : scanner_.identity();
      if (level == 0) tree.post(0, total);
      const partial earlier = found[level * width + column] = tree.template before<batch>(level);
      if (level == 0 && tree.completes(0)) tree.post(1, scanner_(earlier, total));
    }
  }

  // With so few columns, each task has 16 lanes, and the block takes two levels at a time.
  static constexpr int few_columns = threads / scan_radix / 2;

  __device__ void find_earlier_of_few(const scan_meeting<partial>& meeting, partial* found) const {
    const auto group = static_cast<int>(threadIdx.x / scan_radix);
    const int column = group % few_columns;
    const bool leads = threadIdx.x % scan_radix == 0 && column < own_.columns;
    const total_tree<Scanner> tree = tree_of(meeting, column);
#pragma unroll 1
    for (int level = group / few_columns; level < plan_.tree.levels; level += 2) {
      const bool posts = leads && level == 0;
      const partial total = posts ? total_of(column) : scanner_.identity();
      if (posts) tree.post(0, total);
      const partial earlier = tree.before_by_lanes(level, column < own_.columns);
      if (leads) found[level * plan_.columns.value() + column] = earlier;
      if (posts && tree.completes(0)) tree.post(1, scanner_(earlier, total));
    }
  }

  __device__ void look_back(const scan_meeting<partial>& meeting,
                            prefix_chain<Scanner>& before) const {
    const int width = plan_.columns.value();
    partial* found = group_totals() + threads;
    width <= few_columns ? find_earlier_of_few(meeting, found) : find_earlier(meeting, found);
    __syncthreads();
    const int column = own_column();
    if (column >= own_.columns) return;
    const auto earlier = [&](int level) { return found[level * width + column]; };
    if (own_team() == 0 && own_.part % scan_radix == scan_radix - 1)
      tree_of(meeting, column).post_upper_levels(total_of(column), earlier);
    set_levels(before, earlier);
  }

  const Scanner& scanner_;
  const plan_type& plan_;
  tile own_;
  item* out_;
  item* staged_;
  partial* totals_;
};

}  // namespace lanewise::detail::on_gpu
// NOLINTEND(bugprone-implicit-widening-*)

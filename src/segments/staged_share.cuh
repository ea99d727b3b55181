// One block's way through its share of segments of rows, a tile of rows at a time.
//
// The block's teams take equal runs of the tile's merge path. A team finishes the segments that lie
// within its run. What comes before its first end is its head, and what comes after its last is its
// tail. A segmented scan of the tails completes the heads:
//
//   rows     a a a b b   b b b b b   b b c d d
//   team     0           1           2
//   head     aaa         -           bb
//   tail     bb          bbbbb       dd
#pragma once

#include "block/load.cuh"
#include "block/scan.cuh"
#include "core/long_chain.hpp"
#include "segments/short_segments.cuh"

namespace lanewise::detail::on_gpu {

template <class Tuning, class Reducer>
class staged_share {
  using item = typename Reducer::item;
  using total_type = word_total<Reducer>;
  static constexpr int threads = Tuning::threads;
  static constexpr int columns = total_type::columns;
  static constexpr int gap = Tuning::segment_cost_rows;
  static constexpr int batch = Tuning::rows_in_flight;

 public:
  // Within a long segment, the teams put off their scan for so many tiles.
  static constexpr int most_joined_tiles = 4;
  static constexpr int most_tile_rows = total_type::most_rows / most_joined_tiles;

  // After the rows come a zero and the ends. They also let the last word be read whole.
  static int shared_bytes(const staged_job<Reducer>& job) {
    return job.layout.shared_bytes() + (1 + job.most_ends) * int{sizeof(int)};
  }

  __device__ staged_share(const staged_job<Reducer>& job, const strip_place& place)
      : job_(job),
        place_(place),
        team_(static_cast<int>(threadIdx.x) / job.lanes),
        column_(static_cast<int>(threadIdx.x) % job.lanes * columns),
        count_(team_ < job.teams.value() ? ::min(place.columns - column_, columns) : 0),
        ends_(reinterpret_cast<int*>(dynamic_shared_memory() + job.layout.shared_bytes()) + 1) {
    if (threadIdx.x == 0) ends_[-1] = 0;
  }

  // Every thread calls it. If the first segment `crosses` from an earlier share, its rows here go
  // to the second launch, as do those of the segment that is left open.
  __device__ void reduce(cut from, const cut& to, bool crosses) {
    const Reducer& reducer = job_.reducer;
    const tile_limits most = limits_for(to.item - from.item, to.segment - from.segment);
    clear_carry();
    total_type tail = total_type::empty(reducer);
    bool is_open = crosses;  // whether the first segment may have rows before the tile
    for (int joined = 1; to.segment > from.segment || to.item > from.item; ++joined) {
      row_tile tile = stage(from, to, most);
      const std::int64_t first_segment = from.segment;
      from.segment += tile.ends;
      const short_segments<Tuning, Reducer> segments(job_, place_, tile.staged, ends_, tile.ends);
      if (job_.expects_short_segments && segments.are_worthwhile()) {
        // The rows after the last end are left for the next tile. If the first segment is open, the
        // tile is cut down to it, for the teams to finish.
        segments.reduce(first_segment, is_open ? 1 : 0);
        from.item += ends_[tile.ends - 1];
        tile.rows = ends_[0];
        tile.ends = 1;
        if (!is_open) {
          __syncthreads();
          joined = 0;
          continue;
        }
        is_open = false;
      } else {
        from.item += tile.rows;
        is_open = true;
      }
      const team_run run = walk(tile, first_segment, tail);
      if (tile.is_far_from_an_end && to.item > from.item && joined < most_joined_tiles) {
        __syncthreads();
        continue;
      }
      complete_heads(run, tail, first_segment, tile.ends, crosses);
      crosses = crosses && tile.ends == 0;
      tail = total_type::empty(reducer);
      joined = 0;
    }
    if (team_ == 0 && job_.tails != nullptr)
      for_each_column(
          [&](int i) { job_.tails[job_.slot_of_part(0, column_ + i)] = carry_[i].value(); });
  }

 private:
  struct tile_limits {
    int rows;
    int ends;
  };

  struct row_tile {
    const item* staged;
    int rows;
    int ends;
    bool is_far_from_an_end;  // neither it nor the next tile has one
  };

  // Segments count from the tile's first.
  struct team_run {
    int first_segment;
    int last_segment;
    total_type head;  // if those two differ
  };

  // A tile is cut short at the last end that was read, and the rows after it are loaded in vain. So
  // it has 10% fewer rows than would usually fill the list of ends, and reads 20% more ends than it
  // usually has, and a few more for chance.
  [[nodiscard]] __device__ tile_limits limits_for(std::int64_t rows, std::int64_t segments) const {
    const float mean_length = static_cast<float>(rows + 1) / static_cast<float>(segments + 1);
    const float tile_rows = fminf(static_cast<float>(job_.tile_rows),
                                  0.9F * mean_length * static_cast<float>(job_.most_ends) + 1);
    const float ends =
        fminf(static_cast<float>(job_.most_ends), 1.2F * tile_rows / mean_length + 0.5F * threads);
    return {static_cast<int>(tile_rows), static_cast<int>(ends)};
  }

  // Brings the next rows into shared memory, and the ends of their segments, counted in those rows.
  __device__ row_tile stage(const cut& from, const cut& to, const tile_limits& most) const {
    int rows = static_cast<int>(::min(to.item - from.item, std::int64_t{most.rows}));
    const std::int64_t first =
        (place_.slab * job_.split.length + from.item) * job_.split.inner + place_.first_column;
    const item* staged =
        job_.layout.template stage<threads>(job_.in, first, {1, rows, place_.columns});
    const auto known = static_cast<int>(::min(to.segment - from.segment, std::int64_t{most.ends}));
    // An end is stored as this, if it lies beyond the next tile too.
    const int far = 2 * most.rows + 1;
    using offset_tile = striped_tile<threads, Tuning::offsets_in_flight>;
    for (int done = 0; done + static_cast<int>(threadIdx.x) < known;
         done += offset_tile::capacity) {
      const offset_tile offsets(from.segment + 1 + done, from.segment + 1 + known);
      std::uint64_t bits[offset_tile::steps];
      load_tile(bits_of(job_.offsets), offsets, bits);
      LANEWISE_UNROLL
      for (int i = 0; i < offset_tile::steps; ++i) {
        if (!offsets.has(i)) break;
        const std::int64_t end = ::max(job_.offsets.confine(bits[i]) - from.item, std::int64_t{0});
        ends_[done + offsets.place(i)] = static_cast<int>(::min(end, std::int64_t{far}));
      }
    }
    prefetch_lines(job_.offsets, from.segment + known, ::min(to.segment, from.segment + 2 * known));
    finish_staging();
    if (known < to.segment - from.segment) rows = ::min(rows, ends_[known - 1]);
    const bool is_far = known == 0 || ends_[0] == far;
    return {staged, rows, is_far ? 0 : ends_before(rows + 1, 0, known), is_far};
  }

  // How many of the first `count` ends lie before this point, on a line with such gaps.
  [[nodiscard]] __device__ int ends_before(int point, int gaps, int count) const {
    int found = 0;
    while (count > 0) {
      const int half = count / 2;
      const bool is_before = ends_[found + half] + (found + half) * gaps < point;
      found += is_before ? half + 1 : 0;
      count = is_before ? count - half - 1 : half;
    }
    return found;
  }

  // Takes this team's run. `total` starts as its earlier rows of the first segment, and becomes its
  // tail.
  __device__ team_run walk(const row_tile& tile, std::int64_t first_segment,
                           total_type& total) const {
    int steps = (tile.rows + tile.ends * gap + job_.teams.value() - 1) / job_.teams;
    // With an odd number, the teams of one warp start in different banks.
    if (job_.lanes.value() < warp_size) steps |= 1;
    const int first = ends_before(team_ * steps, gap, tile.ends);
    team_run run{first, first, total};
    if (count_ <= 0) return run;
    int& segment = run.last_segment;
    // The row at which the run stops. Each end that it passes uses up the steps of a gap.
    int limit = (team_ + 1) * steps - segment * gap;
    int start = ends_[segment - 1];
    const auto own_byte = static_cast<int>(
        reinterpret_cast<const unsigned char*>(tile.staged + column_) - dynamic_shared_memory());
    std::int64_t slot = job_.slot_of(place_, first_segment + segment, column_);
    for (int row = ::max(limit - steps, start);;) {
      const int end = segment < tile.ends ? ends_[segment] : INT32_MAX;
      const int left = ::min(::min(end, limit), tile.rows) - row;
      const int first_byte = own_byte + row * pitch();
      const int taken = columns == 1 || job_.has_aligned_words
                            ? add_rows<true>(total, first_byte, left)
                            : add_rows<false>(total, first_byte, left);
      row += taken;
      if (taken < left) continue;
      if (end >= limit) return run;
      if (segment == first) {
        run.head = total;
      } else {
        for_each_column([&](int i) { job_.store(slot + i, total[i], end - start); });
      }
      total = total_type::empty(job_.reducer);
      start = end;
      slot += job_.split.inner;
      limit -= gap;
      ++segment;
    }
  }

  [[nodiscard]] __device__ int pitch() const { return job_.layout.row_pitch * int{sizeof(item)}; }

  // Adds some of the rows that are `left`, and returns how many. A warp's teams stay together: they
  // take whole batches while all of them can, and then one more that may be cut short.
  template <bool Aligned>
  __device__ int add_rows(total_type& total, int first_byte, int left) const {
    const word_reader<item> reader(count_);
    const auto add_batch = [&](auto word_at) {
      column_word<item> words[batch];
      LANEWISE_UNROLL
      for (int i = 0; i < batch; ++i) words[i] = word_at(i, first_byte + i * pitch());
      total_type sum = total_type::empty(job_.reducer);
      LANEWISE_UNROLL
      for (const auto word : words) sum.add(job_.reducer, word);
      total = total_type::join(job_.reducer, total, sum);
    };
    const unsigned walkers = __activemask();
    int taken = 0;
#pragma unroll 1
    for (; __all_sync(walkers, left - taken >= batch);
         taken += batch, first_byte += batch * pitch())
      add_batch([&](int /*i*/, int byte) { return reader.template at<Aligned>(byte); });
    if (left <= taken) return taken;
    const auto neutral = total_type::neutral_word(job_.reducer);
    add_batch([&](int i, int byte) {
      const auto word = reader.template at<Aligned>(i < left - taken ? byte : 0);
      return i < left - taken ? word : neutral;
    });
    return ::min(taken + batch, left);
  }

  // Every thread calls it. Leaves the carry with the rows so far of the segment that stays open.
  __device__ void complete_heads(const team_run& run, const total_type& tail,
                                 std::int64_t first_segment, int ends, bool crosses) {
    __shared__ total_type tails[threads];
    __shared__ int last_segments[threads];
    const Reducer& reducer = job_.reducer;
    const int lanes = job_.lanes.value();
    const auto thread = static_cast<int>(threadIdx.x);
    const auto join = [&](const total_type& a, const total_type& b) {
      return total_type::join(reducer, a, b);
    };
    last_segments[thread] = run.last_segment;
    __syncthreads();
    const auto reaches = [&](int distance) {
      return count_ > 0 && distance <= team_ &&
             last_segments[thread - distance * lanes] == run.last_segment;
    };
    strided_segmented_scan(tail, tails, lanes, reaches, join);

    if (run.first_segment < run.last_segment) {
      const total_type head = team_ > 0 ? join(tails[thread - lanes], run.head) : run.head;
      const std::int64_t segment = first_segment + run.first_segment;
      const std::int64_t length = job_.length_of(segment);
      const bool is_first = run.first_segment == 0;
      for_each_column([&](int i) {
        const auto total = is_first ? reducer(carry_[i].value(), head[i]) : head[i];
        if (is_first && crosses) {
          job_.heads[job_.slot_of_part(0, column_ + i)] = total;
        } else {
          job_.store(job_.slot_of(place_, segment, column_ + i), total, length);
        }
      });
    }
    if (ends > 0) clear_carry();
    const total_type open = tails[(job_.teams.value() - 1) * lanes + column_ / columns];
    LANEWISE_UNROLL
    for (int i = 0; i < columns; ++i) carry_[i].add(reducer, open[i]);
  }

  __device__ void clear_carry() {
    LANEWISE_UNROLL
    for (auto& column : carry_) column = long_chain<Reducer>(job_.reducer);
  }

  template <class Visit>
  __device__ void for_each_column(Visit visit) const {
    LANEWISE_UNROLL
    for (int i = 0; i < columns; ++i) {
      if (i < count_) visit(i);
    }
  }

  const staged_job<Reducer>& job_;
  const strip_place& place_;
  int team_;
  int column_;  // its first, within the strip
  int count_;   // of its columns; may be negative
  int* ends_;
  long_chain<Reducer> carry_[columns];  // each team has a copy
};

}  // namespace lanewise::detail::on_gpu

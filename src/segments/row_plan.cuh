// What a block works out about a tile of segments of rows, before it reads any row.
//
// The work is a list of steps: each member is one, and so is the end of each segment. The teams
// take equal runs of steps, so neither long segments nor empty ones unbalance them:
//
//   steps    m m m | m | m m m   m m m m m m m m   m m | | m m m m
//   team     0                   1                 2
#pragma once

#include "block/load.cuh"
#include "block/scan.cuh"
#include "segments/merge_path.cuh"
#include "segments/row_job.cuh"

namespace lanewise::detail::on_gpu {

// For a job with a list of members: where each step's row lies. A member's is in the input, and an
// end's in the output. Lives in shared memory.
template <class Tuning, class Fold>
struct row_places {
  // A gap after each team's run keeps the teams in different banks.
  static constexpr int capacity = Tuning::most_listed_steps + Tuning::threads;

  std::int64_t offsets[capacity];  // in items
  std::conditional_t<Fold::takes_weights, typename Fold::item, char>
      weights[Fold::takes_weights ? capacity : 1];
};

// One team's steps. Each mask has a bit for each of them, from the lowest.
struct row_run {
  int steps;
  int first_place;  // in row_places
  int first_member;
  int first_segment;  // both counted from the tile's first
  unsigned ends;
  unsigned loads;   // a member that is not padding, or an end that takes in an old value
  unsigned adds;    // the same, and padding that counts as zeros
  unsigned writes;  // an end, unless it is that of an update with no members

  __device__ void skip(int count) {
    const int skipped_ends = __popc(ends & ((1U << count) - 1));
    steps -= count;
    first_place += count;
    first_member += count - skipped_ends;
    first_segment += skipped_ends;
    ends >>= count;
    loads >>= count;
    adds >>= count;
    writes >>= count;
  }
};

// Lives in shared memory.
template <class Tuning, class Fold>
class row_plan {
  using places_type = row_places<Tuning, Fold>;
  static constexpr int threads = Tuning::threads;

 public:
  // Every thread calls it. Plans the `steps` that follow `from`, in a share that ends at `to`.
  __device__ void make(const row_job<Fold>& job, const cut& from, const cut& to, int steps,
                       places_type& places) {
    ends_[threadIdx.x] = 0;
    __syncthreads();
    mark_ends(job, from, to, steps);
    __syncthreads();
    const auto [before, total] = block_sums<threads>(__popc(ends_[threadIdx.x]));
    ends_before_[threadIdx.x] = before;
    if (threadIdx.x == 0) ends_before_[threads] = total;
    prefetch_lines(job.offsets, from.segment + total,
                   ::min(to.segment, from.segment + total + steps));
    __syncthreads();
    if (!job.lists_members()) return;
    const std::int64_t next_member = from.item + steps - total;
    prefetch_lines(job.members, next_member, ::min(to.item, next_member + steps));
    find_places(job, from, steps, places);
    __syncthreads();
  }

  [[nodiscard]] __device__ int ends_before(int team) const { return ends_before_[team]; }
  [[nodiscard]] __device__ int ends() const { return ends_before_[threads]; }

  [[nodiscard]] __device__ row_run run_of(const row_job<Fold>& job, const cut& from, int steps,
                                          int team) const {
    const int first = team << job.step_bits;
    const int own_steps = ::min(steps - first, 1 << job.step_bits);
    if (own_steps <= 0) return {};
    const unsigned ends = ends_[team];
    const unsigned members = all_lanes >> (warp_size - own_steps) & ~ends;
    const unsigned have_rows = job.lists_members()
                                   ? members & have_rows_[first / warp_size] >> first % warp_size
                                   : members;
    const unsigned updates =
        job.updates_out ? ends & (members << 1 | (follows_member(job, from, team) ? 1 : 0)) : 0;
    const bool counts_padding = job.members.rule.mode() == index_mode::fill;
    return {.steps = own_steps,
            .first_place = first + team,
            .first_member = first - ends_before_[team],
            .first_segment = ends_before_[team],
            .ends = ends,
            .loads = have_rows | updates,
            .adds = counts_padding ? members : have_rows | updates,
            .writes = job.updates_out ? updates : ends};
  }

 private:
  // The end of the tile's `j`th segment comes after its members, and after `j` other ends.
  __device__ void mark_ends(const row_job<Fold>& job, const cut& from, const cut& to, int steps) {
    using tile_type = striped_tile<threads, Tuning::offsets_in_flight>;
    const std::int64_t last = ::min(to.segment, from.segment + steps);
    for (std::int64_t start = from.segment; start < last; start += tile_type::capacity) {
      const tile_type tile(start + 1, last + 1);
      std::uint64_t bits[tile_type::steps];
      load_tile(bits_of(job.offsets), tile, bits);
      LANEWISE_UNROLL
      for (int i = 0; i < tile_type::steps; ++i) {
        const std::int64_t members =
            ::max(job.offsets.confine(bits[i]) - from.item, std::int64_t{0});
        const std::int64_t step = members + tile.position(i) - 1 - from.segment;
        if (!tile.has(i) || step >= steps) return;
        const auto team = static_cast<int>(step) >> job.step_bits;
        atomicOr(&ends_[team], 1U << (static_cast<int>(step) - (team << job.step_bits)));
      }
    }
  }

  // Some of a tile's steps, in striped order. As a tile of members, it has no ends.
  struct step_batch {
    static constexpr int steps = Tuning::members_in_flight;

    std::int64_t first_member;
    int members[steps];  // before each step
    bool is_member[steps];

    [[nodiscard]] __device__ bool has(int i) const { return is_member[i]; }
    [[nodiscard]] __device__ std::int64_t position(int i) const {
      return first_member + members[i];
    }
  };

  // A thread for each step.
  __device__ void find_places(const row_job<Fold>& job, const cut& from, int steps,
                              places_type& places) {
    const auto thread = static_cast<int>(threadIdx.x);
    for (int first = 0; first < steps; first += step_batch::steps * threads) {
      step_batch batch{from.item, {}, {}};
      LANEWISE_UNROLL
      for (int i = 0; i < step_batch::steps && first + i * threads < steps; ++i) {
        const int step = first + i * threads + thread;
        const int team = step >> job.step_bits;
        const unsigned own_bit = 1U << (step - (team << job.step_bits));
        batch.is_member[i] = step < steps && (ends_[team] & own_bit) == 0;
        batch.members[i] = step - ends_before_[team] - __popc(ends_[team] & (own_bit - 1));
      }
      std::int64_t rows[step_batch::steps];
      load_rows(job.members, batch, rows);

      LANEWISE_UNROLL
      for (int i = 0; i < step_batch::steps && first + i * threads < steps; ++i) {
        const int step = first + i * threads + thread;
        const int place = step + (step >> job.step_bits);
        if (!batch.has(i) && step < steps)
          rows[i] = job.row_of(from.segment + step - batch.members[i]);
        places.offsets[place] = rows[i] * (batch.has(i) ? job.row_pitch() : job.width);
        if constexpr (Fold::takes_weights) {
          if (job.weights != nullptr && batch.has(i))
            places.weights[place] = job.weights[batch.position(i)];
        }
        const unsigned have_rows = __ballot_sync(all_lanes, batch.has(i) && rows[i] >= 0);
        if (thread % warp_size == 0) have_rows_[step / warp_size] = have_rows;
      }
    }
  }

  // Whether the step before a team's first is a member, of the same segment.
  [[nodiscard]] __device__ bool follows_member(const row_job<Fold>& job, const cut& from,
                                               int team) const {
    if (team == 0) return job.offsets[from.segment] < from.item;
    return ends_[team - 1] >> ((1 << job.step_bits) - 1) == 0;
  }

  unsigned ends_[threads];  // for each team, a bit for each step
  int ends_before_[threads + 1];
  unsigned have_rows_[Tuning::most_listed_steps / warp_size];  // a bit for each step
};

}  // namespace lanewise::detail::on_gpu

// One tile of a block's share of segments of rows.
//
// A team finishes the segments that lie within its run of steps. What comes before its first end is
// its head, and what comes after its last is its tail. A segmented scan of the tails completes the
// heads.
#pragma once

#include "segments/row_plan.cuh"

namespace lanewise::detail::on_gpu {

// Lives in shared memory.
template <class Tuning, class Fold>
class row_tile {
  using item = typename Fold::item;
  using total_type = row_total<Fold>;
  using worker_type = row_worker<Fold>;
  using row_packet = packet<item, Fold::items>;
  static constexpr int in_flight = Tuning::rows_in_flight;

 public:
  // Every thread calls it. Takes the `steps` that follow `from`, and returns how many were ends.
  // `carry` holds the first segment's earlier members, and is left with those of the next tile's.
  // If that segment `crosses` from an earlier share, its total goes to the second launch.
  __device__ int reduce(const worker_type& worker, const cut& from, const cut& to, int steps,
                        row_chain<Fold>& carry, bool crosses) {
    const row_job<Fold>& job = worker.job;
    const int team = worker.team;
    const auto join = [&](const total_type& a, const total_type& b) {
      return total_type::join(job.fold, a, b);
    };
    plan_.make(job, from, to, steps, places_);
    const row_run run = worker.count > 0 ? plan_.run_of(job, from, steps, team) : row_run{};
    const int head_end = __ffs(static_cast<int>(run.ends)) - 1;
    const bool writes_head = run.ends != 0 && (run.writes >> head_end & 1) != 0;
    const total_type tail = walk(worker, from, run);
    const std::int64_t head_target = writes_head && job.lists_members()
                                         ? places_.offsets[run.first_place + head_end]
                                         : (from.segment + run.first_segment) * job.width;
    __syncthreads();  // the scan reuses the memory of the places

    const auto reaches = [&](int distance) {
      return team < job.layout.teams && distance <= team &&
             plan_.ends_before(team + 1) == plan_.ends_before(team + 1 - distance);
    };
    const total_type open = strided_segmented_scan(tail, tails_, worker.lanes(), reaches, join);
    if (writes_head) {
      total_type head = heads_[threadIdx.x];
      if (team > 0) head = join(tails_[threadIdx.x - worker.lanes()], head);
      if (run.first_segment == 0) head = join(carry.value(), head);
      if (run.first_segment == 0 && crosses) {
        job.heads[worker.loose_end(worker.share())] = head;
      } else {
        worker.finish(from.segment + run.first_segment, head_target, head);
      }
    }
    const int ends = plan_.ends();
    __syncthreads();
    if (team == job.layout.teams - 1) {
      if (ends > 0) carry.clear(job.fold);
      carry.add(job.fold, open);
    }
    return ends;
  }

 private:
  // Starts the loads of the run's next steps. `load(first, step)` gives one thread's columns.
  template <class Load>
  __device__ void request(const worker_type& worker, const cut& from, const row_run& run,
                          row_packet (&loaded)[in_flight], Load load) const {
    const row_job<Fold>& job = worker.job;
    const item* in = job.in + worker.in.first;
    if (!job.lists_members()) {
      in += (from.item + run.first_member) * job.width;
      LANEWISE_UNROLL
      for (int i = 0; i < in_flight; ++i) {
        if ((run.loads >> i & 1) == 0) continue;
        loaded[i] = load(in, worker.in.step);
        in += job.width;
      }
      return;
    }
    const item* out = static_cast<const item*>(job.out) + worker.out.first;
    // Read before any is tested, or each would wait for the one before.
    std::int64_t offsets[in_flight];
    LANEWISE_UNROLL
    for (int i = 0; i < in_flight; ++i)
      offsets[i] =
          *static_cast<const volatile std::int64_t*>(&places_.offsets[run.first_place + i]);
    LANEWISE_UNROLL
    for (int i = 0; i < in_flight; ++i) {
      const bool is_old = Fold::can_update && (run.ends >> i & 1) != 0;
      if ((run.loads >> i & 1) != 0)
        loaded[i] =
            load((is_old ? out : in) + offsets[i], is_old ? worker.out.step : worker.in.step);
    }
  }

  __device__ static row_packet load_packet(const item* first, std::int64_t /*step*/) {
    row_packet row;
    row.load(first);
    return row;
  }

  __device__ static row_packet load_columns(const item* first, std::int64_t step, int count) {
    item columns[Fold::items];
    LANEWISE_UNROLL
    for (int i = 0; i < Fold::items; ++i, first += step) columns[i] = i < count ? *first : item{};
    return read_as<row_packet>(columns);
  }

  // Takes this team's steps, a few at a time, and returns its tail.
  __device__ total_type walk(const worker_type& worker, const cut& from, row_run run) {
    const row_job<Fold>& job = worker.job;
    total_type total = total_type::empty(job.fold);
    unsigned head_end = run.ends & (0 - run.ends);
    run.writes &= ~head_end;
    std::int64_t next_row = (from.segment + run.first_segment) * job.width;
    for (; run.steps > 0; run.skip(in_flight), head_end >>= in_flight) {
      row_packet loaded[in_flight] = {};
      if (job.layout.has_packets()) {
        request(worker, from, run, loaded, load_packet);
      } else {
        request(worker, from, run, loaded, [&](const item* first, std::int64_t step) {
          return load_columns(first, step, worker.count);
        });
      }
      LANEWISE_UNROLL
      for (int i = 0; i < in_flight; ++i) {
        if ((run.adds >> i & 1) != 0) add(job, total, loaded[i], run.first_place + i);
        if ((run.ends >> i & 1) == 0) continue;
        if ((run.writes >> i & 1) != 0) {
          worker.finish(from.segment + run.first_segment + __popc(run.ends & ((1U << i) - 1)),
                        job.lists_members() ? places_.offsets[run.first_place + i] : next_row,
                        total);
        } else if ((head_end >> i & 1) != 0) {
          heads_[threadIdx.x] = total;
        }
        next_row += job.width;
        total = total_type::empty(job.fold);
      }
    }
    return total;
  }

  __device__ void add(const row_job<Fold>& job, total_type& total, const row_packet& row,
                      int place) const {
    if constexpr (Fold::counts_members) ++total.members;
    if constexpr (Fold::takes_weights) {
      using number = typename Fold::partial;
      const number weight =
          job.weights != nullptr ? static_cast<number>(places_.weights[place]) : 1;
      LANEWISE_UNROLL
      for (int i = 0; i < Fold::items; ++i)
        total.columns[i] = fma(static_cast<number>(row[i]), weight, total.columns[i]);
    } else {
      LANEWISE_UNROLL
      for (int i = 0; i < Fold::items; ++i) job.fold.add(total.columns[i], row[i]);
    }
  }

  row_plan<Tuning, Fold> plan_;
  total_type heads_[Tuning::threads];
  union {
    row_places<Tuning, Fold> places_;
    total_type tails_[Tuning::threads];
  };
};

}  // namespace lanewise::detail::on_gpu

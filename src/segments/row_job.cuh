// What the two launches of the row kernel share: their arguments, and one thread's place in them.
//
// A fold is a reducer (see core/reducers.hpp) with these members besides:
//   reducer                        the type that long_chain is specialised for
//   items                          how many columns a thread keeps
//   takes_weights                  or else it has `add(partial, item)`
//   counts_members                 whether it needs to know how many there were
//   can_update                     whether a result can take in the old value of its row
//   is_exact                       whether it serves scatters alone, and has `doubts` (doubts.cuh)
//   finish(total, write)           calls `write` with an array of the results, and if it is exact,
//                                  a bit for each one that must not be written
#pragma once

#include "core/long_chain.hpp"
#include "segments/offset_checks.cuh"
#include "segments/row_layout.cuh"

namespace lanewise::detail::on_gpu {

// One thread's columns of some members of one segment.
template <class Fold>
struct row_total {
  typename Fold::partial columns[Fold::items];
  std::int64_t members;  // 0 if the fold counts none. It also keeps totals in different banks

  __device__ static row_total empty(const Fold& fold) {
    row_total total;
    LANEWISE_UNROLL
    for (auto& column : total.columns) column = fold.identity();
    total.members = 0;
    return total;
  }

  __device__ static row_total join(const Fold& fold, row_total earlier, const row_total& later) {
    LANEWISE_UNROLL
    for (int i = 0; i < Fold::items; ++i)
      earlier.columns[i] = fold(earlier.columns[i], later.columns[i]);
    if constexpr (Fold::counts_members) earlier.members += later.members;
    return earlier;
  }
};

// The same for any number of totals, with no growth in a float sum's error.
template <class Fold>
struct row_chain {
  long_chain<typename Fold::reducer> columns[Fold::items];
  std::int64_t members;

  __device__ void clear(const Fold& fold) {
    LANEWISE_UNROLL
    for (auto& column : columns) column = long_chain<typename Fold::reducer>(fold);
    members = 0;
  }

  __device__ void add(const Fold& fold, const row_total<Fold>& more) {
    LANEWISE_UNROLL
    for (int i = 0; i < Fold::items; ++i) columns[i].add(fold, more.columns[i]);
    if constexpr (Fold::counts_members) members += more.members;
  }

  [[nodiscard]] __device__ row_total<Fold> value() const {
    row_total<Fold> total;
    LANEWISE_UNROLL
    for (int i = 0; i < Fold::items; ++i) total.columns[i] = columns[i].value();
    total.members = members;
    return total;
  }
};

// A segment that starts in an earlier share than the one that ends it.
struct alignas(16) crossing {
  static constexpr std::int64_t none = -1;

  std::int64_t segment;
  std::int64_t first_share;
};

template <class Fold>
struct row_job {
  using item = typename Fold::item;

  Fold fold;
  row_layout<Fold::items> layout;
  const item* in;
  std::int64_t in_length;
  std::int64_t width;
  bool is_scalar;
  offset_list offsets;
  std::int64_t segments;
  const offset_check* checks;
  int check_count;
  bool has_list;
  index_list members;
  const item* weights;
  void* out;
  std::int64_t out_length;
  bool updates_out;
  const unsigned long long* targets;
  unsigned shares;
  int step_bits;  // a team takes 2^step_bits steps of each tile

  // What each block leaves for the second launch: for each lane, its members of the segment that
  // crosses into its share, and of the one that crosses out.
  crossing* crossings = nullptr;
  row_total<Fold>* heads = nullptr;
  row_total<Fold>* tails = nullptr;

  [[nodiscard]] __device__ bool lists_members() const { return Fold::is_exact || has_list; }
  [[nodiscard]] __device__ std::int64_t row_pitch() const { return is_scalar ? 0 : width; }

  // A segment's row of the output. An empty one may have none.
  [[nodiscard]] __device__ std::int64_t row_of(std::int64_t segment) const {
    return targets != nullptr ? static_cast<std::int64_t>(targets[segment]) - 1 : segment;
  }
};

// One thread of either launch.
template <class Fold>
struct row_worker {
  using item = typename Fold::item;
  static constexpr int items = Fold::items;

  __device__ explicit row_worker(const row_job<Fold>& given)
      : job(given),
        team(static_cast<int>(threadIdx.x) / job.layout.lanes),
        lane(static_cast<int>(threadIdx.x) % job.layout.lanes) {
    const auto own = job.layout.columns_of(group());
    count = team < job.layout.teams ? own.count : 0;
    in = job.is_scalar ? column_places{0, 0} : job.layout.places_of(own, job.in_length);
    out = job.layout.places_of(own, job.out_length);
  }

  [[nodiscard]] __device__ unsigned strips() const {
    return static_cast<unsigned>(job.layout.strips);
  }
  [[nodiscard]] __device__ unsigned share() const { return blockIdx.x / strips(); }
  [[nodiscard]] __device__ int lanes() const { return job.layout.lanes.value(); }
  [[nodiscard]] __device__ std::int64_t group() const {
    return std::int64_t{blockIdx.x % strips()} * lanes() + lane;
  }

  // This lane's place among the heads or tails of a share.
  [[nodiscard]] __device__ std::int64_t loose_end(std::int64_t of_share) const {
    return of_share * job.layout.groups() + group();
  }

  // Writes a segment's results to the row at offset `target`. The thread must have columns.
  __device__ void finish(std::int64_t segment, std::int64_t target,
                         const row_total<Fold>& total) const {
    job.fold.finish(total, [&]<class Result>(const Result(&results)[items], unsigned doubted = 0) {
      Result* first = static_cast<Result*>(job.out) + out.first + target;
      if (job.layout.has_packets() && doubted == 0) [[likely]]
        return write_packets(first, results);
      const unsigned own = (1U << count) - 1;
      LANEWISE_UNROLL
      for (int i = 0; i < items; ++i) {
        if (((own & ~doubted) >> i & 1) != 0) first[i * out.step] = results[i];
      }
      if constexpr (Fold::is_exact) {
        if ((own & doubted) != 0)
          job.fold.doubts.note((segment * job.layout.groups() + group()) * items, own & doubted);
      }
    });
  }

  const row_job<Fold>& job;
  int team;
  int lane;
  int count;  // of its columns
  column_places in;
  column_places out;

 private:
  template <class Result>
  __device__ static void write_packets(Result* first, const Result (&results)[items]) {
    constexpr int packet_items =
        items < items_per_packet<Result> ? items : items_per_packet<Result>;
    LANEWISE_UNROLL
    for (int i = 0; i < items; i += packet_items)
      read_as<packet<Result, packet_items>>(results + i).store(first + i);
  }
};

}  // namespace lanewise::detail::on_gpu

// Scatters narrow rows. The table is cut into buckets, whose cells fit shared memory. A block adds
// a bucket's updates to its cells, and then writes the bucket out in one sweep.
//
// Picture the buckets' updates along a line, with a gap after each bucket for the cost of its
// sweep. Every block takes an equal length of the line, so a hot bucket is shared among many. Those
// add their cells to a copy in global memory, and the last of them to arrive does the sweep.
//
//   line     0 0 0 . . 1 1 1 1 1 1 1 1 1 1 . . . . 3 3 . .      bucket 2 has no updates
//   blocks   [    0      ][     1     ][     2     ][  3  ]     blocks 0 to 2 share bucket 1
#pragma once

#include "gpu/covering_packets.cuh"
#include "scatter/radix_partition.cuh"
#include "scatter/slot_rules.cuh"

namespace lanewise::detail::on_gpu {

template <class Rule>
struct bucket_job {
  Rule rule;
  update_list updates;
  std::int64_t update_count;
  const cursor_t* offsets;  // null if not partitioned: each bucket then picks from all the updates
  bit_source table;         // with no data for zeros
  bit_target out;
  std::int64_t slots;
  int buckets;
  int bucket_slots;
  int replica_bits;  // a small bucket has several cells a slot, so that lanes do not collide
  std::int64_t share = 0;
  std::int64_t copies = 0;  // of a bucket's cells, in global memory
  typename Rule::word* shared_cells = nullptr;
  unsigned* arrivals = nullptr;

  [[nodiscard]] LANEWISE_HOST_DEVICE int cells() const { return bucket_slots << replica_bits; }

  [[nodiscard]] __device__ std::int64_t start_on_line(int bucket) const {
    const auto before =
        offsets != nullptr ? static_cast<std::int64_t>(offsets[bucket]) : bucket * update_count;
    return before + std::int64_t{bucket} * bucket_slots;
  }
};

// One block's cells: word `w` of cell `c` is at `w * cells + c`.
template <class Tuning, class Rule>
class bucket_cells {
  using word = typename Rule::word;

 public:
  // Every thread calls every member.
  __device__ explicit bucket_cells(const bucket_job<Rule>& job)
      : job_(job), words_(reinterpret_cast<word*>(dynamic_shared_memory())) {
    for (auto i = static_cast<int>(threadIdx.x); i < job.cells() * Rule::words;
         i += Tuning::threads)
      words_[i] = 0;
    __syncthreads();
  }

  // Adds those of updates [first, end) that belong to the bucket.
  __device__ void add(int bucket, std::int64_t first, std::int64_t end) const {
    using tile_type = striped_tile<Tuning::threads, Tuning::items_per_thread>;
    const unsigned first_slot = static_cast<unsigned>(bucket) * job_.bucket_slots;
    const unsigned kept_bits = job_.offsets != nullptr ? job_.bucket_slots - 1 : ~0U;
    const unsigned replica = threadIdx.x & ((1U << job_.replica_bits) - 1);
    for (; first < end; first += tile_type::capacity) {
      const tile_type tile(first, end);
      typename Rule::payload payloads[tile_type::steps];
      unsigned slots[tile_type::steps];
      job_.updates.load_payloads(tile, payloads);
      job_.updates.load_slots(tile, slots);
      LANEWISE_UNROLL
      for (int step = 0; step < tile_type::steps; ++step) {
        const unsigned slot = (slots[step] - first_slot) & kept_bits;
        if (slots[step] == no_slot || slot >= job_.bucket_slots) continue;
        job_.rule.add(cell(slot << job_.replica_bits | replica), payloads[step]);
      }
    }
    __syncthreads();
    if (job_.replica_bits > 0) fold_replicas();
  }

  // Hands the cells over to copy number `copy`. The last of the `blocks` that share it takes them
  // all back, and returns true.
  [[nodiscard]] __device__ bool meet(std::int64_t copy, unsigned blocks) const {
    word* shared = job_.shared_cells + copy * job_.bucket_slots * Rule::words;
    for_each_slot([&](int slot) { Rule::move(cell_at(slot), {shared + slot, job_.bucket_slots}); });
    __syncthreads();
    const cuda::atomic_ref<unsigned, cuda::thread_scope_device> arrivals(job_.arrivals[copy]);
    const bool is_last =
        threadIdx.x == 0 && arrivals.fetch_add(1, cuda::memory_order_acq_rel) == blocks - 1;
    if (__syncthreads_or(is_last) == 0) return false;
    for_each_slot([&](int slot) {
      const cell_of<word> own = cell_at(slot);
#pragma unroll 12
      for (int i = 0; i < Rule::words; ++i)
        own.first[i * own.stride] = __ldcg(shared + i * job_.bucket_slots + slot);
    });
    return true;
  }

  // Writes the bucket's slots, and leaves the cells empty.
  __device__ void sweep(int bucket) const {
    using tile_type = striped_tile<Tuning::threads, Tuning::slots_per_thread>;
    const std::int64_t start = std::int64_t{bucket} * job_.bucket_slots;
    const std::int64_t end = ::min(start + job_.bucket_slots, job_.slots);
    for (std::int64_t first = start; first < end; first += tile_type::capacity) {
      const tile_type tile(first, end);
      std::uint64_t values[tile_type::steps] = {};
      if (job_.table.data != nullptr) load_tile(job_.table, tile, values);
      LANEWISE_UNROLL
      for (int step = 0; step < tile_type::steps; ++step) {
        if (!tile.has(step)) break;
        values[step] =
            job_.rule.finish(cell_at(static_cast<int>(tile.position(step) - start)), values[step]);
      }
      store_tile(job_.out, tile, values);
    }
    __syncthreads();
  }

 private:
  [[nodiscard]] __device__ cell_of<word> cell(unsigned number) const {
    return {words_ + number, job_.cells()};
  }
  [[nodiscard]] __device__ cell_of<word> cell_at(int slot) const {
    return cell(slot << job_.replica_bits);
  }

  template <class Action>
  __device__ void for_each_slot(Action action) const {
    for (auto slot = static_cast<int>(threadIdx.x); slot < job_.bucket_slots;
         slot += Tuning::threads)
      action(slot);
  }

  __device__ void fold_replicas() const {
    for (unsigned number = threadIdx.x; number < job_.cells(); number += Tuning::threads) {
      const unsigned original = number >> job_.replica_bits << job_.replica_bits;
      if (number != original) Rule::move(cell(number), cell(original));
    }
    __syncthreads();
  }

  const bucket_job<Rule>& job_;
  word* words_;
};

// The last bucket that starts at or before a point of the line. Every thread calls it.
template <int Threads, class Rule>
__device__ int bucket_at(const bucket_job<Rule>& job, std::int64_t point) {
  int bucket = 0;
  for (int unknown = job.buckets - 1; unknown > 0;) {
    const auto step = static_cast<int>(divide_up(unknown, Threads));
    const int ahead = (static_cast<int>(threadIdx.x) + 1) * step;
    const int skipped =
        __syncthreads_count(ahead <= unknown && job.start_on_line(bucket + ahead) <= point) * step;
    bucket += skipped;
    unknown = ::min(step - 1, unknown - skipped);
  }
  return bucket;
}

template <class Tuning, class Rule>
__global__ void __launch_bounds__(Tuning::threads, 1)
    scatter_buckets_kernel(const __grid_constant__ bucket_job<Rule> job) {
  const bucket_cells<Tuning, Rule> cells(job);
  wait_for_previous_kernel();
  const std::int64_t own_start = blockIdx.x * job.share;
  const std::int64_t own_end = own_start + job.share;
  int bucket = bucket_at<Tuning::threads>(job, own_start);
  for (std::int64_t next_start = job.start_on_line(bucket);
       bucket < job.buckets && next_start < own_end; ++bucket) {
    const std::int64_t start = next_start;
    next_start = job.start_on_line(bucket + 1);
    const std::int64_t gap = next_start - job.bucket_slots;
    const std::int64_t last = ::max(start, gap - 1);  // an empty bucket belongs where it starts
    if (last < own_start) continue;
    if (start == gap && job.table.data == job.out.data) continue;

    // Where update 0 of the list that this bucket reads would lie on the line.
    const std::int64_t origin =
        job.offsets != nullptr ? std::int64_t{bucket} * job.bucket_slots : start;
    cells.add(bucket, ::max(start, own_start) - origin, ::min(gap, own_end) - origin);
    if (start < own_start || last >= own_end) {
      // Only one bucket can run out of each block.
      const std::int64_t first_block = start / job.share;
      const auto blocks = static_cast<unsigned>(last / job.share - first_block + 1);
      if (!cells.meet(job.copies == job.buckets ? bucket : first_block, blocks)) continue;
    }
    cells.sweep(bucket);
  }
}

template <class Tuning, class Rule>
int most_cells(const gpu_call& call) {
  constexpr std::int64_t cell_bytes = Rule::words * sizeof(typename Rule::word);
  return static_cast<int>(
      std::min<std::int64_t>(call.most_shared_bytes() / cell_bytes, Tuning::most_slots));
}

// The table has fewer than 2^32 - 2^16 items.
template <class Tuning, template <int> class PartitionTuning, class Rule>
void scatter_by_buckets(gpu_call& call, const scatter_problem& problem, const Rule& rule,
                        payload_kind kind) {
  using payload = typename Rule::payload;
  const auto [outer, length, inner] = problem.split;
  const std::int64_t slots = outer * length * inner;
  const std::int64_t count = outer * problem.indices.count * inner;
  const int capacity = most_cells<Tuning, Rule>(call);
  const std::int64_t fewest_buckets = divide_up(slots, capacity);
  const bool partitions = fewest_buckets > Tuning::most_unpartitioned_buckets &&
                          fewest_buckets * count > Tuning::most_repeated_items;
  const auto bucket_slots =
      static_cast<unsigned>(partitions ? std::bit_floor(static_cast<unsigned>(capacity))
                                       : divide_up(slots, fewest_buckets));
  const std::int64_t buckets = divide_up(slots, bucket_slots);
  const std::int64_t line = (partitions ? count : buckets * count) + buckets * bucket_slots;
  const std::int64_t blocks =
      std::clamp<std::int64_t>(line / Tuning::least_share, 1, call.multiprocessors());
  const std::int64_t replicas = std::clamp<std::int64_t>(
      std::min<std::int64_t>(capacity, count / blocks / Tuning::items_per_thread) / bucket_slots, 1,
      warp_size);

  const auto item_bytes = static_cast<int>(problem.type.bytes);
  bucket_job<Rule> job{
      .rule = rule,
      .updates = {problem, kind},
      .update_count = count,
      .offsets = nullptr,
      .table = {problem.table, item_bytes},
      .out = {problem.out, item_bytes},
      .slots = slots,
      .buckets = static_cast<int>(buckets),
      .bucket_slots = static_cast<int>(bucket_slots),
      .replica_bits = static_cast<int>(std::bit_width(static_cast<unsigned>(replicas))) - 1,
      .share = divide_up(line, blocks),
      .copies = std::min(buckets, blocks - 1)};
  radix_partition<PartitionTuning<sizeof(payload)>, payload> partition(
      job.updates, count, buckets, std::countr_zero(bucket_slots));
  scratch_layout::allocate(call, [&](scratch_layout& scratch) {
    job.shared_cells = scratch.zeroed<typename Rule::word>(job.copies * bucket_slots * Rule::words);
    job.arrivals = scratch.zeroed<unsigned>(job.copies);
    if (partitions) partition.carve(scratch);
  });

  const auto kernel = scatter_buckets_kernel<Tuning, Rule>;
  constexpr int cell_bytes = Rule::words * sizeof(typename Rule::word);
  call.check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                  capacity * cell_bytes),
             "ask for shared memory");
  const launch_shape shape{blocks, Tuning::threads, job.cells() * cell_bytes};
  if (!partitions) return launch(call, kernel, shape, job);
  job.updates = partition.run(call);
  job.offsets = partition.offsets();
  launch_overlapping(call, kernel, shape, job);
}

}  // namespace lanewise::detail::on_gpu

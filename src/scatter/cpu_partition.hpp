// One pass of a parallel radix partition: count, find where each thread's share of each bucket
// starts, and move.
#pragma once

#include <lanewise/detail/prefetch.hpp>
#include "cpu/workers.hpp"

#include <utility>
#include <vector>

namespace lanewise::detail::on_cpu {

// `source(positions, emit)` calls `emit(bucket, entry)` for the entries of some of `count`
// positions. Entries keep their order within a bucket. Returns where each bucket starts in `out`,
// and the end.
template <class Entry, class Source>
std::vector<std::int64_t> partition(cpu on, std::int64_t workers, std::int64_t count,
                                    std::int64_t buckets, const Source& source, Entry* out) {
  const std::int64_t pitch = buckets + 16;  // threads share no line
  std::vector<std::int64_t> cursors(static_cast<std::size_t>(workers * pitch));
  const range positions{0, count};
  for_each_share(on, workers, [&](std::int64_t worker) {
    source(positions.share(worker, workers),
           [sizes = cursors.data() + worker * pitch](std::int64_t bucket, const Entry& /*entry*/) {
             ++sizes[bucket];
           });
  });

  std::vector<std::int64_t> starts(static_cast<std::size_t>(buckets + 1));
  std::int64_t next = 0;
  for (std::int64_t bucket = 0; bucket < buckets; ++bucket) {
    for (std::int64_t worker = 0; worker < workers; ++worker)
      next += std::exchange(cursors.data()[worker * pitch + bucket], next);
    starts.data()[bucket + 1] = next;
  }

  for_each_share(on, workers, [&](std::int64_t worker) {
    source(positions.share(worker, workers),
           [out, own = cursors.data() + worker * pitch](std::int64_t bucket, const Entry& entry) {
             Entry* place = out + own[bucket]++;
             prefetch(place, line_bytes);  // the hardware follows only a few streams
             *place = entry;
           });
  });
  return starts;
}

}  // namespace lanewise::detail::on_cpu

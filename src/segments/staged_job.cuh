// What the two launches for staged rows share: their arguments, and a block's place in them.
#pragma once

#include "gpu/tile_layout.cuh"
#include "segments/mean_of.cuh"
#include "segments/merge_path.cuh"
#include "segments/offset_checks.cuh"
#include "segments/word_total.cuh"

namespace lanewise::detail::on_gpu {

// A segment that is carried into a share from an earlier one, and all the shares that it lies in.
struct alignas(16) carried_segment {
  static constexpr std::int64_t none = -1;

  std::int64_t segment;
  int first_share;
  int last_share;
};

// A block has one share of the merge path, of one strip of columns, of one slab.
struct strip_place {
  int slab;
  int share;
  std::int64_t first_column;
  int columns;
};

template <class Reducer>
struct staged_job {
  using item = typename Reducer::item;
  using partial = typename Reducer::partial;

  Reducer reducer;
  bool divides;
  readable_array<item> in;
  axis_split split;
  offset_list offsets;
  std::int64_t segments;
  const offset_check* checks;
  int check_count;

  tile_layout<item> layout;
  int tile_rows;
  int most_ends;
  divisor strip_columns;
  divisor strips;
  divisor shares;
  divisor lanes;  // of a team, which has one for each word of a strip's row
  divisor teams;
  bool has_aligned_words;
  bool expects_short_segments;

  // What each block leaves for the second launch: for each column, its rows of the segment that
  // crosses into its share, and of the one that crosses out.
  carried_segment* carried_in = nullptr;
  partial* heads = nullptr;
  partial* tails = nullptr;

  [[nodiscard]] __device__ strip_place own_place() const {
    const auto block = static_cast<int>(blockIdx.x);
    const std::int64_t first_column = std::int64_t{block % strips} * strip_columns.value();
    return {
        block / strips / shares, block / strips % shares, first_column,
        static_cast<int>(::min(split.inner - first_column, std::int64_t{strip_columns.value()}))};
  }

  // Where a column lies among the heads or tails, for this block or that of another share.
  [[nodiscard]] __device__ std::int64_t slot_of_part(int shares_later, int column) const {
    return (std::int64_t{blockIdx.x} + shares_later * strips.value()) * strip_columns.value() +
           column;
  }

  [[nodiscard]] __device__ std::int64_t slot_of(const strip_place& place, std::int64_t segment,
                                                int column) const {
    return (place.slab * segments + segment) * split.inner + place.first_column + column;
  }

  [[nodiscard]] __device__ std::int64_t length_of(std::int64_t segment) const {
    return divides ? offsets[segment + 1] - offsets[segment] : 0;
  }

  // The length matters only to a mean.
  __device__ void store(std::int64_t slot, partial total, std::int64_t length) const {
    if constexpr (std::is_floating_point_v<partial>) {
      if (divides) total = mean_of(total, length);
    } else if constexpr (word_total<Reducer>::adds_narrow_integers) {
      if (divides)
        total = bit_cast<partial>(
            mean_of(static_cast<double>(static_cast<std::int64_t>(total)), length));
    }
    reducer.store(slot, total);
  }
};

}  // namespace lanewise::detail::on_gpu

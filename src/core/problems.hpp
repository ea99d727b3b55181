// Checked calls, as the back ends receive them. None has an empty output.
#pragma once

#include <lanewise/detail/call.hpp>
#include <lanewise/gather.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>

namespace lanewise::detail {

// Any axis of a row-major array is the middle one of three.
struct axis_split {
  std::int64_t outer;
  std::int64_t length;
  std::int64_t inner;
};

// Moves see [outer, length] rows of bytes, whatever the item type.
struct reverse_problem {
  const void* in;
  void* out;
  std::int64_t outer;
  std::int64_t length;
  std::int64_t row_bytes;
};

struct gather_problem {
  const void* table;
  const void* indices;
  void* out;
  std::int64_t outer;
  std::int64_t length;
  std::int64_t row_bytes;
  std::int64_t index_count;
  item_type index_type;
  index_mode mode;
};

// The first index, or offset, that `raise` refuses.
struct bad_index {
  std::int64_t position;
  std::uint64_t bits;  // zero-extended
};

enum class reduction { sum, min, max, argmin, argmax };

struct reduction_problem {
  reduction operation;
  const void* in;
  void* out;
  item_type in_type;
  item_type out_type;
  axis_split split;
};

// `reduce` has one row, which the offsets cut into `segments`.
struct segment_problem {
  reduction_problem reduce;
  const void* offsets;
  item_type offset_type;
  std::int64_t segments;
  bool raises;
};

namespace on_cpu {
void reverse(cpu on, const reverse_problem& problem);
std::optional<bad_index> gather(cpu on, const gather_problem& problem);
void reduce(cpu on, const reduction_problem& problem);
std::optional<bad_index> reduce_segments(cpu on, const segment_problem& problem);
void exact_sum(cpu on, const reduction_problem& problem);
void exact_add(cpu on, const reduction_problem& whole, std::int64_t* state);
}  // namespace on_cpu

namespace on_gpu {
void reverse(gpu_call& call, const reverse_problem& problem);
std::optional<bad_index> gather(gpu_call& call, const gather_problem& problem);
void reduce(gpu_call& call, const reduction_problem& problem);
std::optional<bad_index> reduce_segments(gpu_call& call, const segment_problem& problem);
void exact_sum(gpu_call& call, const reduction_problem& problem);
void exact_add(gpu_call& call, const reduction_problem& whole, std::int64_t* state);
void exact_state_to_host(gpu_call& call, const reduction_problem& whole, std::int64_t* state);
void exact_round(const gpu_call& call, const std::int64_t* state, void* out, item_type out_type);
}  // namespace on_gpu

}  // namespace lanewise::detail

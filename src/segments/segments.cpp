#include "core/checks.hpp"
#include "segments/offset_list.hpp"
#include "segments/problem.hpp"

#include <lanewise/segments.hpp>

namespace lanewise {
namespace detail {
namespace {

void check_shapes(const char* name, const operand& values, const operand& offsets,
                  const operand& out) {
  for (const operand& array : {values, offsets}) {
    if (array.shape->rank() == 1) continue;
    fail(error_code::shape, name, '`', array.name, "` has shape ", *array.shape,
         "; expected one axis");
  }
  if (offsets.shape->size() == 0) {
    fail(error_code::shape, name,
         "`offsets` is empty; expected one more item than there are segments");
  }
  if (*out.shape == shape(offsets.shape->size() - 1)) return;
  fail(error_code::shape, name, "`out` has shape ", *out.shape, "; expected ",
       shape(offsets.shape->size() - 1), ", one item fewer than `offsets`");
}

[[noreturn]] void refuse(const char* name, const segment_problem& problem, const bad_index& bad) {
  const std::string offset = integer_text(bad.bits, problem.offset_type);
  if (offset_list(problem).in_range(bad.bits)) {
    fail(error_code::index, name, "offset ", offset, " at position ", bad.position,
         " is below the one before it; expected offsets that never decrease");
  }
  fail(error_code::index, name, "offset ", offset, " at position ", bad.position,
       " is out of range; expected 0 to ", problem.reduce.split.length);
}

void reduce_segments(const char* name, reduction operation, backend on, const input& values,
                     const input& offsets, const output& out, const segment_options& options) {
  const operand source("values", values);
  const operand cuts("offsets", offsets);
  const operand target("out", out);
  for (const operand& array : {source, cuts, target}) check_pointer(name, array);
  check_reduction_types(name, operation, source, target);
  check_integers(name, cuts);
  check_shapes(name, source, cuts, target);
  check_overlap(name, source, target, in_place::refused);
  check_overlap(name, cuts, target, in_place::refused);
  const bool raises = options.mode == index_mode::raise;
  if (!raises && options.mode != index_mode::clip) {
    fail(error_code::index, name,
         "offsets cannot wrap or be filled; expected index_mode::raise or clip");
  }

  std::optional<gpu_call> call = open_call(name, on, {source, cuts, target});
  if (call && raises) check_can_wait(name, *call, "clip");
  if (out.shape.size() == 0) return;
  const segment_problem problem{.reduce = {.operation = operation,
                                           .in = values.data,
                                           .out = out.data,
                                           .in_type = values.type,
                                           .out_type = out.type,
                                           .split = {1, values.shape.size(), 1}},
                                .offsets = offsets.data,
                                .offset_type = offsets.type,
                                .segments = out.shape.size(),
                                .raises = raises};
  const auto bad = call ? on_gpu::reduce_segments(*call, problem)
                        : on_cpu::reduce_segments(std::get<cpu>(on), problem);
  if (bad) refuse(name, problem, *bad);
}

}  // namespace
}  // namespace detail

void segment_sum(detail::backend on, const detail::input& values, const detail::input& offsets,
                 const detail::output& out, const segment_options& options) {
  detail::reduce_segments("segment_sum", detail::reduction::sum, on, values, offsets, out, options);
}

void segment_min(detail::backend on, const detail::input& values, const detail::input& offsets,
                 const detail::output& out, const segment_options& options) {
  detail::reduce_segments("segment_min", detail::reduction::min, on, values, offsets, out, options);
}

void segment_max(detail::backend on, const detail::input& values, const detail::input& offsets,
                 const detail::output& out, const segment_options& options) {
  detail::reduce_segments("segment_max", detail::reduction::max, on, values, offsets, out, options);
}

}  // namespace lanewise

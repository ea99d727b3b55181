#include "core/widths.hpp"
#include "scatter/buckets.cuh"
#include "scatter/gpu_paths.hpp"
#include "scatter/tuning.hpp"

namespace lanewise::detail::on_gpu {

void scatter_by_buckets(gpu_call& call, const scatter_problem& problem) {
  const auto run = [&](const auto& rule, payload_kind kind = payload_kind::value) {
    scatter_by_buckets<bucket_tuning, radix_partition_tuning>(call, problem, rule, kind);
  };
  const item_type type = problem.type;
  const bool is_wide = type.bytes == sizeof(std::uint64_t);
  const bool count_fits_32_bits = problem.indices.count < UINT32_MAX;
  if (problem.rule == scatter_rule::assign) {
    const payload_kind kind =
        !is_wide && count_fits_32_bits ? payload_kind::position_and_value : payload_kind::position;
    run(assigning_rule{{},
                       {problem.values, {item_kind::opaque, type.bytes, type.bytes}},
                       kind,
                       problem.source == value_source::scalar},
        kind);
  } else if (problem.rule != scatter_rule::add) {
    const wins winner = problem.rule == scatter_rule::max ? wins::largest : wins::smallest;
    with_unsigned(type.bytes,
                  [&]<class Bits>(Bits) { run(extreme_rule<Bits>{{}, {type.kind, winner}}); });
  } else if (problem.source == value_source::ones) {
    count_fits_32_bits ? run(counting_rule{}, payload_kind::none)
                       : run(integer_rule<std::uint64_t>{}, payload_kind::none);
  } else if (type.is_float()) {
    is_wide ? run(exact_rule<double>{type}) : run(exact_rule<float>{type});
  } else {
    is_wide ? run(integer_rule<std::uint64_t>{}) : run(integer_rule<std::uint32_t>{});
  }
}

}  // namespace lanewise::detail::on_gpu

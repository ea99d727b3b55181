// Operations over your own functions. Any C++ compiler takes the CPU forms; the GPU forms need
// nvcc.
//
// A function may be copied, and called from many threads in any order.
#pragma once

#include <lanewise/detail/call.hpp>
#include <lanewise/detail/cpu_algorithm.hpp>
#include <lanewise/lanewise.hpp>

#ifdef __CUDACC__
#include <lanewise/detail/gpu_algorithm.cuh>
#endif

#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

namespace lanewise {
namespace detail {

template <class On>
concept compiled_backend =
#ifdef __CUDACC__
    std::is_same_v<On, gpu> ||
#endif
    std::is_same_v<On, cpu>;

// Takes transform's arguments apart: inputs..., out, function.
template <bool Indexed, class On, class... Arguments>
void transform(const char* operation, On on, Arguments&... arguments) {
  static_assert(compiled_backend<On>, "pass lanewise::cpu, or lanewise::gpu in a file for nvcc");
  static_assert(sizeof...(Arguments) >= 3, "pass one or more inputs, an output and a function");
  constexpr std::size_t inputs = sizeof...(Arguments) - 2;
  const auto all = std::tie(arguments...);
  [&]<std::size_t... Input>(std::index_sequence<Input...>) {
    const view out(std::get<inputs>(all));
    check_transform(operation, {{input_name(Input, inputs), input(std::get<Input>(all))}...},
                    {"out", output(out)});
    run_transform<Indexed>(on, operation, std::get<inputs + 1>(all), out,
                           view(std::get<Input>(all))...);
  }(std::make_index_sequence<inputs>{});
}

}  // namespace detail

// transform(on, in..., out, f) sets out[i] = f(in[i]...). `out` may be one of the inputs.
template <class On, class... Arguments>
void transform(On on, Arguments&&... inputs_out_function) {
  detail::transform<false>("transform", on, inputs_out_function...);
}

// transform_indexed(on, in..., out, f) sets out[i] = f(i, in[i]...), with i a flat int64_t.
template <class On, class... Arguments>
void transform_indexed(On on, Arguments&&... inputs_out_function) {
  detail::transform<true>("transform_indexed", on, inputs_out_function...);
}

// Converts every item to the type of `out`, which is one item, and combines them with `op`.
// `op` is associative and commutative, and op(identity, x) is x.
template <class On, detail::contiguous In, detail::contiguous Out, class Op>
void reduce(On on, const In& in, Out&& out, const detail::element_t<Out>& identity, Op op) {
  static_assert(detail::compiled_backend<On>,
                "pass lanewise::cpu, or lanewise::gpu in a file for nvcc");
  detail::check_reduce({"in", detail::input(in)}, {"out", detail::output(out)});
  detail::run_reduce(on, view(in), view(out), identity, op);
}

}  // namespace lanewise

#include "gpu/words.cuh"
#include "reverse/axis.cuh"
#include "reverse/problem.hpp"
#include "reverse/whole.cuh"

namespace lanewise::detail::on_gpu {

void reverse(gpu_call& call, const reverse_problem& problem) {
  with_widest_word(problem.in, problem.out, problem.row_bytes, [&]<class Word>(Word) {
    const auto* in = static_cast<const Word*>(problem.in);
    auto* out = static_cast<Word*>(problem.out);
    const std::int64_t row_words = problem.row_bytes / std::int64_t{sizeof(Word)};
    if (problem.outer == 1 && row_words == 1) return reverse_whole(call, in, out, problem.length);
    reverse_axis<reverse_axis_tuning>(call, in, out, {problem.outer, problem.length, row_words});
  });
}

}  // namespace lanewise::detail::on_gpu

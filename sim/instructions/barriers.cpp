// __syncthreads and named barriers. exec/barriers.cpp opens them.
#include "sim/instructions/opcodes.hpp"

namespace lanewise::sim {
namespace {

barrier_use take_barrier_use(ptx::opcode& code) {
  if (code.take("sync")) return barrier_use::wait;
  if (code.take("arrive")) return barrier_use::arrive;
  const std::string_view reduction = code.take_one_of({"popc", "and", "or"});
  if (!code.take("red") || reduction.empty()) throw ptx::unknown_instruction{};
  if (reduction == "popc") return barrier_use::count;
  return reduction == "and" ? barrier_use::all : barrier_use::any;
}

// Its `in` holds how many threads take part, or zero for the whole block, and a reduction's
// predicate.
void decode_barrier(builder& out, ptx::opcode& code, const ptx_operands& given) {
  code.take("cta");
  instruction made{.what = action::barrier,
                   .in = std::vector<operand>(2),
                   .at_barrier = take_barrier_use(code),
                   .aligned = code.take("aligned") || code.name == "bar"};
  std::span<const ptx::operand> rest = given;
  if (made.at_barrier != barrier_use::wait && made.at_barrier != barrier_use::arrive) {
    operand_at(given, 2);
    made.out = {out.destination(given.front())};
    made.in[1] = out.source(given.back(), predicate_type);
    rest = rest.subspan(1, rest.size() - 2);
  }
  if (rest.empty()) throw ptx::unknown_instruction{};
  made.selector = out.source(rest[0], word_type);
  if (rest.size() > 1) made.in[0] = out.source(rest[1], word_type);
  out.emit(std::move(made));
}

}  // namespace

opcode_family barrier_opcodes() { return {{"bar", decode_barrier}, {"barrier", decode_barrier}}; }

}  // namespace lanewise::sim

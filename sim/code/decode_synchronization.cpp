// Barriers, and what the lanes of a warp do together.
#include "sim/code/builder.hpp"

namespace lanewise::sim {
namespace {

void barrier(builder& out, ptx::opcode& code, const operands& given) {
  code.take("cta");
  code.take("aligned");
  const std::string_view use = code.take_one_of({"sync", "arrive", "red"});
  instruction made{.what = action::barrier,
                   .at_barrier = use == "arrive" ? barrier_use::arrive : barrier_use::wait};
  std::span<const ptx::operand> rest = given;
  if (use == "red") {
    const std::string_view how = code.take_one_of({"popc", "and", "or"});
    made.at_barrier = how == "popc"  ? barrier_use::count
                      : how == "and" ? barrier_use::all
                                     : barrier_use::any;
    operand_at(given, 2);
    made.out[0] = out.destination(given.front());
    made.in[1] = out.source(given.back(), predicate_type);
    rest = rest.subspan(1, rest.size() - 2);
  }
  if (rest.empty()) throw ptx::unknown_instruction{};
  made.selector = out.source(rest[0], word_type);
  if (rest.size() > 1) made.in[0] = out.source(rest[1], word_type);  // how many threads take part
  out.emit(std::move(made));
}

// The operands are the results, `sources` values and the member mask.
instruction& together(builder& out, collective kind, const operands& given, std::size_t sources,
                      ptx::type type) {
  if (given.size() != sources + 2 || items_of(given[0]).size() > 2)
    throw ptx::unknown_instruction{};
  instruction made{.what = action::collective,
                   .selector = out.source(given.back(), word_type),
                   .how = {.from = type},
                   .together = kind};
  for (std::size_t i = 0; i < sources; ++i) made.in[i] = out.source(given[i + 1], type);
  for (std::size_t i = 0; const ptx::operand& result : items_of(given[0]))
    made.out[i++] = out.destination(result);
  return out.emit(std::move(made));
}

}  // namespace

bool decode_synchronization(builder& out, ptx::opcode& code, const operands& given) {
  using enum collective;
  const std::string_view name = code.name;
  const auto choose = [&](std::initializer_list<std::pair<std::string_view, collective>> choices) {
    code.take("sync");
    for (const auto& [modifier, kind] : choices) {
      if (code.take(modifier)) return kind;
    }
    throw ptx::unknown_instruction{};
  };
  if (name == "bar" && code.take("warp") && code.take("sync")) {
    out.emit({.what = action::collective,
              .selector = out.source(operand_at(given, 0), word_type),
              .together = synchronize});
  } else if (name == "bar" || name == "barrier") {
    barrier(out, code, given);
  } else if (name == "shfl") {
    together(out,
             choose({{"idx", shuffle_index},
                     {"up", shuffle_up},
                     {"down", shuffle_down},
                     {"bfly", shuffle_xor}}),
             given, 3, word_type);
  } else if (name == "vote") {
    together(
        out,
        choose({{"all", vote_all}, {"any", vote_any}, {"uni", vote_uniform}, {"ballot", ballot}}),
        given, 1, predicate_type);
  } else if (name == "match") {
    together(out, choose({{"any", match_any}, {"all", match_all}}), given, 1, code.type_at(0));
  } else if (name == "redux" && code.take("sync")) {
    const lane_function combine = atomic_update(code).function;
    together(out, reduce, given, 1, word_type).compute = combine;
  } else if (name == "activemask") {
    out.emit({.what = action::read_special,
              .out = {out.destination(operand_at(given, 0))},
              .reads = special::active_lanes});
  } else if (name == "griddepcontrol") {
    code.take_one_of({"wait", "launch_dependents"});  // launches never overlap here
  } else {
    return name == "nanosleep";
  }
  return true;
}

}  // namespace lanewise::sim

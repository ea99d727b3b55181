#include "lab/compare/pointer_use.hpp"

#include "sim/ptx/opcode.hpp"

#include <set>
#include <span>
#include <utility>

namespace lanewise::lab {

namespace ptx = sim::ptx;
using form = ptx::operand::form;

// Follows addresses through the 64-bit registers of one function, ignoring the order of its code.
class pointer_use::tracer {
 public:
  tracer(const ptx::module& code, const ptx::function& function) {
    for (const ptx::variable& one : code.variables) {
      if (one.where != ptx::space::shared) holds_[one.name] = {{std::string(one.name)}};
    }
    for (std::size_t i = 0; function.is_kernel && i < function.parameters.size(); ++i) {
      parameter_at_[function.parameters[i].name] = i;
      holds_[function.parameters[i].name] = {{"", i}};
    }
    for (ptx::statement& one : ptx::parse_body(code, function)) {
      auto* step = std::get_if<ptx::instruction>(&one);
      if (step != nullptr && !step->operands.empty()) steps_.push_back(std::move(*step));
    }
    for (bool grew = true; std::exchange(grew, false);) {
      for (const ptx::instruction& step : steps_) grew |= pass_on(step);
    }
  }

  [[nodiscard]] const std::vector<ptx::instruction>& steps() const { return steps_; }

  void record(const ptx::instruction& step, std::map<source, memory_use>& uses) {
    const auto add = [&](const ptx::operand& given, const memory_use& use) {
      for (const source& from : sources_in(given)) {
        memory_use& known = uses[from];
        known |= {use.reads, use.writes, use.needs_contents && !known.any()};
      }
    };
    ptx::opcode code(step.opcode);
    const bool is_prefetch = code.name.starts_with("prefetch") || code.take("prefetch");
    if (is_prefetch || (code.name == "ld" && code.take("param"))) return;
    const bool is_atomic = code.name == "atom" || code.name == "red" || code.take("reduce");
    for (const ptx::operand& given : step.operands) {
      const bool stores = &given == step.operands.data();
      if (given.kind == form::address)
        add(given, is_atomic ? unknown_use : memory_use{!stores, stores, !stores});
      // Once it is stored, or passed to a function, anything may be done with it.
      if (given.kind != form::address && (code.name == "st" || is_atomic) && !stores)
        add(given, unknown_use);
    }
  }

 private:
  std::set<source> sources_in(const ptx::operand& given) {
    std::set<source> found = holds_[given.name];
    for (const ptx::operand& item : given.items) found.merge(sources_in(item));
    return found;
  }

  bool give(const ptx::operand& target, std::set<source> more) {
    std::set<source>& held = holds_[target.name];
    const std::size_t before = held.size();
    if (!target.name.empty()) held.merge(more);
    return held.size() > before;
  }

  bool load_parameter(const ptx::operand& target, const ptx::operand& address) {
    const auto known = parameter_at_.find(address.name);
    const auto items = target.kind == form::list ? std::span(target.items) : std::span(&target, 1);
    bool grew = false;
    for (std::uint64_t offset = address.value; const ptx::operand& item : items) {
      grew |=
          give(item, known != parameter_at_.end() ? std::set<source>{{"", known->second, offset}}
                                                  : sources_in(address));
      offset += sizeof(void*);
    }
    return grew;
  }

  // Returns whether any register has gained a source.
  bool pass_on(const ptx::instruction& step) {
    ptx::opcode code(step.opcode);
    const std::vector<ptx::operand>& given = step.operands;
    const bool is_wide = step.opcode.ends_with("64") || code.take("wide");
    if (!is_wide || given.size() < 2 || code.name == "setp" || step.opcode.ends_with("32.u64"))
      return false;
    if (code.name == "ld" && code.take("param")) return load_parameter(given[0], given[1]);
    if (std::ranges::find(given, form::address, &ptx::operand::kind) != given.end()) return false;
    if (code.name == "mov" && parameter_at_.contains(given[1].name))
      parameter_at_[given[0].name] = parameter_at_[given[1].name];
    bool grew = false;
    for (const ptx::operand& input : std::span(given).subspan(1))
      grew |= give(given[0], sources_in(input));
    return grew;
  }

  std::vector<ptx::instruction> steps_;
  std::map<std::string_view, std::set<source>> holds_;    // by register
  std::map<std::string_view, std::size_t> parameter_at_;  // names for the start of a parameter
};

pointer_use::pointer_use(const ptx::module& code, std::string_view kernel) {
  std::vector<std::string_view> functions{kernel};
  for (std::size_t i = 0; i < functions.size(); ++i) {
    const auto found = code.functions.find(functions[i]);
    if (found == code.functions.end() || found->second.body.empty()) continue;
    tracer trace(code, found->second);
    for (const ptx::instruction& step : trace.steps()) {
      trace.record(step, uses_);
      for (const char* start : {"tex.", "tld4.", "suld.", "sust."})
        uses_textures_ |= step.opcode.starts_with(start);
      for (const ptx::operand& given : step.operands) {
        if (code.functions.contains(given.name) && std::ranges::count(functions, given.name) == 0)
          functions.push_back(given.name);
      }
    }
  }
}

memory_use pointer_use::of_parameter(std::size_t index, std::uint64_t offset) const {
  memory_use all;
  for (const source& from : {source{"", index, offset}, source{"", index}}) {
    if (const auto found = uses_.find(from); found != uses_.end()) all |= found->second;
  }
  return all;
}

memory_use pointer_use::of_variable(const std::string& name) const {
  const auto found = uses_.find({name});
  return found != uses_.end() ? found->second : memory_use{};
}

}  // namespace lanewise::lab

#include "lab/sizes/program_names.hpp"

#include "lab/engine/machine.hpp"
#include "lab/program/source_text.hpp"
#include "lab/program/tokens.hpp"
#include "lab/sizes/arithmetic.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>

namespace lanewise::lab {
namespace {

using declarations = std::vector<declaration>;

constexpr int deepest_lookup = 4;

// Unless that would leave none.
template <class Test>
void keep_only(declarations& all, Test test) {
  if (std::ranges::any_of(all, test)) std::erase_if(all, std::not_fn(test));
}

// Leaves out those that only pass the value on, count something, or lie in a kernel.
declarations likeliest(declarations all) {
  keep_only(all, [](const declaration& one) { return one.is == declaration::kind::macro; });
  keep_only(all, [](const declaration& one) { return !one.is_on_device; });
  keep_only(all, [](const declaration& one) { return one.value != "0" && !one.value.empty(); });
  keep_only(all, [](const declaration& one) { return one.is != declaration::kind::assignment; });
  keep_only(all, [](const declaration& one) {
    return one.is != declaration::kind::assignment || evaluate(one.value).has_value();
  });
  keep_only(all, [](const declaration& one) {
    return !one.is_local || one.scope == "main" || evaluate(one.value).value_or(0) > 1;
  });
  return all;
}

// Two that have one value, or that stand in the branches of an #if.
bool are_one_thing(const declaration& one, const declaration& other) {
  if (one.is == declaration::kind::macro || one.value == other.value) return true;
  return one.is_conditional && other.is_conditional && one.file == other.file &&
         one.scope == other.scope;
}

bool is_same_place(const declaration& one, const declaration& other) {
  return one.file == other.file && one.value_range.offset == other.value_range.offset;
}

// Empty if it is ambiguous.
declarations meant_among(const declarations& all) {
  declarations meant = likeliest(all);
  const auto goes_with_first = [&](const declaration& one) {
    return are_one_thing(one, meant.front());
  };
  if (!std::ranges::all_of(meant, goes_with_first)) return {};
  // A kernel's own copy of the constant must keep in step.
  for (const declaration& one : all) {
    if (one.is_on_device && !meant.front().is_on_device && one.value == meant.front().value)
      meant.push_back(one);
  }
  return meant;
}

bool is_at(const declaration& one, const std::string& place) {
  const std::size_t colon = place.rfind(':');
  if (place.substr(colon + 1) != std::to_string(one.line)) return false;
  return colon == std::string::npos ||
         ('/' + one.file.string()).ends_with('/' + place.substr(0, colon));
}

// The second part of each <<<grid, block, ...>>>.
std::vector<std::string> block_shapes_in(std::string_view source) {
  std::vector<std::string> shapes;
  const std::vector<token> tokens = tokens_of(source);
  const auto starts = [&](std::size_t at, std::string_view text) {
    return std::string_view(tokens[at].text.begin(), source.end()).starts_with(text);
  };
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (!starts(at, "<<<")) continue;
    shapes.emplace_back();
    for (int part = 0; at < tokens.size() && !starts(at, ">>>") && !starts(at, ";"); ++at) {
      const auto first = tokens[at].text.begin();
      if (starts(at, ",")) ++part;
      if (starts(at, "(")) at = closing(tokens, at);
      if (part == 1) shapes.back().append(first, tokens[at].text.end()) += ' ';
    }
  }
  return shapes;
}

}  // namespace

std::string name_in(const std::string& selector) {
  const std::string qualified = selector.substr(0, selector.find('@'));
  return qualified.substr(qualified.rfind(':') + 1);
}

void program_names::add_file(const std::filesystem::path& file, std::string text) {
  std::ranges::move(declarations_in(text, file), std::back_inserter(declarations_));
  texts_[file] = std::move(text);
}

declarations program_names::matches(const std::string& selector) const {
  const std::size_t at_sign = selector.find('@');
  const std::string qualified = selector.substr(0, at_sign);
  declarations found;
  for (const declaration& one : declarations_) {
    const bool is_named = qualified == one.name || qualified == one.scope + "::" + one.name;
    if (is_named && (at_sign == std::string::npos || is_at(one, selector.substr(at_sign + 1))))
      found.push_back(one);
  }
  return found;
}

declarations program_names::select(const std::string& selector) const {
  const declarations all = matches(selector);
  if (all.empty()) explain_unknown(selector);
  declarations meant = meant_among(all);
  if (meant.empty())
    throw cannot_judge(
        printable(fmt::format("{} is ambiguous. Name one of these:{}", selector, list_of(all))));
  return meant;
}

std::string program_names::selector_for(const declaration& one) const {
  const declarations meant = meant_among(matches(one.name));
  if (std::ranges::any_of(meant,
                          [&](const declaration& other) { return is_same_place(one, other); }))
    return one.name;
  const std::string with_line = fmt::format("{}@{}", one.name, one.line);
  return matches(with_line).size() == 1
             ? with_line
             : fmt::format("{}@{}:{}", one.name, one.file.string(), one.line);
}

void program_names::explain_unknown(const std::string& selector) const {
  const std::string name = name_in(selector);
  declarations candidates;
  std::ranges::copy_if(declarations_, std::back_inserter(candidates), [&](const declaration& one) {
    return strcasecmp(one.name.c_str(), name.c_str()) == 0;
  });
  if (candidates.empty()) candidates = constants();
  throw cannot_judge(printable(
      fmt::format("the program gives no value to a macro, constant or variable {}{}{}", selector,
                  candidates.empty() ? "" : ". It has these:", list_of(candidates))));
}

std::string program_names::list_of(const declarations& candidates) const {
  constexpr std::size_t most_listed = 30;
  std::string text;
  for (std::size_t listed = 0; const declaration& one : candidates) {
    if (listed++ == most_listed)
      return text + fmt::format("\n  and {} more", candidates.size() - most_listed);
    text += fmt::format("\n  {:<14} is {:.60}, at {}:{}{}{}", selector_for(one), one.value,
                        one.file.string(), one.line, one.scope.empty() ? "" : " in ", one.scope);
  }
  return text;
}

std::optional<std::int64_t> program_names::value_of(const declaration& one) const {
  return value_of(one, 0);
}

std::optional<std::int64_t> program_names::value_of(const declaration& one, int depth) const {
  if (depth > deepest_lookup) return std::nullopt;
  return evaluate(one.value, [&](std::string_view name) {
    declarations all = matches(std::string(name));
    keep_only(all, [&](const declaration& other) { return other.scope == one.scope; });
    const declarations meant = meant_among(all);
    return meant.empty() ? std::nullopt : value_of(meant.front(), depth + 1);
  });
}

declarations program_names::constants() const {
  declarations found;
  std::ranges::copy_if(declarations_, std::back_inserter(found), [](const declaration& one) {
    return !one.is_on_device && evaluate(one.value).value_or(0) >= 2;
  });
  return found;
}

declarations program_names::known_numbers() const {
  declarations found;
  std::ranges::copy_if(declarations_, std::back_inserter(found), [this](const declaration& one) {
    return !one.is_on_device && value_of(one).value_or(0) >= 2;
  });
  return found;
}

std::set<std::int64_t> program_names::block_sizes() const {
  std::set<std::int64_t> numbers;
  for (const auto& [file, text] : texts_) {
    for (const std::string& shape : block_shapes_in(text)) add_numbers_in(shape, 0, numbers);
  }
  std::erase_if(numbers, [](std::int64_t one) { return one < 2 || one > 1024; });
  return numbers;
}

void program_names::add_numbers_in(std::string_view expression, int depth,
                                   std::set<std::int64_t>& numbers) const {
  for (const token& word : tokens_of(expression)) {
    if (const auto number = evaluate(word.text)) numbers.insert(*number);
    for (const declaration& one : declarations_) {
      if (one.name == word.text && !one.is_on_device && depth < deepest_lookup)
        add_numbers_in(one.value, depth + 1, numbers);
    }
  }
}

}  // namespace lanewise::lab

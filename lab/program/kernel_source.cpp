#include "lab/program/kernel_source.hpp"

#include "lab/program/tokens.hpp"

#include <algorithm>

namespace lanewise::lab {
namespace {

using tokens = std::span<const token>;

int depth_change(std::string_view text) {
  if (text == "(" || text == "<" || text == "[" || text == "{") return 1;
  return text == ")" || text == ">" || text == "]" || text == "}" ? -1 : 0;
}

std::vector<tokens> split_at_commas(tokens list) {
  std::vector<tokens> parts;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t at = 0; at < list.size(); ++at) {
    depth += depth_change(list[at].text);
    if (depth == 0 && list[at].text == ",")
      parts.push_back(list.subspan(start, at - start)), start = at + 1;
  }
  if (!list.empty()) parts.push_back(list.subspan(start));
  return parts;
}

std::string name_in(tokens parameter) {
  const auto end = std::ranges::find_if(
      parameter, [](const token& one) { return one.text == "=" || one.text == "["; });
  parameter = {parameter.begin(), end};
  if (!parameter.empty() && parameter.back().text == ")")
    parameter = parameter.first(parameter.size() - 1);
  const bool named = parameter.size() > 1 && parameter.back().is_word() &&
                     !parameter.back().text.starts_with("__");
  return named ? std::string(parameter.back().text) : "";
}

}  // namespace

std::vector<std::string> parameter_names(std::string_view source, std::uint64_t line,
                                         std::string_view kernel) {
  kernel = kernel.substr(0, kernel.find('<'));
  kernel = kernel.substr(kernel.rfind(':') + 1);
  const std::vector<token> all = tokens_of(source);
  for (std::size_t at = 0; at + 2 < all.size(); ++at) {
    if (all[at].line < line || all[at].text != kernel || all[at + 1].text != "(") continue;
    const std::size_t end = std::max(closing(all, at + 1), at + 2);
    std::vector<std::string> names;
    std::ranges::transform(split_at_commas(tokens(all).subspan(at + 2, end - at - 2)),
                           std::back_inserter(names), name_in);
    return names;
  }
  return {};
}

std::vector<std::string> kernel_names_in(std::string_view list) {
  const std::vector<token> all = tokens_of(list);
  std::vector<std::string> names;
  for (const tokens part : split_at_commas(all)) {
    std::string& name = names.emplace_back();
    for (const token& one : part) name += one.text;
  }
  return names;
}

}  // namespace lanewise::lab

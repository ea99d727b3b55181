#include "lab/sizes/declarations.hpp"

#include "lab/program/tokens.hpp"

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <utility>

namespace lanewise::lab {
namespace {

using token_span = std::span<const token>;

bool is_among(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, text) != choices.end();
}

bool is_identifier(std::string_view text) {
  return !text.empty() &&
         (std::isalpha(static_cast<unsigned char>(text[0])) != 0 || text[0] == '_');
}

bool has(token_span tokens, std::string_view text) {
  return std::ranges::find(tokens, text, &token::text) != tokens.end();
}

// These take brackets, and are not the name that is being declared.
bool is_attribute(std::string_view word) {
  return is_among(word, {"__attribute__", "__launch_bounds__", "__align__", "alignas", "decltype",
                         "__cluster_dims__", "__maxnreg__"});
}

bool cannot_be_in_type(std::string_view word) {
  return is_among(
      word, {"return", "else",  "do",   "if",       "while", "for",     "switch",    "case",
             "goto",   "throw", "new",  "delete",   "using", "typedef", "namespace", "struct",
             "class",  "union", "enum", "operator", "try",   "concept", "noexcept",  "override"});
}

// With one space wherever there was any.
std::string joined(token_span tokens) {
  std::string text;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (at > 0 && tokens[at - 1].text.end() != tokens[at].text.begin()) text += ' ';
    text += tokens[at].text;
  }
  return text;
}

struct scope {
  std::string name = {};
  bool is_function = false;
  bool is_on_device = false;
  bool is_enum = false;
};

std::string function_name(token_span heading) {
  for (std::size_t at = 1; at < heading.size(); ++at) {
    if (heading[at].text != "(") continue;
    if (!is_attribute(heading[at - 1].text)) return std::string(heading[at - 1].text);
    at = closing(heading, at);
  }
  return "";
}

// Of the braces that follow `heading`.
scope scope_after(token_span heading, const scope& outer) {
  scope inner = outer;
  inner.is_enum = has(heading, "enum") && !has(heading, "(");
  inner.is_on_device |=
      has(heading, "(") && (has(heading, "__global__") || has(heading, "__device__"));
  if (outer.is_function) return inner;
  if (std::string name = function_name(heading); !name.empty()) {
    inner.name = std::move(name);
    inner.is_function = true;
    return inner;
  }
  for (std::size_t at = 1; at < heading.size(); ++at) {
    if (is_among(heading[at - 1].text, {"struct", "class", "namespace"}) &&
        is_identifier(heading[at].text))
      inner.name = heading[at].text;
  }
  return inner;
}

class scanner {
 public:
  scanner(std::string_view source, const std::filesystem::path& file)
      : source_(source), file_(file) {}

  std::vector<declaration> scan() {
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    read_directives(tokens_of(
        source_.substr(source_.starts_with(byte_order_mark) ? byte_order_mark.size() : 0)));
    read_code();
    std::ranges::stable_sort(found_, {}, &declaration::line);
    return std::move(found_);
  }

 private:
  // Keeps all else as code, but for what stands under `#if 0`.
  void read_directives(const std::vector<token>& tokens) {
    std::vector<bool> is_dead;  // for each open #if
    for (auto next = tokens.begin(); next != tokens.end();) {
      const auto end = std::find_if(
          next, tokens.end(), [&](const token& one) { return one.directive != next->directive; });
      const token_span part(std::exchange(next, end), end);
      const bool is_live = std::ranges::count(is_dead, true) == 0;
      const std::string_view word = part.size() > 1 ? part[1].text : "";
      if (part[0].directive == 0) {
        if (!is_live) continue;
        code_.insert(code_.end(), part.begin(), part.end());
        conditional_.resize(code_.size(), !is_dead.empty());
      } else if (word.starts_with("if")) {
        is_dead.push_back(part.size() == 3 && part[2].text == "0");
      } else if (word.starts_with("el") && !is_dead.empty()) {
        is_dead.back() = false;
      } else if (word == "endif" && !is_dead.empty()) {
        is_dead.pop_back();
      } else if (word == "define" && part.size() > 2 && is_live) {
        add_macro(part[2], part.subspan(3));
      }
    }
  }

  void add_macro(const token& name, token_span body) {
    if (!body.empty() && body[0].text == "(" && body[0].text.begin() == name.text.end()) return;
    add(declaration::kind::macro, name, body, name).takes_type_from_value = true;
  }

  void read_code() {
    std::size_t statement = 0;
    for (std::size_t at = 0; at < code_.size(); ++at) {
      if (scopes_.back().is_enum) {
        if (text(at + 1) == "=")
          add_variable(declaration::kind::enumerator, at, at + 2, end_of_value(at + 2));
      } else if (at == statement) {
        read_statement(at);
      }
      if (text(at) == "{") scopes_.push_back(scope_after(between(statement, at), scopes_.back()));
      if (text(at) == "}" && scopes_.size() > 1) scopes_.pop_back();
      const bool ends_label =
          text(at) == ":" &&
          is_among(text(statement), {"public", "protected", "private", "case", "default"});
      if (ends_label || is_among(text(at), {";", "{", "}", "else"})) statement = at + 1;
    }
  }

  void read_statement(std::size_t start) {
    if (is_identifier(text(start)) && text(start + 1) == "=") {
      const std::size_t end = end_of_value(start + 2);
      if (text(end) == ";") add_variable(declaration::kind::assignment, start, start + 2, end);
      return;
    }
    const std::optional<std::size_t> first_name = first_declared_name(start);
    if (!first_name) return;
    const std::size_t earlier = found_.size();
    for (std::size_t at = read_declarator(*first_name); text(at) == ",";) {
      for (++at; is_among(text(at), {"*", "&", "const"});) ++at;
      if (is_identifier(text(at))) at = read_declarator(at);
    }
    const token_span type = between(start, *first_name);
    const auto keyword = std::ranges::find(type, "constexpr", &token::text);
    for (declaration& one : std::span(found_).subspan(earlier)) {
      one.takes_type_from_value = has(type, "auto");
      if (keyword != type.end()) one.constexpr_word = range_of({keyword, 1});
    }
  }

  // Nothing unless the statement starts with a type and then a name.
  [[nodiscard]] std::optional<std::size_t> first_declared_name(std::size_t at) const {
    std::size_t words = 0;
    for (; !cannot_be_in_type(text(at)); ++at) {
      if (text(at) == "[" && text(at + 1) == "[") {
        at = closing(code_, at);
      } else if (is_attribute(text(at))) {
        at = closing(code_, at);
        ++words;
      } else if (text(at) == "::" && words > 0) {
        --words;
      } else if (is_identifier(text(at))) {
        if (++words > 1 && is_among(text(at + 1), {"=", "{", "(", "[", ",", ";"})) return at;
        at = past_template_arguments(at + 1) - 1;
      } else if (words == 0 || !is_among(text(at), {"*", "&"})) {
        break;
      }
    }
    return std::nullopt;
  }

  // Returns the position after it.
  std::size_t read_declarator(std::size_t name) {
    std::size_t at = name + 1;
    while (text(at) == "[") at = closing(code_, at) + 1;
    if (text(at) == "=" && text(++at) != "{") {
      const std::size_t end = end_of_value(at);
      if (is_among(text(end), {",", ";"})) add_variable(declaration::kind::variable, name, at, end);
      return end;
    }
    if (text(at) != "{" && text(at) != "(") return at;
    const std::size_t end = closing(code_, at);
    const bool is_function =
        text(at) == "(" &&
        (end == at + 1 || (!scopes_.back().is_function && is_identifier(text(at + 1))));
    if (!is_function && end > at && is_among(text(end + 1), {",", ";"}))
      add_variable(declaration::kind::variable, name, at + 1, end);
    return end + 1;
  }

  // `at` itself, unless a list such as <int, 4> starts there.
  [[nodiscard]] std::size_t past_template_arguments(std::size_t at) const {
    if (text(at) != "<" || text(at + 1) == "<") return at;
    int depth = 0;
    for (std::size_t end = at; !is_among(text(end), {"", ";", "=", "{", "}", ")", "?"}); ++end) {
      if (text(end) == "(") end = closing(code_, end);
      if (text(end) == "<") ++depth;
      if (text(end) == ">" && --depth == 0) return end + 1;
    }
    return at;
  }

  [[nodiscard]] std::size_t end_of_value(std::size_t at) const {
    while (!is_among(text(at), {"", ",", ";", ")", "]", "}"})) {
      if (is_among(text(at), {"(", "[", "{"})) {
        at = closing(code_, at) + 1;
      } else {
        at = is_identifier(text(at)) ? past_template_arguments(at + 1) : at + 1;
      }
    }
    return at;
  }

  void add_variable(declaration::kind is, std::size_t name, std::size_t first, std::size_t end) {
    add(is, code_[name], between(first, end), code_[first - 1]).is_conditional = conditional_[name];
  }

  // An empty value lies right after `before`.
  declaration& add(declaration::kind is, const token& name, token_span value, const token& before) {
    const text_range nothing{range_of({&before, 1}).offset + before.text.size(), 0};
    return found_.emplace_back(declaration{.is = is,
                                           .name = std::string(name.text),
                                           .file = file_,
                                           .line = name.line,
                                           .value = joined(value),
                                           .value_range = value.empty() ? nothing : range_of(value),
                                           .scope = scopes_.back().name,
                                           .is_local = scopes_.back().is_function,
                                           .is_on_device = scopes_.back().is_on_device});
  }

  [[nodiscard]] std::string_view text(std::size_t at) const {
    return at < code_.size() ? code_[at].text : "";
  }
  [[nodiscard]] token_span between(std::size_t first, std::size_t end) const {
    return token_span(code_).subspan(first, end - first);
  }
  [[nodiscard]] text_range range_of(token_span tokens) const {
    const auto first = tokens.front().text.begin();
    return {static_cast<std::size_t>(first - source_.begin()),
            static_cast<std::size_t>(tokens.back().text.end() - first)};
  }

  std::string_view source_;
  const std::filesystem::path& file_;
  std::vector<token> code_;
  std::vector<bool> conditional_;  // for each token of the code
  std::vector<scope> scopes_{1};
  std::vector<declaration> found_;
};

}  // namespace

std::vector<declaration> declarations_in(std::string_view source,
                                         const std::filesystem::path& file) {
  return scanner(source, file).scan();
}

}  // namespace lanewise::lab

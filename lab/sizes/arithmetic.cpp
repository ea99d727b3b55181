#include "lab/sizes/arithmetic.hpp"

#include "lab/program/tokens.hpp"

#include <cctype>
#include <cstdlib>
#include <string>

namespace lanewise::lab {
namespace {

using number = std::optional<std::int64_t>;

// 1e6 counts, since sizes are often written so.
number literal(std::string_view text) {
  std::string digits(text.substr(0, text.find_last_not_of("uUlLzZ") + 1));
  std::erase(digits, '\'');
  char* end = nullptr;
  const long double value = std::strtold(digits.c_str(), &end);
  if (*end != '\0' || value >= 0x1p63L) return std::nullopt;
  return static_cast<std::int64_t>(value);
}

// 0 for anything that is not an operator.
int precedence_of(std::string_view text) {
  if (text == "<") return 1;
  if (text == "+" || text == "-") return 2;
  return text == "*" || text == "/" || text == "%" ? 3 : 0;
}

number apply_operator(char sign, std::int64_t left, std::int64_t right) {
  std::int64_t result = 0;
  bool fails = false;
  switch (sign) {
    case '+': fails = __builtin_add_overflow(left, right, &result); break;
    case '-': fails = __builtin_sub_overflow(left, right, &result); break;
    case '*': fails = __builtin_mul_overflow(left, right, &result); break;
    case '<':
      fails = right < 0 || right > 62 ||
              __builtin_mul_overflow(left, std::int64_t{1} << right, &result);
      break;
    default:
      fails = right <= 0;
      if (!fails) result = sign == '/' ? left / right : left % right;
  }
  return fails ? number() : result;
}

// By precedence climbing.
class evaluator {
 public:
  evaluator(std::string_view text, const name_lookup& value_of)
      : tokens_(tokens_of(text)), value_of_(value_of) {}

  number whole() {
    constexpr std::size_t most_tokens = 200;  // which bounds the recursion
    const number value = tokens_.size() <= most_tokens ? expression(1) : number();
    return at_ == tokens_.size() ? value : number();
  }

 private:
  [[nodiscard]] std::string_view next() const {
    return at_ < tokens_.size() ? tokens_[at_].text : " ";
  }
  std::string_view take() {
    const std::string_view text = next();
    ++at_;
    return text;
  }

  number expression(int least_precedence) {
    number left = operand();
    while (left && precedence_of(next()) >= least_precedence) {
      const std::string_view sign = take();
      if (sign == "<" && take() != "<") return std::nullopt;
      const number right = expression(precedence_of(sign) + 1);
      left = right ? apply_operator(sign[0], *left, *right) : number();
    }
    return left;
  }

  number operand() {
    const std::string_view text = take();
    if (text == "(") {
      const number inner = expression(1);
      return take() == ")" ? inner : number();
    }
    if (std::isdigit(static_cast<unsigned char>(text[0])) != 0) return literal(text);
    return value_of_ ? value_of_(text) : number();
  }

  std::vector<token> tokens_;
  const name_lookup& value_of_;
  std::size_t at_ = 0;
};

}  // namespace

std::optional<std::int64_t> evaluate(std::string_view expression, const name_lookup& value_of) {
  return evaluator(expression, value_of).whole();
}

}  // namespace lanewise::lab

#include "lab/sizes/print.hpp"

#include "lab/program/source_text.hpp"
#include "lab/report/text.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

namespace lanewise::lab {
namespace {

struct outcome_words {
  size_outcome outcome;
  const char* in_json;
  const char* label;
};

constexpr std::array all_outcome_words{
    outcome_words{size_outcome::passed, "passed", "passed"},
    outcome_words{size_outcome::failed, "failed", "failed"},
    outcome_words{size_outcome::skipped, "skipped", "skipped"},
    outcome_words{size_outcome::too_slow, "too-slow", "too slow"},
    outcome_words{size_outcome::not_judged, "not-judged", "not judged"}};

const outcome_words& words_of(size_outcome outcome) {
  return *std::ranges::find(all_outcome_words, outcome, &outcome_words::outcome);
}

std::string row_text(const char* label, const std::vector<std::int64_t>& values) {
  constexpr std::size_t indent = 14;
  if (values.empty()) return "";
  const std::string list =
      wrapped(fmt::format("{}", fmt::join(values, ", ")), std::string(indent, ' '));
  return fmt::format("  {:<{}}{}", label, indent - 2, list.substr(list.find_first_not_of(' ')));
}

// The program's last line usually says why it left.
std::string why_skipped(const size_result& result) {
  if (result.crashed || result.last_output.empty()) return result.reason;
  return "the program launched nothing, and said: " +
         result.last_output.substr(result.last_output.rfind('\n') + 1);
}

bool is_work_always_equal(const sweep& done) {
  return done.tried.size() > 2 && std::ranges::all_of(done.tried, [&](const tried_size& one) {
           return one.result.work != 0 && one.result.work == done.tried.front().result.work;
         });
}

}  // namespace

std::string tried_text(const std::string& name, const tried_size& one) {
  const bool has_failed = one.result.outcome == size_outcome::failed;
  return printable(fmt::format("{} = {}: {}{}", name, one.value, words_of(one.result.outcome).label,
                               has_failed ? " (" + one.result.reason + ')' : ""));
}

std::string sweep_text(const sweep& done) {
  std::string text = fmt::format("\nValues of {}:\n", done.name);
  for (const outcome_words& words : all_outcome_words) {
    std::vector<std::int64_t> values;
    std::string example;
    for (const auto& [value, result] : done.tried) {
      if (result.outcome != words.outcome) continue;
      if (values.empty() && result.outcome == size_outcome::skipped)
        example = fmt::format("{:14}with {}, {}\n", "", value, why_skipped(result));
      values.push_back(value);
    }
    text += row_text(words.label, values) + example;
  }
  const auto smallest = done.smallest_failing();
  std::vector<std::int64_t> not_tried = done.not_tried;
  std::erase_if(not_tried, [&](std::int64_t value) { return smallest && value > *smallest; });
  text += row_text("not tried", not_tried);
  if (is_work_always_equal(done))
    text += fmt::format(
        "The kernels did the same work for every value. Is {} overwritten, or unused?\n",
        done.name);
  if (smallest) {
    if (const std::string& output = done.to_show()->result.last_output; !output.empty())
      text += fmt::format("\nWith {} = {}, the program's output ends:\n{}\n", done.name, *smallest,
                          output);
    text += fmt::format("\nThe smallest value found to fail is {} = {}.\n", done.name, *smallest);
    if (done.narrowing_cut_short) text += "Time ran out while narrowing down; raise --vary-time.\n";
  }
  return printable(text);
}

nlohmann::ordered_json sweep_json(const sweep& done) {
  using nlohmann::ordered_json;
  const auto smallest = done.smallest_failing();
  ordered_json made{{"name", done.name},
                    {"smallest_failing", smallest ? ordered_json(*smallest) : ordered_json()},
                    {"values", ordered_json::array()},
                    {"not_tried", done.not_tried}};
  for (const auto& [value, result] : done.tried) {
    const std::string reason =
        result.outcome == size_outcome::skipped ? why_skipped(result) : result.reason;
    made["values"].push_back({{"value", value},
                              {"outcome", words_of(result.outcome).in_json},
                              {"reason", reason.empty() ? ordered_json() : ordered_json(reason)}});
  }
  return made;
}

}  // namespace lanewise::lab

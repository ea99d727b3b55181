#include "cli/size_options.hpp"

#include "cli/program_options.hpp"
#include "lab/program/source_text.hpp"
#include "lab/sizes/arithmetic.hpp"
#include "lab/sizes/edits.hpp"

#include <sched.h>

#include <set>
#include <sstream>

namespace lanewise::cli {
namespace {

// Each run has a whole program's memory, so not every core of a large machine gets one.
unsigned usual_jobs() {
  constexpr int most = 8;
  cpu_set_t allowed;
  const bool is_known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  return static_cast<unsigned>(is_known ? std::min(CPU_COUNT(&allowed), most) : most);
}

}  // namespace

size_options::size_options(CLI::App& command) {
  plan_.jobs = usual_jobs();
  const auto read_settings = [this](const std::vector<std::string>& all) {
    for (const std::string& one : all) read_setting(one);
  };
  command
      .add_option_function<std::vector<std::string>>(
          "--set", read_settings, "Give a macro, a constant or a variable another value")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  command
      .add_option_function<std::string>(
          "--vary", [this](const std::string& given) { read_variation(given); },
          "Run with these values of it, or else awkward ones. NAME may also be {NAME} in an "
          "argument")
      ->type_name("NAME[=A,B,...]");
  add_limit(command, "--vary-time", "SECONDS", "How long --vary goes on trying new values",
            static_cast<std::uint64_t>(plan_.time_allowed.count()),
            [this](auto seconds) { plan_.time_allowed = std::chrono::seconds(seconds); });
  add_limit(command, "--jobs", "COUNT", "How many values --vary tries at once", plan_.jobs,
            [this](std::uint64_t count) {
              plan_.jobs = static_cast<unsigned>(std::min<std::uint64_t>(count, 64));
            });
}

void size_options::read_setting(const std::string& given) {
  const std::size_t equals = given.find('=');
  if (equals == 0 || equals == std::string::npos || equals + 1 == given.size())
    throw CLI::ValidationError("--set", lab::printable("expected NAME=VALUE, got '" + given + "'"));
  if (given.find_first_of("\r\n") != std::string::npos || given.ends_with('\\'))
    throw CLI::ValidationError("--set", "the value must stay on one line");
  settings_.emplace_back(given.substr(0, equals), given.substr(equals + 1));
}

void size_options::read_variation(const std::string& given) {
  const std::size_t equals = given.find('=');
  varied_ = given.substr(0, equals);
  if (varied_.empty()) throw CLI::ValidationError("--vary", "expected a name");
  if (equals == std::string::npos) return;
  std::set<std::int64_t> values;
  std::istringstream list(given.substr(equals + 1) + ',');
  for (std::string word; std::getline(list, word, ',');) {
    const std::int64_t value = lab::evaluate(word).value_or(-1);
    if (value < 0)
      throw CLI::ValidationError(
          "--vary", lab::printable("expected whole numbers from 0 up, got '" + word + "'"));
    values.insert(value);
  }
  plan_.values.assign(values.begin(), values.end());
  plan_.is_users_list = true;
}

lab::build_request size_options::apply(lab::build_request request,
                                       const std::function<void(const std::string&)>& tell) const {
  for (const auto& [selector, value] : settings_) {
    const std::string name = lab::name_in(selector);
    // A macro that -D defines would otherwise win over the one under #ifndef.
    const auto is_named = [&](const std::string& macro) {
      return macro.substr(0, macro.find('=')) == selector;
    };
    if (std::erase_if(request.macros, is_named) != 0) {
      request.macros.push_back(fmt::format("{}={}", name, value));
      tell(fmt::format("{} is {}, in place of what -D gave", name, value));
      continue;
    }
    const lab::program_names names = lab::names_of(request);
    const std::vector<lab::declaration> places = names.select(selector);
    request = lab::with_value(std::move(request), names, places, value);
    tell(fmt::format("{} is {} at {}", name, value, lab::places_text(places)));
  }
  return request;
}

}  // namespace lanewise::cli

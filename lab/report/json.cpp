#include "lab/report/json.hpp"

#include "lab/report/conclusion.hpp"
#include "lab/report/names.hpp"

#include <cuda_runtime_api.h>
#include <fmt/format.h>

namespace lanewise::lab {
namespace {

json variant_json(const trial_result& result, const row& one) {
  json entry{{"name", one.name},     {"processor", name_of(one.runs_on)},
             {"status", "verified"}, {"fault", nullptr},
             {"message", nullptr},   {"timing", timing_json(result, one)},
             {"verdict", nullptr},   {"speedup", nullptr}};
  entry["counts"] = one.counted ? counts_json(*one.counted) : json();
  if (one.rejection) {
    entry["status"] = "rejected";
    entry["fault"] = name_of(one.rejection->what);
    entry["message"] = one.rejection->message;
  } else if (!one.verified()) {
    entry["status"] = "left-out";
    entry["message"] = one.left_out_because;
  } else if (one.timed() && &one != result.baseline()) {
    const speedup gain = one.over(*result.baseline());
    entry["verdict"] = name_of(gain.judged());
    entry["speedup"] = speedup_json(gain);
  }
  return entry;
}

}  // namespace

json report_json(const engine& judge, const timing_options& options) {
  return {{"schema", report_schema},
          {"version", LANEWISE_VERSION},
          {"cuda", fmt::format("{}.{}", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10)},
          {"gpu", judge.has_real_gpu() ? json(judge.gpu()->name()) : json()},
          {"simulated", judge.simulates()},
          {"cpu", judge.cpu().name()},
          {"cache", options.warm_cache ? "warm" : "cold"}};
}

json timing_json(const trial_result& result, const row& one) {
  if (!one.timed()) return nullptr;
  const std::optional<double> share = result.share_of_ceiling(one);
  return {{"clock", name_of(one.timed_by)},
          {"median_us", one.median_us()},
          {"gb_per_s", result.gigabytes_per_second(one)},
          {"share_of_ceiling", share ? json(*share) : json()},
          {"samples_us", one.times_us}};
}

json counts_json(const sim::counts& counted) {
  json made;
  sim::counts::for_each([&](const char* name, auto member) { made[name] = counted.*member; });
  return made;
}

json speedup_json(const speedup& gain) {
  return {{"estimate", gain.estimate}, {"low", gain.low}, {"high", gain.high}};
}

json table_json(const trial_result& result) {
  const row* baseline = result.baseline();
  json table{{"title", result.title},
             {"items", result.items},
             {"bytes", result.bytes},
             {"simulated_items", result.simulated_items ? json(*result.simulated_items) : json()},
             {"baseline", baseline != nullptr ? json(baseline->name) : json()},
             {"conclusion", conclusion_of(result)},
             {"variants", json::array()},
             {"ceilings", json::array()}};
  for (const row& one : result.rows) table["variants"].push_back(variant_json(result, one));
  for (const row& ceiling : result.ceilings) {
    table["ceilings"].push_back({{"name", ceiling.name},
                                 {"processor", name_of(ceiling.runs_on)},
                                 {"timing", timing_json(result, ceiling)}});
  }
  return table;
}

std::string json_text(const json& report) {
  return report.dump(2, ' ', false, json::error_handler_t::replace) + '\n';
}

}  // namespace lanewise::lab

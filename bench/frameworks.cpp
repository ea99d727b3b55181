#include "bench/frameworks.hpp"

#include <stdexcept>

namespace lanewise::bench {
namespace {

using lab::json;

json answer_to(frameworks::channel ask, const std::string& request) {
  const char* text = ask(request.c_str());
  if (text == nullptr) return {};
  json answer = json::parse(text);
  if (answer.contains("error")) throw std::runtime_error(answer["error"].get<std::string>());
  return answer["result"];
}

json array_json(const array& one, const lab::arguments& at) {
  return {{"address", reinterpret_cast<std::uintptr_t>(at.pointers[one.buffer])},
          {"type", type_name(one.type)},
          {"shape", std::vector(one.extents.begin(), one.extents.end())}};
}

json request_to_run(const std::string& peer, const operation& call, const lab::arguments& at) {
  json request{{"ask", "run"},
               {"peer", peer},
               {"operation", call.name},
               {"axis", call.axis ? json(*call.axis) : json()},
               {"stream", reinterpret_cast<std::uintptr_t>(at.stream)},
               {"timed", at.timed}};
  for (const array& one : call.arrays) request["arrays"].push_back(array_json(one, at));
  request["exact"] = call.exact ? array_json(*call.exact, at) : json();
  return request;
}

}  // namespace

std::string type_name(detail::item_type type) {
  using detail::item_kind;
  const char* kind = type.kind == item_kind::signed_integer     ? "int"
                     : type.kind == item_kind::unsigned_integer ? "uint"
                     : type.kind == item_kind::brain_float      ? "bfloat"
                                                                : "float";
  return kind + std::to_string(8 * type.bytes);
}

std::vector<std::pair<std::string, std::string>> frameworks::versions() const {
  return answer_to(ask_, json{{"ask", "versions"}, {"on_cpu", on_cpu_}}.dump());
}

std::string frameworks::tables_of(const lab::json& report) const {
  return answer_to(ask_, lab::json_text({{"ask", "tables"}, {"report", report}}));
}

void frameworks::enter(lab::trial& trial, const operation& call, lab::processor runs_on,
                       int threads) const {
  const json question{{"ask", "peers"},
                      {"operation", call.name},
                      {"type", call.arrays.empty() ? "" : type_name(call.arrays.back().type)},
                      {"threads", threads}};
  const std::vector<std::string> peers = answer_to(ask_, question.dump());
  for (const std::string& peer : peers) {
    // Timed requests are all alike, and a CPU peer must not be charged for writing them.
    const auto request = std::make_shared<std::string>();
    trial.variants.push_back(
        {peer, runs_on, [ask = ask_, peer, call, request](const lab::arguments& at) {
           if (at.timed && request->empty()) *request = request_to_run(peer, call, at).dump();
           answer_to(ask, at.timed ? *request : request_to_run(peer, call, at).dump());
         }});
  }
}

}  // namespace lanewise::bench

#include "lab/check/sarif.hpp"

#include "lab/check/print.hpp"
#include "lab/check/profile.hpp"
#include "lab/check/wording.hpp"

namespace lanewise::lab {
namespace {

namespace fs = std::filesystem;

constexpr const char* root_name = "SRCROOT";
constexpr const char* sarif_schema =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

std::string_view meaning_of(sim::finding_kind kind) {
  using enum sim::finding_kind;
  switch (kind) {
    case out_of_bounds: return "An access falls outside its buffer";
    case misaligned: return "An address is not a multiple of the access's size";
    case use_after_free: return "An access touches memory that has been freed";
    case assertion: return "An assertion fails in a kernel";
    case hang: return "A kernel never ends";
    case uninitialized: return "A value that was never written is used";
    case race: return "Nothing orders two accesses to the same bytes, and one of them writes";
    case barrier: return "A block's threads do not agree on a barrier";
    case warp_mask: return "A warp's lanes do not match their mask";
    case api_error: return "The program ignores an error from the CUDA runtime";
    case program_failed: return "The program crashes, or exits with an error";
  }
  return "";
}

fs::path resolved(const fs::path& path) {
  std::error_code unreadable;
  const fs::path whole = weakly_canonical(absolute(path, unreadable), unreadable);
  return unreadable ? path : whole;
}

std::string percent_encoded(const fs::path& path) {
  std::string uri;
  for (const char character : path.string()) {
    const auto byte = static_cast<unsigned char>(character);
    const bool is_plain = std::isalnum(byte) != 0 ||
                          std::string_view("-._~/").find(character) != std::string_view::npos;
    uri += is_plain ? std::string(1, character) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

// A single brace would start a placeholder.
json sarif_message(std::string_view text) {
  std::string literal;
  for (const char character : text)
    literal.append(character == '{' || character == '}' ? 2 : 1, character);
  return {{"text", literal}};
}

json sarif_rule(std::string_view id, std::string_view meaning, const char* level) {
  return {{"id", id},
          {"shortDescription", sarif_message(meaning)},
          {"defaultConfiguration", {{"level", level}}}};
}

json sarif_tool() {
  json rules = json::array();
  for (const sim::finding_kind kind : finding_kinds())
    rules.push_back(sarif_rule(sim::name_of(kind), meaning_of(kind), "error"));
  rules.push_back(sarif_rule("note", "Worth a look, but not a fault", "note"));
  rules.push_back(sarif_rule("traffic", "An access moves more than it needs to", "note"));
  return {{"driver", {{"name", "lanewise"}, {"version", LANEWISE_VERSION}, {"rules", rules}}}};
}

// The message, with the facts that have no place of their own in SARIF.
std::string summary_of(const check_finding& one) {
  std::string text = one.message + '.';
  if (one.buffer && one.buffer->item) text += fmt::format(" At {}.", item_text(*one.buffer->item));
  if (!one.kernel.empty()) {
    text += fmt::format(" In {:.{}}{}{}.", one.kernel, longest_kernel_name,
                        one.by ? ", " + thread_text(*one.by) : "",
                        one.launch ? ", " + launch_text(one.launch->made) : "");
  }
  if (!one.test.empty()) text += fmt::format(" In the test {}.", one.test);
  return text;
}

class sarif_writer {
 public:
  sarif_writer(fs::path program, const fs::path& root)
      : program_(std::move(program)), root_(resolved(root)) {}

  [[nodiscard]] json results(const check_report& report) const {
    json made = json::array();
    for (const check_finding& one : report.findings) made.push_back(result(one));
    for (const auto& [finding, comment, reason] : report.accepted) {
      json suppression{{"kind", "inSource"}, {"status", "accepted"}, {"location", place(comment)}};
      if (!reason.empty()) suppression["justification"] = reason;
      made.push_back(result(finding));
      made.back()["suppressions"].push_back(suppression);
    }
    for (const check_note& note : report.notes)
      made.push_back(plain_result("note", "note", note.message, note.at));
    for (const line_counts& line : report.lines) {
      for (const sim::event::traffic& one : line.traffic) {
        if (const std::string advice = advice_for(one); !advice.empty())
          made.push_back(plain_result("traffic", "note", advice, line.at));
      }
    }
    return made;
  }

  // Whether the run could be judged, and its blind spots.
  [[nodiscard]] json invocation(const check_report& report) const {
    json notices = json::array();
    if (!report.why_not_judged.empty())
      notices.push_back({{"level", "error"}, {"message", sarif_message(report.why_not_judged)}});
    for (const auto& [which, places] : report.blind_spots) {
      const auto [name, explanation] = sim::words_for(which);
      notices.push_back(
          {{"level", "warning"},
           {"message", sarif_message(fmt::format("blind spot {}: {}", name, explanation))},
           {"locations", numbered({places.begin(), places.end()})}});
    }
    return {{"executionSuccessful", report.why_not_judged.empty()},
            {"toolExecutionNotifications", notices}};
  }

 private:
  [[nodiscard]] json artifact(const fs::path& file) const {
    const fs::path whole = resolved(file);
    const fs::path relative = whole.lexically_relative(root_);
    if (relative.empty() || *relative.begin() == "..")
      return {{"uri", "file://" + percent_encoded(whole)}};
    return {{"uri", percent_encoded(relative)}, {"uriBaseId", root_name}};
  }

  [[nodiscard]] json place(const location& at) const {
    json made;
    made["physicalLocation"]["artifactLocation"] = artifact(at.file.empty() ? program_ : at.file);
    if (at.line != 0) made["physicalLocation"]["region"]["startLine"] = at.line;
    if (!at.role.empty() && at.role != "here") made["message"] = sarif_message(at.role);
    return made;
  }

  // The standard wants a list's locations to differ.
  [[nodiscard]] json numbered(const std::vector<location>& places) const {
    json made = json::array();
    for (const location& at : places) {
      made.push_back(place(at));
      made.back()["id"] = made.size();
    }
    return made;
  }

  [[nodiscard]] json plain_result(std::string_view rule, const char* level, std::string_view text,
                                  const std::optional<location>& at) const {
    return {{"ruleId", rule},
            {"level", level},
            {"message", sarif_message(text)},
            {"locations", json::array({place(at.value_or(location{}))})},
            {"suppressions", json::array()}};
  }

  void add_stack(const char* title, const call_stack& calls, json& result) const {
    if (calls.empty()) return;
    json frames = json::array();
    for (const location& at : calls) frames.push_back({{"location", place(at)}});
    result["stacks"].push_back({{"message", sarif_message(title)}, {"frames", frames}});
  }

  [[nodiscard]] json result(const check_finding& one) const {
    std::vector<location> related = one.locations;
    if (one.launch && !one.launch->stack.empty())
      related.push_back({one.launch->stack[0].file, one.launch->stack[0].line, "launched here"});
    if (one.buffer && one.buffer->allocated) related.push_back(*one.buffer->allocated);
    if (one.buffer && one.buffer->freed) related.push_back(*one.buffer->freed);
    std::optional<location> first;
    if (!related.empty()) {
      first = related.front();
      related.erase(related.begin());
    }
    json made = plain_result(sim::name_of(one.kind), "error", summary_of(one), first);
    made["occurrenceCount"] = std::max<std::uint64_t>(one.count, 1);
    made["relatedLocations"] = numbered(related);
    add_stack("On the device", one.device_stack, made);
    add_stack("On the host", one.host_stack, made);
    if (one.launch) add_stack("At the launch", one.launch->stack, made);
    if (one.buffer) add_stack("At the allocation", one.buffer->allocation_stack, made);
    if (one.buffer) add_stack("At the free", one.buffer->free_stack, made);
    return made;
  }

  fs::path program_;
  fs::path root_;
};

}  // namespace

fs::path project_root_of(const fs::path& program) {
  std::error_code unreadable;
  for (fs::path folder = resolved(program); folder.has_relative_path();) {
    folder = folder.parent_path();
    if (exists(folder / ".git", unreadable)) return folder;
  }
  return ".";
}

std::string check_sarif(const check_report& report, const fs::path& program, const fs::path& root) {
  const sarif_writer writer(program, root);
  json run{{"tool", sarif_tool()},
           {"invocations", json::array({writer.invocation(report)})},
           {"results", writer.results(report)}};
  // It has no address, so that the report is the same wherever the project lies.
  run["originalUriBaseIds"][root_name]["description"] = sarif_message("The project's root");
  return json_text({{"$schema", sarif_schema}, {"version", "2.1.0"}, {"runs", json::array({run})}});
}

}  // namespace lanewise::lab

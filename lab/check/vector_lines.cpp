#include "lab/check/vector_lines.hpp"

#include "lab/program/source_text.hpp"
#include "sim/ptx/opcode.hpp"

namespace lanewise::lab {
namespace {

namespace ptx = sim::ptx;

unsigned bytes_moved(const ptx::instruction& one) {
  ptx::opcode code(one.opcode);
  if ((code.name != "ld" && code.name != "st") || code.take_space() == ptx::space::param) return 0;
  const std::optional<ptx::type> item =
      ptx::type_named(one.opcode.substr(one.opcode.rfind('.') + 1));
  return item.value_or(ptx::type{}).bytes() * (code.take("v4") ? 4 : code.take("v2") ? 2 : 1);
}

bool has_access(const ptx::module& source, const staged_paths& paths, const location& at,
                unsigned bytes) {
  for (const auto& [name, function] : source.functions) {
    if (function.body.empty()) continue;
    bool at_line = false;
    for (const ptx::statement& one : ptx::parse_body(source, function)) {
      if (const auto* place = std::get_if<ptx::location>(&one)) {
        const auto file = source.files.find(place->at.file);
        at_line = place->at.line == at.line && file != source.files.end() &&
                  paths.original(file->second) == at.file;
      }
      const auto* code = std::get_if<ptx::instruction>(&one);
      if (at_line && code != nullptr && bytes_moved(*code) >= bytes) return true;
    }
  }
  return false;
}

}  // namespace

bool accesses_at_once(const built_program& program, const location& at, unsigned bytes) {
  if (program.request.sources.empty()) return false;
  build_request request = program.request;
  request.purpose = build_for::reading;
  const built_program optimised = compile(request, [] {});
  return std::ranges::any_of(optimised.ptx_files, [&](const std::filesystem::path& file) {
    const std::string text = contents_of(file);
    return has_access(ptx::parse_module(text), optimised.paths, at, bytes);
  });
}

}  // namespace lanewise::lab

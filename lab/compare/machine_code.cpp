#include "lab/compare/machine_code.hpp"

#include "lab/program/process.hpp"
#include "lab/program/toolkit.hpp"

#include <fmt/format.h>

#include <charconv>
#include <sstream>

namespace lanewise::lab {
namespace {

// Empty unless the line has both.
std::string_view between(std::string_view line, std::string_view before, std::string_view after) {
  const std::size_t start = line.find(before);
  if (start == std::string_view::npos) return {};
  line.remove_prefix(start + before.size());
  return line.substr(0, line.find(after) == std::string_view::npos ? 0 : line.find(after));
}

// As in "8 bytes smem".
void read_number(std::string_view line, std::string_view unit, std::uint64_t& number) {
  const std::size_t end = line.find(unit);
  if (end == std::string_view::npos || end == 0) return;
  std::from_chars(line.data() + (line.rfind(' ', end - 1) + 1), line.data() + end, number);
}

}  // namespace

compiled_kernels kernels_in_messages(const std::string& messages) {
  compiled_kernels kernels;
  compiled_kernel* current = nullptr;
  std::istringstream lines(messages);
  for (std::string line; std::getline(lines, line);) {
    if (const auto name = between(line, "Compiling entry function '", "'"); !name.empty())
      current = &kernels[std::string(name)];
    if (current == nullptr) continue;
    read_number(line, " bytes spill stores", current->spilled_bytes);
    read_number(line, " bytes smem", current->static_shared_bytes);
    read_number(line, " registers", current->registers);
    if (current->registers != 0)
      current = nullptr;  // what follows is of the functions that it calls
  }
  return kernels;
}

void read_disassembly(const std::string& listing, compiled_kernels& kernels) {
  constexpr std::string_view heading = "Function : ";
  std::vector<std::string>* code = nullptr;
  std::istringstream lines(listing);
  for (std::string line; std::getline(lines, line);) {
    if (const std::size_t at = line.find(heading); at != std::string::npos)
      (code = &kernels[line.substr(at + heading.size())].instructions)->clear();
    const std::string_view text = between(line, "*/  ", ";");
    if (code != nullptr && !text.empty())
      code->emplace_back(text.substr(text.find_first_not_of(' ')));
  }
  for (auto& [name, kernel] : kernels) {
    while (!kernel.instructions.empty() && kernel.instructions.back().starts_with("NOP"))
      kernel.instructions.pop_back();
  }
}

std::string disassemble(const std::filesystem::path& executable,
                        const std::vector<std::string>& mangled_names) {
  const std::vector<std::filesystem::path> tools = all_on_path("cuobjdump");
  const std::filesystem::path tool =
      tools.empty() ? find_nvcc().replace_filename("cuobjdump") : tools.front();
  if (!exists(tool) || mangled_names.empty()) return "";
  std::string listing;
  const command what{{tool, "-sass", "-fun", fmt::format("{}", fmt::join(mangled_names, ",")),
                      executable.filename()},
                     {{"NVDISASM_PATH", tool.parent_path()}, {"TMPDIR", "."}},
                     executable.parent_path()};
  return run(what, [&](std::string_view line) { (listing += line) += '\n'; }).succeeded() ? listing
                                                                                          : "";
}

}  // namespace lanewise::lab

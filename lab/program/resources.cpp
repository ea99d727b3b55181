#include "lab/program/resources.hpp"

#include "sim/ptx/names.hpp"

#include <regex>
#include <sstream>

namespace lanewise::lab {

// A name that comes twice, as from two sources, gets the larger figures.
sim::event::resources resources_in(const std::string& messages) {
  constexpr std::string_view heading = "Function properties for ";
  const std::regex stack(R"((\d{1,18}) bytes stack frame)");
  const std::regex registers(R"(Used (\d{1,18}) registers)");
  sim::event::resources found;
  sim::event::function_resources* current = nullptr;
  std::istringstream lines(messages);
  for (std::string line; std::getline(lines, line);) {
    const auto read = [&](const std::regex& form, std::uint64_t& most) {
      if (std::smatch parts; std::regex_search(line, parts, form))
        most = std::max<std::uint64_t>(most, std::stoull(parts[1]));
    };
    if (const std::size_t at = line.find(heading); at != std::string::npos) {
      current = &found[sim::ptx::demangled(line.substr(at + heading.size()))];
    } else if (current != nullptr) {
      read(stack, current->stack_bytes);
      read(registers, current->registers);
    }
  }
  return found;
}

sim::event::resources resources_of(const built_program& program, unsigned architecture) {
  if (program.request.sources.empty()) return {};
  build_request request = program.request;
  request.purpose = build_for::measuring;
  request.simulated_architecture = architecture;
  try {
    return resources_in(compile(request, [] {}).messages);
  } catch (const std::runtime_error&) {
    return {};  // the simulator then reports what it could not check
  }
}

}  // namespace lanewise::lab

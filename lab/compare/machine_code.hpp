// What the compiler made of each kernel. None of it needs a GPU.
#pragma once

#include "lab/program/compile.hpp"

#include <map>
#include <optional>

namespace lanewise::lab {

struct compiled_kernel {
  std::uint64_t registers = 0;
  std::uint64_t spilled_bytes = 0;  // stored, by each thread
  std::uint64_t static_shared_bytes = 0;
  std::vector<std::string> instructions = {};  // none without cuobjdump
};

using compiled_kernels = std::map<std::string, compiled_kernel>;  // by mangled name

// From what `ptxas -v` printed.
compiled_kernels kernels_in_messages(const std::string& messages);
// From what `cuobjdump -sass` printed. The padding at a kernel's end is left out.
void read_disassembly(const std::string& listing, compiled_kernels& kernels);
// Empty if there is no cuobjdump, on the PATH or beside nvcc, that works.
std::string disassemble(const std::filesystem::path& executable,
                        const std::vector<std::string>& mangled_names);

}  // namespace lanewise::lab

#include "sim/host/callers.hpp"

#include "sim/host/build_flags.hpp"

#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <span>
#include <string_view>

namespace lanewise::sim::host {
namespace {

struct library {
  std::string_view name;
  std::uint64_t first = 0;  // of its code
  std::uint64_t bytes = 0;
};

constinit std::array standard_libraries{library{"libc.so"}, library{"libstdc++.so"},
                                        library{host_library_name}};

int locate_library(dl_phdr_info* loaded, std::size_t, void*) {
  const std::string_view path = loaded->dlpi_name;
  const std::string_view name = path.substr(path.rfind('/') + 1);
  for (library& one : standard_libraries) {
    if (!name.starts_with(one.name)) continue;
    for (const auto& segment : std::span(loaded->dlpi_phdr, loaded->dlpi_phnum)) {
      if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
      one.first = loaded->dlpi_addr + segment.p_vaddr;
      one.bytes = segment.p_memsz;
    }
  }
  return 0;
}

// Overwrites as many of `callers` as there are frames for.
void unwind_into(std::span<const void*> callers) {
  const auto visit = [](_Unwind_Context* frame, void* state) {
    auto& unfilled = *static_cast<std::span<const void*>*>(state);
    const auto* code = reinterpret_cast<const void*>(_Unwind_GetIP(frame));
    if (code == nullptr || is_in_standard_library(code)) return _URC_NO_REASON;
    unfilled.front() = code;
    unfilled = unfilled.subspan(1);
    return unfilled.empty() ? _URC_END_OF_STACK : _URC_NO_REASON;
  };
  _Unwind_Backtrace(visit, &callers);
}

}  // namespace

void locate_standard_libraries() { dl_iterate_phdr(locate_library, nullptr); }

bool is_in_standard_library(const void* code) {
  return std::ranges::any_of(standard_libraries, [code](const library& one) {
    return reinterpret_cast<std::uintptr_t>(code) - one.first < one.bytes;
  });
}

const void* caller_in_program(const void* code) {
  if (is_in_standard_library(code)) unwind_into({&code, 1});
  return code;
}

call_stack callers_in_program() {
  call_stack callers{};
  unwind_into(callers);
  return callers;
}

}  // namespace lanewise::sim::host

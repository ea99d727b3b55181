#include "debug/dwarf.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace lanewise::debug {
namespace {

// It keeps no descriptor, which the program around us might close or reuse.
Elf* map_file(const std::string& file) {
  const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return nullptr;
  elf_version(EV_CURRENT);
  Elf* elf = elf_begin(descriptor, ELF_C_READ_MMAP, nullptr);
  elf_cntl(elf, ELF_C_FDREAD);
  close(descriptor);
  return elf;
}

// A lambda lies inside its function's entry, though not inside its code.
void list_functions(Dwarf_Die scope, std::vector<function_code>& functions) {
  for (Dwarf_Die child : children_of(scope)) {
    list_functions(child, functions);
    if (dwarf_tag(&child) != DW_TAG_subprogram) continue;
    function_code code{0, 0, child};
    Dwarf_Addr base = 0;
    for (std::ptrdiff_t next = 0;
         (next = dwarf_ranges(&child, next, &base, &code.first, &code.end)) > 0;) {
      // The linker leaves a function that it discards at 0, where it may seem to cover others.
      if (code.first != 0) functions.push_back(code);
    }
  }
}

void find_inlined(Dwarf_Die scope, Dwarf_Addr code, std::vector<Dwarf_Die>& found) {
  for (Dwarf_Die child : children_of(scope)) {
    const int tag = dwarf_tag(&child);
    if (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_lexical_block) continue;
    find_inlined(child, code, found);
    if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&child, code) > 0) found.push_back(child);
    if (!found.empty()) return;
  }
}

}  // namespace

// Never closed: the simulator asks while static destructors run.
object& object_in(const std::string& file) {
  static auto& opened = *new std::map<std::string, object>;
  const auto [entry, is_new] = opened.try_emplace(file);
  object& holder = entry->second;
  if (is_new) holder.elf = map_file(file);
  if (is_new && holder.elf != nullptr)
    holder.dwarf = dwarf_begin_elf(holder.elf, DWARF_C_READ, nullptr);
  return holder;
}

code_place place_of(const address& code) {
  object& holder = object_in(code.file);
  code_place place{};
  if (dwarf_addrdie(holder.dwarf, code.offset, &place.unit) == nullptr) return place;
  const auto [listed, is_new] = holder.functions_by_unit.try_emplace(place.unit.addr);
  if (is_new) list_functions(place.unit, listed->second);
  for (const function_code& function : listed->second) {
    if (code.offset < function.first || code.offset >= function.end) continue;
    find_inlined(function.entry, code.offset, place.functions);
    place.functions.push_back(function.entry);
    break;
  }
  return place;
}

}  // namespace lanewise::debug

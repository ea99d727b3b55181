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

bool is_function(Dwarf_Die entry) {
  return dwarf_tag(&entry) == DW_TAG_subprogram || dwarf_tag(&entry) == DW_TAG_inlined_subroutine;
}

// A lambda lies inside its function's entry, though not inside its code.
void find_functions(Dwarf_Die scope, Dwarf_Addr code, std::vector<Dwarf_Die>& found) {
  for (Dwarf_Die child : children_of(scope)) {
    find_functions(child, code, found);
    if (is_function(child) && dwarf_haspc(&child, code) > 0) found.push_back(child);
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
  code_place place{};
  if (dwarf_addrdie(object_in(code.file).dwarf, code.offset, &place.unit) != nullptr)
    find_functions(place.unit, code.offset, place.functions);
  return place;
}

}  // namespace lanewise::debug

#include "debug/variables.hpp"

#include "debug/dwarf.hpp"

#include <cxxabi.h>
#include <gelf.h>

#include <algorithm>
#include <cstdlib>

namespace lanewise::debug {
namespace {

std::vector<symbol> read_data_symbols(Elf* file) {
  std::vector<symbol> symbols;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(file, section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr) continue;
    if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM) continue;
    Elf_Data* table = elf_getdata(section, nullptr);
    GElf_Sym entry;
    for (int index = 0; gelf_getsym(table, index, &entry) != nullptr; ++index) {
      const bool is_in_memory = entry.st_shndx != SHN_UNDEF && entry.st_shndx != SHN_ABS;
      if (GELF_ST_TYPE(entry.st_info) != STT_OBJECT || !is_in_memory) continue;
      if (const char* name = elf_strptr(file, header.sh_link, entry.st_name))
        symbols.push_back({entry.st_value, entry.st_size, name});
    }
  }
  return symbols;
}

// Without its scopes, or the number that C adds to a function's static variable.
std::string name_in_source(const char* linker_name) {
  std::string name = linker_name;
  if (!name.starts_with("_Z")) return name.substr(0, name.find('.'));
  if (char* demangled = abi::__cxa_demangle(linker_name, nullptr, nullptr, nullptr)) {
    name = demangled;
    std::free(demangled);
  }
  const std::size_t scope_end =
      name.rfind("::", name.ends_with('>') ? name.find('<') : name.size());
  return scope_end != std::string::npos ? name.substr(scope_end + 2) : name;
}

// The attribute's expression, if that is one operation that holds everywhere in the scope.
const Dwarf_Op* sole_operation(Dwarf_Die entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Op* steps = nullptr;
  std::size_t count = 0;
  if (dwarf_getlocation(dwarf_attr(&entry, name, &attribute), &steps, &count) != 0) return nullptr;
  return count == 1 ? steps : nullptr;
}

std::optional<local_variable> fixed_in_frame(Dwarf_Die variable) {
  const Dwarf_Op* place = sole_operation(variable, DW_AT_location);
  std::optional<Dwarf_Die> held = type_in(variable);
  if (place == nullptr || place->atom != DW_OP_fbreg || !held) return std::nullopt;
  local_variable found{static_cast<std::int64_t>(place->number), bytes_of(*held), name_of(variable),
                       dwarf_tag(&*held) == DW_TAG_array_type};
  if (found.bytes == 0 || found.name.empty()) return std::nullopt;
  return found;
}

void add_locals(Dwarf_Die scope, Dwarf_Addr code, std::vector<local_variable>& locals) {
  for (Dwarf_Die child : children_of(scope)) {
    const int tag = dwarf_tag(&child);
    if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) {
      if (auto variable = fixed_in_frame(child)) locals.push_back(std::move(*variable));
    } else if (tag != DW_TAG_subprogram && dwarf_haspc(&child, code) > 0) {
      add_locals(child, code, locals);
    }
  }
}

bool keeps_variables_apart(Dwarf_Die unit) {
  Dwarf_Attribute attribute;
  const char* producer = dwarf_formstring(dwarf_attr(&unit, DW_AT_producer, &attribute));
  return producer != nullptr &&
         std::string_view(producer).find("-fstack-reuse=none") != std::string_view::npos;
}

}  // namespace

std::optional<static_variable> static_variable_at(const address& data) {
  object& holder = object_in(data.file);
  if (!holder.data_symbols) holder.data_symbols = read_data_symbols(holder.elf);
  const symbol* found = nullptr;
  for (const symbol& one : *holder.data_symbols) {
    if (data.offset - one.offset >= one.bytes) continue;
    if (found != nullptr && (found->offset != one.offset || found->bytes != one.bytes))
      return std::nullopt;
    found = &one;
  }
  if (found == nullptr) return std::nullopt;
  return static_variable{found->offset, found->bytes, name_in_source(found->name)};
}

std::vector<local_variable> local_variables_at(const address& code) {
  const code_place place = place_of(code);
  if (place.functions.empty() || !keeps_variables_apart(place.unit)) return {};
  const Dwarf_Die function = place.functions.back();
  const Dwarf_Op* base = sole_operation(function, DW_AT_frame_base);
  if (base == nullptr || base->atom != DW_OP_call_frame_cfa) return {};
  std::vector<local_variable> locals;
  add_locals(function, code.offset, locals);
  std::ranges::stable_sort(locals, std::greater{}, &local_variable::bytes);
  return locals;
}

}  // namespace lanewise::debug

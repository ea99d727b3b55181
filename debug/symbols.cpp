#include "debug/symbols.hpp"

#include "debug/dwarf.hpp"

#include <gelf.h>

#include <filesystem>

namespace lanewise::debug {
namespace {

struct elf_table {
  Elf_Data* entries = nullptr;
  std::size_t names = 0;  // the section that holds its strings
};

elf_table table_of_type(Elf* file, unsigned section_type) {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(file, section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) != nullptr && header.sh_type == section_type)
      return {elf_getdata(section, nullptr), header.sh_link};
  }
  return {};
}

}  // namespace

std::vector<std::string> libraries_needed_by(const std::string& file) {
  Elf* elf = object_in(file).elf;
  const elf_table table = table_of_type(elf, SHT_DYNAMIC);
  std::vector<std::string> names;
  GElf_Dyn entry;
  for (int index = 0; gelf_getdyn(table.entries, index, &entry) != nullptr; ++index) {
    if (entry.d_tag != DT_NEEDED) continue;
    if (const char* name = elf_strptr(elf, table.names, entry.d_un.d_val)) names.emplace_back(name);
  }
  return names;
}

std::set<std::string> source_files_of(const std::string& file) {
  Dwarf* dwarf = object_in(file).dwarf;
  std::set<std::string> paths;
  Dwarf_Die unit;
  for (Dwarf_CU* next = nullptr;
       dwarf_get_units(dwarf, next, &next, nullptr, nullptr, &unit, nullptr) == 0;) {
    Dwarf_Files* files = nullptr;
    std::size_t count = 0;
    if (dwarf_getsrcfiles(&unit, &files, &count) != 0) continue;
    Dwarf_Attribute attribute;
    const char* folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
    for (std::size_t index = 0; index < count; ++index) {
      if (const char* name = dwarf_filesrc(files, index, nullptr, nullptr))
        paths.insert(std::filesystem::path(folder != nullptr ? folder : "") / name);
    }
  }
  return paths;
}

std::string function_symbol_at(const address& code) {
  Elf* elf = object_in(code.file).elf;
  const elf_table table = table_of_type(elf, SHT_SYMTAB);
  GElf_Sym entry;
  for (int index = 0; gelf_getsym(table.entries, index, &entry) != nullptr; ++index) {
    if (GELF_ST_TYPE(entry.st_info) != STT_FUNC || code.offset - entry.st_value >= entry.st_size)
      continue;
    if (const char* name = elf_strptr(elf, table.names, entry.st_name)) return name;
  }
  return "";
}

std::vector<std::string> result_types_at(const address& code) {
  std::vector<std::string> names;
  for (const Dwarf_Die& function : place_of(code).functions) {
    const std::optional<Dwarf_Die> result = type_in(function);
    names.push_back(result ? name_of(*result) : "");
  }
  return names;
}

}  // namespace lanewise::debug

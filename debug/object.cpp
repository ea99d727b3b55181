#include "debug/object.hpp"

#include "debug/dwarf.hpp"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>
#include <mutex>

namespace lanewise::debug {
namespace {

std::mutex dwarf_in_use;  // libdw fills its caches as it is read

std::string in_folder_of(Dwarf_Die unit, const char* file) {
  Dwarf_Attribute attribute;
  const char* folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
  if (file == nullptr) return "";
  return std::filesystem::path(folder != nullptr ? folder : "") / file;
}

void add_parameters(Dwarf_Die owner, type_table& types, signature& found) {
  for (Dwarf_Die child : children_of(owner)) {
    if (dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack) add_parameters(child, types, found);
    if (dwarf_tag(&child) != DW_TAG_formal_parameter) continue;
    found.parameters.push_back(&types.items_of(child));
    found.names.push_back(name_of(child));
  }
}

std::optional<Dwarf_Die> find_variable(Dwarf_Die scope, Dwarf_Addr data) {
  for (Dwarf_Die child : children_of(scope)) {
    Dwarf_Attribute attribute;
    Dwarf_Op* steps = nullptr;
    std::size_t count = 0;
    if (dwarf_getlocation(dwarf_attr(&child, DW_AT_location, &attribute), &steps, &count) == 0 &&
        count == 1 && steps->atom == DW_OP_addr && steps->number == data)
      return child;
    if (dwarf_tag(&child) != DW_TAG_namespace) continue;
    if (const auto inner = find_variable(child, data)) return inner;
  }
  return std::nullopt;
}

}  // namespace

std::optional<address> address_of(const void* pointer) {
  Dl_info symbol;
  link_map* loaded = nullptr;
  if (dladdr1(pointer, &symbol, reinterpret_cast<void**>(&loaded), RTLD_DL_LINKMAP) == 0)
    return std::nullopt;
  std::error_code unknown;
  const char* file = loaded->l_name[0] != '\0' ? loaded->l_name : "/proc/self/exe";
  return address{std::filesystem::canonical(file, unknown),
                 reinterpret_cast<std::uintptr_t>(pointer) - loaded->l_addr};
}

std::vector<call> calls_at(const address& code) {
  const std::scoped_lock lock(dwarf_in_use);
  code_place place = place_of(code);
  Dwarf_Files* files = nullptr;
  if (place.functions.empty() || dwarf_getsrcfiles(&place.unit, &files, nullptr) != 0) return {};
  Dwarf_Line* row = dwarf_getsrc_die(&place.unit, code.offset);
  int first_line = 0;
  dwarf_lineno(row, &first_line);
  const char* file = dwarf_linesrc(row, nullptr, nullptr);
  auto line = static_cast<std::uint64_t>(first_line);
  std::vector<call> calls;
  for (const Dwarf_Die& function : place.functions) {
    calls.push_back({name_of(function), in_folder_of(place.unit, file), line});
    file = dwarf_filesrc(files, number_in(function, DW_AT_call_file).value_or(0), nullptr, nullptr);
    line = number_in(function, DW_AT_call_line).value_or(0);
  }
  return calls;
}

std::optional<signature> function_at(const address& code) {
  const std::scoped_lock lock(dwarf_in_use);
  const code_place place = place_of(code);
  if (place.functions.empty()) return std::nullopt;
  // The abstract entry has every parameter in order, whatever the optimiser did with them.
  Dwarf_Die function =
      reference_in(place.functions.back(), DW_AT_abstract_origin).value_or(place.functions.back());
  signature found{{},
                  in_folder_of(place.unit, dwarf_decl_file(&function)),
                  number_in(function, DW_AT_decl_line).value_or(0)};
  add_parameters(function, object_in(code.file).types, found);
  return found;
}

const type* variable_at(const address& data) {
  const std::scoped_lock lock(dwarf_in_use);
  object& holder = object_in(data.file);
  Dwarf_Die unit;
  for (Dwarf_CU* next = nullptr;
       dwarf_get_units(holder.dwarf, next, &next, nullptr, nullptr, &unit, nullptr) == 0;) {
    if (const auto found = find_variable(unit, data.offset)) return &holder.types.items_of(*found);
  }
  return nullptr;
}

}  // namespace lanewise::debug

// A thin layer over libdw, for this folder's own use.
#pragma once

#include "debug/object.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <map>
#include <optional>

namespace lanewise::debug {

inline std::vector<Dwarf_Die> children_of(Dwarf_Die parent) {
  std::vector<Dwarf_Die> children;
  Dwarf_Die child;
  for (int end = dwarf_child(&parent, &child); end == 0; end = dwarf_siblingof(&child, &child))
    children.push_back(child);
  return children;
}

inline std::optional<Dwarf_Die> reference_in(Dwarf_Die entry, unsigned name) {
  Dwarf_Attribute attribute;
  if (dwarf_formref_die(dwarf_attr_integrate(&entry, name, &attribute), &entry) == nullptr)
    return std::nullopt;
  return entry;
}

inline std::optional<Dwarf_Word> number_in(Dwarf_Die entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  if (dwarf_formudata(dwarf_attr_integrate(&entry, name, &attribute), &number) != 0)
    return std::nullopt;
  return number;
}

inline std::string name_of(Dwarf_Die entry) {
  const char* name = dwarf_diename(&entry);
  return name != nullptr ? name : "";
}

// Without its qualifiers and aliases. Nothing for void.
inline std::optional<Dwarf_Die> type_in(Dwarf_Die owner) {
  std::optional<Dwarf_Die> found = reference_in(owner, DW_AT_type);
  if (!found || dwarf_peel_type(&*found, &*found) != 0) return std::nullopt;
  return found;
}

// Zero if that is not known.
inline std::size_t bytes_of(Dwarf_Die entry) {
  Dwarf_Word bytes = 0;
  dwarf_aggregate_size(&entry, &bytes);
  return bytes;
}

class type_table {
 public:
  // The type of a parameter or a variable; of its items, if that is an array.
  const type& items_of(Dwarf_Die owner);

 private:
  void flatten(Dwarf_Die entry, field at, std::vector<field>& fields);
  void flatten_members(Dwarf_Die record, const field& at, std::vector<field>& fields);
  void flatten_array(Dwarf_Die array, const field& at, std::vector<field>& fields);

  std::map<const void*, type> known_;
};

struct symbol {
  std::uint64_t offset;
  std::uint64_t bytes;
  const char* name;
};

struct function_code {
  Dwarf_Addr first;
  Dwarf_Addr end;
  Dwarf_Die entry;
};

// An executable or a shared library. A part that it lacks is null, which libdw accepts.
struct object {
  Elf* elf = nullptr;
  Dwarf* dwarf = nullptr;
  type_table types;
  // These two are filled when first needed.
  std::optional<std::vector<symbol>> data_symbols;
  std::map<const void*, std::vector<function_code>> functions_by_unit;
};

object& object_in(const std::string& file);

struct code_place {
  Dwarf_Die unit;
  std::vector<Dwarf_Die> functions;  // innermost first; all but the last are inlined
};

code_place place_of(const address& code);

}  // namespace lanewise::debug

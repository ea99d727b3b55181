// A thin layer over libdw, for this folder's own use.
#pragma once

#include "debug/types.hpp"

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

}  // namespace lanewise::debug

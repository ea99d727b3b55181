# It comes with libdw.
find_library(elf_library elf REQUIRED)

add_library(lanewise_debug STATIC EXCLUDE_FROM_ALL)
lanewise_own_target(lanewise_debug)
lanewise_add_unit(lanewise_debug debug COOL dwarf.cpp object.cpp symbols.cpp types.cpp variables.cpp)
target_link_libraries(lanewise_debug PRIVATE ${dw_library} ${elf_library} ${CMAKE_DL_LIBS})

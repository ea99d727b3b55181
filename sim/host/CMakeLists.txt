# Takes the place of ThreadSanitizer's runtime in a program that is checked.
add_library(lanewise_host_hooks SHARED)
lanewise_own_target(lanewise_host_hooks)
# It defines the C library's functions, so the compiler must not turn one of them into another.
# The hooks of loads and stores are called billions of times, so each starts a cache line.
set(options -fno-builtin -U_FORTIFY_SOURCE -ftls-model=initial-exec -falign-functions=64)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  list(APPEND options -mcx16)
endif()
lanewise_add_unit(lanewise_host_hooks hooks WARM
  accesses.cpp atomics.cpp callers.cpp format_calls.cpp formats.cpp heap_calls.cpp heap_map.cpp
  hooks.cpp interpose.cpp io_calls.cpp lock_calls.cpp openmp_calls.cpp reporting.cpp
  string_calls.cpp thread_calls.cpp
  OPTIONS ${options})
target_link_libraries(lanewise_host_hooks PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# -Bsymbolic keeps it from calling the program's instrumented copies of the same templates.
target_link_options(lanewise_host_hooks PRIVATE LINKER:-Bsymbolic LINKER:-z,defs LINKER:-z,now
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/versions.map)
set_target_properties(lanewise_host_hooks PROPERTIES
  OUTPUT_NAME lanewise-host LIBRARY_OUTPUT_DIRECTORY ${private_folder}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/versions.map)
install(TARGETS lanewise_host_hooks LIBRARY DESTINATION ${private_install_folder})

add_library(lanewise_host_objects STATIC EXCLUDE_FROM_ALL)
lanewise_own_target(lanewise_host_objects)
lanewise_add_unit(lanewise_host_objects objects COOL objects.cpp)
target_link_libraries(lanewise_host_objects PRIVATE lanewise_debug)

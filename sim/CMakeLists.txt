find_package(Threads REQUIRED)

add_library(lanewise_ptx STATIC EXCLUDE_FROM_ALL)
lanewise_own_target(lanewise_ptx)
lanewise_add_unit(lanewise_ptx ptx COOL
  ptx/fatbin.cpp ptx/lexer.cpp ptx/names.cpp ptx/parser.cpp ptx/syntax.cpp)
target_link_libraries(lanewise_ptx PUBLIC fmt::fmt ${zstd_library} ${lz4_library})

add_library(lanewise_events STATIC EXCLUDE_FROM_ALL)
lanewise_own_target(lanewise_events)
lanewise_add_unit(lanewise_events events COLD events/channel.cpp)
target_link_libraries(lanewise_events PUBLIC nlohmann_json::nlohmann_json)

add_subdirectory(host)

add_library(lanewise_sim STATIC EXCLUDE_FROM_ALL)
lanewise_own_target(lanewise_sim)
lanewise_add_unit(lanewise_sim exec HOT
  exec/access_faults.cpp exec/barriers.cpp exec/builtins.cpp exec/collectives.cpp
  exec/interpreter.cpp exec/launch.cpp exec/memory_access.cpp exec/undefined_values.cpp
  checks/finding.cpp checks/ordering.cpp checks/origins.cpp checks/padding.cpp checks/profile.cpp
  checks/races.cpp checks/reaching_host.cpp
  memory/global_memory.cpp memory/storage.cpp)
lanewise_add_unit(lanewise_sim integers HOT arithmetic/bits.cpp arithmetic/integers.cpp)
# Each operation must round once, in the mode that is set when it runs.
lanewise_add_unit(lanewise_sim floats HOT arithmetic/conversions.cpp arithmetic/floats.cpp
  OPTIONS -frounding-math -ffp-contract=off)
lanewise_add_unit(lanewise_sim code COOL
  code/builder.cpp code/debug_code.cpp code/decode_arithmetic.cpp code/decode_memory.cpp
  code/decode_synchronization.cpp code/decoder.cpp code/module.cpp)
target_link_libraries(lanewise_sim PUBLIC lanewise_ptx Threads::Threads)

# The stand-in exports all that the real runtime does. A function that is not written here stops the
# run with its name, and each per-thread-stream twin is an alias.
execute_process(COMMAND ${CMAKE_NM} -D --defined-only ${CUDA_cudart_LIBRARY}
                OUTPUT_VARIABLE exports COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " T _*cuda[A-Za-z0-9_]+" exports "${exports}")
list(TRANSFORM exports REPLACE " T " "")
set(fallbacks "extern \"C\" void lanewise_unsupported_call(const char*);\n")
set(aliases "")
foreach(name ${exports})
  string(REGEX REPLACE "_pt(sz|ds)$" "" plain ${name})
  if(NOT plain STREQUAL name AND plain IN_LIST exports)
    string(APPEND aliases "${name} = ${plain};\n")
  else()
    string(APPEND fallbacks
      "extern \"C\" [[gnu::weak]] void ${name}() { lanewise_unsupported_call(\"${name}\"); }\n")
  endif()
endforeach()
set(soname libcudart.so.${CUDAToolkit_VERSION_MAJOR})
file(GENERATE OUTPUT fallbacks.cpp CONTENT "${fallbacks}")
file(GENERATE OUTPUT aliases.ld CONTENT "${aliases}")
file(GENERATE OUTPUT exports.map
     CONTENT "${soname} { global: cuda*; __cuda*; lanewise_take_activity; local: *; };\n")

add_library(lanewise_stand_in MODULE ${CMAKE_CURRENT_BINARY_DIR}/fallbacks.cpp)
lanewise_own_target(lanewise_stand_in)
lanewise_add_unit(lanewise_stand_in runtime COOL
  runtime/allocation_calls.cpp runtime/channel.cpp runtime/copy_calls.cpp runtime/device_calls.cpp
  runtime/kernel_calls.cpp runtime/library_calls.cpp runtime/runtime.cpp runtime/stream_calls.cpp)
target_include_directories(lanewise_stand_in SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(lanewise_stand_in PRIVATE lanewise_sim lanewise_debug nlohmann_json::nlohmann_json)
target_link_options(lanewise_stand_in PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/aliases.ld
  LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map LINKER:-soname,${soname}
  LINKER:-z,defs)
# Its file has another name than its soname, so that nothing loads it by accident.
set_target_properties(lanewise_stand_in PROPERTIES
  OUTPUT_NAME lanewise-simulator CXX_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY ${private_folder})
install(TARGETS lanewise_stand_in LIBRARY DESTINATION ${private_install_folder})

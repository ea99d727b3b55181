# How our own targets are compiled. docs/building.md says where the build's time goes.

# Warnings, and includes by their path from the root.
function(lanewise_own_target target)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  target_compile_definitions(${target} PRIVATE LANEWISE_VERSION="${PROJECT_VERSION}")
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wconversion>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra;-lineinfo>")
  # A project that fetches us may have set no build type, and still expects memory speed.
  target_compile_options(${target} PRIVATE $<$<CONFIG:>:-O3>)
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${LANEWISE_WERROR})
endfunction()

# With LANEWISE_SANITIZE, for the library's own loops. The tests around them are left as they are, so
# that the compiler's cache has them from the ordinary build.
function(lanewise_sanitize target)
  if(LANEWISE_SANITIZE)
    target_compile_options(${target} PRIVATE
      -O0 -g1 -UNDEBUG -fsanitize=address,undefined -fno-sanitize-recover=all)
    target_link_options(${target} PUBLIC -fsanitize=address,undefined)
  endif()
endfunction()

# lanewise_add_unit(TARGET NAME LEVEL SOURCE... [OPTIONS OPTION...])
#
# Adds sources of one language to a target as one translation unit (a unity build), so that the
# headers they share are parsed once. The linter still reads each on its own.
#
# LEVEL says how much time the host's optimiser may spend, and never affects a kernel:
#   HOT   all that the build type asks for: loops that are timed, or that run for each simulated lane
#   WARM  -O2: loops over a whole buffer
#   COOL  -O1: loops over a program's text or instructions
#   COLD  -O0: flags, messages and JSON, which take many times longer to optimise than to run
function(lanewise_add_unit target name level)
  cmake_parse_arguments(PARSE_ARGV 3 unit "" "" OPTIONS)
  set(sources ${unit_UNPARSED_ARGUMENTS})
  list(GET sources 0 first)
  cmake_path(GET first EXTENSION LAST_ONLY extension)
  if(LANEWISE_UNITY)
    file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
    list(TRANSFORM sources REPLACE ".+" "#include \"${folder}/\\0\"\n")
    string(JOIN "" text ${sources})
    set(sources ${CMAKE_CURRENT_BINARY_DIR}/${name}.unit${extension})
    file(CONFIGURE OUTPUT ${sources} CONTENT "${text}")
  endif()
  set(flag_for_WARM -O2)
  set(flag_for_COOL -O1)
  set(flag_for_COLD -O0)
  set(flag ${flag_for_${level}})
  if(flag AND extension STREQUAL .cu)
    set(flag -Xcompiler=${flag})
  endif()
  set_property(SOURCE ${sources} PROPERTY COMPILE_OPTIONS
               $<$<NOT:$<CONFIG:Debug>>:${flag}> ${unit_OPTIONS})
  target_sources(${target} PRIVATE ${sources})
endfunction()

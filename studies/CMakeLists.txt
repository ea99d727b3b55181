set(studies aliasing.cu divergence.cu reduce.cu reverse.cu shared_memory.cu)

# Their text goes into the command too, for --html.
set(texts "")
foreach(file ${studies})
  file(READ ${file} text)
  cmake_path(GET file STEM name)
  string(REPLACE _ - name ${name})
  string(APPEND texts "  if (name == \"${name}\") return R\"source(${text})source\";\n")
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${studies})
file(CONFIGURE OUTPUT sources.cpp @ONLY CONTENT [[#include "studies/sources.hpp"
std::string_view lanewise::studies::source_of(std::string_view name) {
@texts@  return {};
}
]])

add_library(lanewise_studies STATIC EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/sources.cpp)
lanewise_own_target(lanewise_studies)
lanewise_add_unit(lanewise_studies kernels HOT ${studies} OPTIONS --extended-lambda)
lanewise_add_unit(lanewise_studies runner COLD answers.cpp runner.cpp)
target_link_libraries(lanewise_studies PUBLIC lanewise_report)

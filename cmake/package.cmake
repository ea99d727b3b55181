include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/lanewise)
install(TARGETS lanewise EXPORT lanewise-targets)
install(DIRECTORY include/lanewise TYPE INCLUDE)
install(EXPORT lanewise-targets NAMESPACE lanewise:: DESTINATION ${package_folder})
write_basic_package_version_file(lanewise-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/lanewise-config.cmake cmake/cuda20.cmake cmake/checks.cmake cmake/check_test.sh
              ${PROJECT_BINARY_DIR}/lanewise-config-version.cmake DESTINATION ${package_folder})
install(FILES LICENSE TYPE DOC)

# A project that fetches us gets lanewise_add_check too.
include(${CMAKE_CURRENT_LIST_DIR}/checks.cmake)
if(LANEWISE_LAB)
  set(flags_header ${PROJECT_SOURCE_DIR}/sim/host/build_flags.hpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${flags_header})
  file(STRINGS ${flags_header} host_flags REGEX "\"-Xcompiler=")
  list(TRANSFORM host_flags REPLACE ".*\"-Xcompiler=([^\"]*)\".*" "\\1")
  string(REPLACE "," ";" host_flags "${host_flags}")
  set_property(GLOBAL PROPERTY LANEWISE_HOST_FLAGS ${host_flags})

  add_library(lanewise::host_hooks ALIAS lanewise_host_hooks)
  add_executable(lanewise::command IMPORTED GLOBAL)
  set_property(TARGET lanewise::command
               PROPERTY IMPORTED_LOCATION ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/lanewise)

  file(RELATIVE_PATH package_to_bin
       ${CMAKE_INSTALL_FULL_LIBDIR}/cmake/lanewise ${CMAKE_INSTALL_FULL_BINDIR})
  configure_file(cmake/lanewise-lab.cmake.in lanewise-lab.cmake @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/lanewise-lab.cmake DESTINATION ${package_folder})
endif()

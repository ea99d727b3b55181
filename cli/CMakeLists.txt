add_executable(lanewise_command main.cpp study_command.cpp)
lanewise_own_target(lanewise_command)
target_link_libraries(lanewise_command PRIVATE lanewise_studies CLI11::CLI11)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(lanewise_command PROPERTIES
  OUTPUT_NAME lanewise INSTALL_RPATH $ORIGIN/${bin_to_lib})
install(TARGETS lanewise_command)

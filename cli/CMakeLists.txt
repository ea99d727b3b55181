add_executable(lanewise_command
  check_command.cpp compare_command.cpp main.cpp program_options.cpp study_command.cpp)
lanewise_own_target(lanewise_command)
lanewise_compile_by_folder(lanewise_command)
# It only parses flags and prints, and optimising CLI11 would lengthen every first build.
target_compile_options(lanewise_command PRIVATE -O0)
target_link_libraries(lanewise_command PRIVATE lanewise_studies CLI11::CLI11)
add_dependencies(lanewise_command lanewise_capture lanewise_stand_in)
set_target_properties(lanewise_command PROPERTIES
  OUTPUT_NAME lanewise INSTALL_RPATH $ORIGIN/${bin_to_lib})
install(TARGETS lanewise_command)

# These are built as `lanewise check` builds a program's host code, by the same flags.
set(flags_header ${PROJECT_SOURCE_DIR}/sim/host/build_flags.hpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${flags_header})
file(STRINGS ${flags_header} instrumentation REGEX "\"-Xcompiler=")
list(TRANSFORM instrumentation REPLACE ".*\"-Xcompiler=([^\"]*)\".*" "\\1")
string(REPLACE "," ";" instrumentation "${instrumentation}")

add_executable(host_tests)
lanewise_own_target(host_tests)
lanewise_add_unit(host_tests observed COLD
  access_test.cpp heap_test.cpp library_test.cpp ordering_test.cpp process_test.cpp recorder.cpp
  OPTIONS -g1 -fopenmp ${instrumentation})
lanewise_add_unit(host_tests bounded COLD objects_test.cpp OPTIONS -g -Og ${instrumentation})
target_link_libraries(host_tests PRIVATE
  lanewise_host_hooks lanewise_host_objects GTest::gtest_main GTest::gmock)
target_link_options(host_tests PRIVATE -fopenmp)
gtest_discover_tests(host_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

add_executable(host_uninstrumented)
lanewise_own_target(host_uninstrumented)
lanewise_add_unit(host_uninstrumented uninstrumented COLD uninstrumented.cpp OPTIONS -g -fopenmp)
target_link_libraries(host_uninstrumented PRIVATE lanewise_host_objects)
target_link_options(host_uninstrumented PRIVATE -fopenmp)
add_dependencies(host_uninstrumented lanewise_host_hooks)
add_test(NAME HostProcess.UninstrumentedProgramsAreLeftAlone
         COMMAND ${CMAKE_COMMAND} -E env LD_PRELOAD=./$<TARGET_FILE_NAME:lanewise_host_hooks>
                 sh -c "echo piped | cat && \"$0\"" $<TARGET_FILE:host_uninstrumented>
         WORKING_DIRECTORY ${private_folder})

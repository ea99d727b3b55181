include(GoogleTest)

# Sources named .cu that also make sense without a GPU are compiled as C++ when there is no CUDA.
set(dual_sources library/algorithm_test.cu library/huge_test.cu)
add_executable(library_tests ${dual_sources} support/backends.cpp support/instruction_set.cpp
  library/bad_input_test.cpp library/exact_test.cpp library/gather_test.cpp library/half_test.cpp
  library/large_gather_test.cpp library/reduction_cases_test.cpp
  library/reduction_properties_test.cpp library/reverse_test.cpp library/segments_test.cpp
  library/threads_test.cpp library/view_test.cpp)
target_link_libraries(library_tests PRIVATE hwy::hwy mpfr TBB::tbb)
# The CPU tests again, on each instruction set below the best.
foreach(set AVX2 SSE4 portable)
  set(run library_tests --gtest_brief=1)
  add_test(NAME simd.${set} COMMAND ${run} --gtest_filter=*/cpu-Huge*:Algorithm*:*Large*)
  add_test(NAME simd_large.${set} COMMAND ${run} --gtest_filter=*.Large*/cpu)
  set_tests_properties(simd.${set} simd_large.${set} PROPERTIES COST 100
    ENVIRONMENT LANEWISE_TEST_SIMD=${set} SKIP_REGULAR_EXPRESSION "not a lesser instruction set")
endforeach()
set(test_programs library_tests)

if(LANEWISE_CUDA)
  target_sources(library_tests PRIVATE library/collective_test.cu library/runtime_test.cu)
  target_link_libraries(library_tests PRIVATE CUDA::cudart)
  target_compile_definitions(library_tests PRIVATE LANEWISE_TEST_CUDA)
else()
  set_source_files_properties(${dual_sources} PROPERTIES LANGUAGE CXX)
endif()

if(LANEWISE_LAB)
  add_executable(lab_tests
    lab/engine_test.cu lab/report_test.cpp lab/statistics_test.cpp lab/studies_test.cpp)
  target_link_libraries(lab_tests PRIVATE lanewise_studies)
  list(APPEND test_programs lab_tests)

  add_executable(sim_tests sim/parser_test.cpp sim/source_text_test.cpp)
  target_link_libraries(sim_tests PRIVATE lanewise_sim lanewise_lab)
  target_compile_definitions(sim_tests PRIVATE
    LANEWISE_SAMPLE_PTX="${CMAKE_CURRENT_SOURCE_DIR}/sim/sample.ptx")
  list(APPEND test_programs sim_tests)

  # The GPU tests again, on the simulator: all but those of graphs, of huge arrays, of work that the
  # host must wait for, and of running out of memory.
  function(add_simulated_test name program filter)
    add_test(NAME simulated.${name}
             COMMAND lanewise_command check $<TARGET_FILE:${program}> -- --gtest_filter=${filter})
    set_tests_properties(simulated.${name} PROPERTIES FAIL_REGULAR_EXPRESSION SKIPPED LABELS simulated)
  endfunction()
  foreach(suite Algorithm BadInput Exact Gather LargeGather ReductionCases ReductionProperties
                Reverse Segments)
    add_simulated_test(${suite} library_tests ${suite}.*/gpu)
  endforeach()
  add_simulated_test(Collective library_tests Collective.*)
  add_simulated_test(Runtime library_tests Runtime.*-*Capture*)

  include(end_to_end/tests.cmake)
endif()

foreach(program ${test_programs})
  lanewise_own_target(${program})
  lanewise_compile_by_folder(${program})
  target_link_libraries(${program} PRIVATE lanewise GTest::gtest_main GTest::gmock)
  # Optimising the tests' own host code takes longer than it saves, but for the huge arrays.
  target_compile_options(${program} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
  gtest_discover_tests(${program} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_FILTER -Huge*)
endforeach()
gtest_discover_tests(library_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_FILTER Huge*
                     PROPERTIES LABELS huge RESOURCE_LOCK memory)

add_library(lanewise_lab STATIC
  check/check.cpp check/host_lines.cpp check/print.cpp check/result_use.cpp check/vector_lines.cpp
  compare/captured_launch.cpp compare/captured_trial.cpp compare/compare.cpp compare/json.cpp
  compare/kernel_source.cpp compare/machine_code.cpp compare/mapped_file.cpp compare/name_hints.cpp
  compare/pairing.cpp compare/relations.cpp
  compare/pointer_use.cpp compare/print.cpp compare/recording.cpp compare/replay.cpp
  compare/replay_process.cpp compare/replayed_kernel.cpp compare/stale_answers.cpp
  engine/comparison.cpp engine/cpu_machine.cpp engine/engine.cpp engine/gpu_machine.cu
  engine/host_copy.cpp engine/machine.cpp engine/placement.cpp engine/result.cpp engine/sampling.cpp
  engine/statistics.cpp
  program/build_cache.cpp program/compile.cpp program/preload.cpp program/process.cpp
  program/source_text.cpp program/tokens.cpp program/toolkit.cpp
  report/conclusion.cpp report/console.cpp report/html.cpp report/json.cpp report/plot.cpp
  report/report_file.cpp report/text.cpp)
lanewise_own_target(lanewise_lab)
lanewise_compile_by_folder(lanewise_lab)
# Optimising all its text handling fully would lengthen every first build.
target_compile_options(lanewise_lab PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O2>)
set_source_files_properties(program/preload.cpp PROPERTIES
  COMPILE_DEFINITIONS LANEWISE_BIN_TO_LIB="${bin_to_lib}")
if(NOT SKBUILD)  # a wheel's compiler is gone once it is built
  set_source_files_properties(program/toolkit.cpp PROPERTIES
    COMPILE_DEFINITIONS LANEWISE_NVCC="${CMAKE_CUDA_COMPILER}")
endif()
target_link_libraries(lanewise_lab
  PUBLIC lanewise lanewise_debug lanewise_sim CUDA::cudart fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE hwy::hwy)

# Preloaded into the user's program. It exports only the runtime's functions that it follows.
add_library(lanewise_capture MODULE capture/hooks.cpp capture/recorder.cpp capture/snapshot_store.cpp)
lanewise_own_target(lanewise_capture)
lanewise_compile_by_folder(lanewise_capture)
target_include_directories(lanewise_capture PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(lanewise_capture
  PRIVATE lanewise_debug lanewise_sim CUDA::cudart nlohmann_json::nlohmann_json)
set_target_properties(lanewise_capture PROPERTIES OUTPUT_NAME lanewise-capture)
install(TARGETS lanewise_capture LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})

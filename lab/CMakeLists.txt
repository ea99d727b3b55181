add_library(lanewise_lab STATIC
  check/check.cpp check/host_lines.cpp check/print.cpp check/result_use.cpp check/vector_lines.cpp
  engine/comparison.cpp engine/cpu_machine.cpp engine/engine.cpp engine/gpu_machine.cu
  engine/machine.cpp engine/placement.cpp engine/result.cpp engine/sampling.cpp
  engine/statistics.cpp
  program/build_cache.cpp program/compile.cpp program/process.cpp program/simulator.cpp
  program/source_text.cpp program/tokens.cpp
  report/conclusion.cpp report/console.cpp report/json.cpp report/text.cpp)
lanewise_own_target(lanewise_lab)
target_compile_definitions(lanewise_lab PRIVATE
  LANEWISE_BIN_TO_LIB="${bin_to_lib}" LANEWISE_NVCC="${CMAKE_CUDA_COMPILER}")
target_link_libraries(lanewise_lab
  PUBLIC lanewise lanewise_debug lanewise_sim CUDA::cudart fmt::fmt nlohmann_json::nlohmann_json)

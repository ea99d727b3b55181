add_library(lanewise_lab STATIC
  engine/comparison.cpp engine/cpu_machine.cpp engine/engine.cpp engine/gpu_machine.cu
  engine/machine.cpp engine/placement.cpp engine/result.cpp engine/sampling.cpp
  engine/statistics.cpp
  report/conclusion.cpp report/console.cpp report/json.cpp report/text.cpp)
lanewise_own_target(lanewise_lab)
target_link_libraries(lanewise_lab
  PUBLIC lanewise CUDA::cudart fmt::fmt-header-only nlohmann_json::nlohmann_json)

add_library(lanewise_studies STATIC
  aliasing.cu divergence.cu reduce.cu reverse.cu runner.cpp shared_memory.cu)
lanewise_own_target(lanewise_studies)
target_link_libraries(lanewise_studies PUBLIC lanewise_lab)

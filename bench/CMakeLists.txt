# Only this file sees the peers' headers: the library is raced as its users build it.
add_library(lanewise_peers STATIC peers.cu)
lanewise_own_target(lanewise_peers)
target_include_directories(lanewise_peers PRIVATE ${LANEWISE_PEER_CCCL})
target_link_libraries(lanewise_peers PRIVATE lanewise)

# run.py loads it, and brings PyTorch and CuPy into the same process.
add_library(lanewise-bench MODULE
  cases.cpp exact_cases.cpp frameworks.cpp listed.cpp main.cpp parity_map.cu patterns.cpp race.cpp
  standard.cpp sweep.cpp)
set_source_files_properties(standard.cpp PROPERTIES COMPILE_OPTIONS "-march=native;-fopenmp-simd")
lanewise_own_target(lanewise-bench)
lanewise_compile_by_folder(lanewise-bench)
target_link_libraries(lanewise-bench PRIVATE lanewise_lab lanewise_peers CLI11::CLI11 TBB::tbb)

# Only this file sees the peers' headers: the library is raced as its users build it.
add_library(lanewise_peers STATIC peers.cu)
lanewise_own_target(lanewise_peers)
target_include_directories(lanewise_peers PRIVATE ${LANEWISE_PEER_CCCL})
target_link_libraries(lanewise_peers PRIVATE lanewise)

add_executable(lanewise-bench main.cpp race.cpp whole_arrays.cu)
lanewise_own_target(lanewise-bench)
target_link_libraries(lanewise-bench PRIVATE lanewise_lab lanewise_peers CLI11::CLI11)

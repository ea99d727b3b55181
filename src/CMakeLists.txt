add_library(lanewise SHARED
  core/checks.cpp core/exact.cpp core/gather.cpp core/reductions.cpp core/reverse.cpp
  core/segments.cpp
  cpu/exact.cpp cpu/gather.cpp cpu/gather_partitioned.cpp cpu/run_writer.cpp cpu/reduce.cpp
  cpu/processor.cpp cpu/reverse.cpp cpu/segments.cpp cpu/threads.cpp)
add_library(lanewise::lanewise ALIAS lanewise)
lanewise_own_target(lanewise)
target_link_libraries(lanewise PRIVATE hwy::hwy TBB::tbb)
# The kernels keep vectors in arrays, which those of SVE and RVV do not allow.
target_compile_definitions(lanewise PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")

if(LANEWISE_CUDA)
  target_sources(lanewise PRIVATE
    gpu/call.cpp gpu/exact.cu gpu/gather.cu gpu/reduce.cu gpu/reverse.cu gpu/segments.cu)
  target_link_libraries(lanewise PRIVATE CUDA::cudart)
else()
  target_sources(lanewise PRIVATE gpu/absent.cpp)
endif()

target_include_directories(lanewise
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE .)
target_compile_features(lanewise PUBLIC cxx_std_20)
# cxx_std_20 reaches CUDA sources only in a project that has enabled C++ too.
target_compile_options(lanewise INTERFACE
  $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--extended-lambda>
  $<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<CXX_COMPILER_ID:>,$<NOT:$<BOOL:$<TARGET_PROPERTY:CUDA_STANDARD>>>>:-std=c++20>)
# Releases keep source compatibility, not binary, so each has its own soname.
set_target_properties(lanewise PROPERTIES VERSION ${PROJECT_VERSION})

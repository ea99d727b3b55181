add_library(lanewise SHARED
  core/checks.cpp core/gather.cpp core/reductions.cpp core/reverse.cpp core/segments.cpp
  cpu/gather.cpp cpu/reduce.cpp cpu/reverse.cpp)
add_library(lanewise::lanewise ALIAS lanewise)
lanewise_own_target(lanewise)

if(LANEWISE_CUDA)
  target_sources(lanewise PRIVATE gpu/call.cpp gpu/gather.cu gpu/reduce.cu gpu/reverse.cu gpu/segments.cu)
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

# A project of its own: it finds an installed Lanewise as yours would.
cmake_minimum_required(VERSION 3.25)
project(lanewise_examples LANGUAGES CXX CUDA)

find_package(lanewise REQUIRED)
# Shared, so that `lanewise check` can run them. Its target lets them find it in any folder.
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
find_package(CUDAToolkit REQUIRED)

add_executable(rows rows.cpp)
add_executable(own_kernel own_kernel.cu)
add_executable(stream_segments stream_segments.cu)
add_executable(tutorial tutorial/library.cu)

target_link_libraries(rows PRIVATE lanewise::lanewise)
foreach(example own_kernel stream_segments tutorial)
  target_link_libraries(${example} PRIVATE lanewise::lanewise CUDA::cudart)
endforeach()

find_path(STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb)
if(STB_INCLUDE_DIR)
  add_executable(photo photo.cu stb.cpp)
  target_include_directories(photo SYSTEM PRIVATE ${STB_INCLUDE_DIR})
  target_link_libraries(photo PRIVATE lanewise::lanewise CUDA::cudart)
endif()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI COMPONENTS CXX)
if(MPI_FOUND)
  add_executable(ranks ranks.cpp)
  target_link_libraries(ranks PRIVATE lanewise::lanewise MPI::MPI_CXX)
endif()

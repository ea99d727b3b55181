# A project whose GoogleTest cases also run under `lanewise check`, with no GPU.
cmake_minimum_required(VERSION 3.25)
project(smoothing LANGUAGES CXX CUDA)

find_package(CUDAToolkit REQUIRED)
find_package(GTest REQUIRED)
enable_testing()

add_library(smooth smooth.cu)
target_link_libraries(smooth PRIVATE CUDA::cudart)
add_executable(smooth_test smooth_test.cpp)
target_link_libraries(smooth_test PRIVATE smooth GTest::gtest_main)

find_package(lanewise REQUIRED)
lanewise_add_check(smooth_test GTEST)

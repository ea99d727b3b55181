# pip's build takes NVIDIA's compiler wheels, as the result must suit the runtime's wheel.
if(NOT CMAKE_CUDA_COMPILER AND "$ENV{CUDACXX}" STREQUAL "")
  find_program(wheel_nvcc nvcc PATH_SUFFIXES nvidia/cu13/bin REQUIRED)
  set(CMAKE_CUDA_COMPILER ${wheel_nvcc} CACHE FILEPATH "")
  cmake_path(SET toolkit NORMALIZE ${wheel_nvcc}/../..)
  if(NOT EXISTS ${toolkit}/lib64 AND EXISTS ${toolkit}/lib/libcudart.so.13)
    # Wheels cannot hold the links that nvcc and the linker look for.
    file(CREATE_LINK lib ${toolkit}/lib64 SYMBOLIC)
    file(CREATE_LINK libcudart.so.13 ${toolkit}/lib/libcudart.so SYMBOLIC)
  endif()
endif()

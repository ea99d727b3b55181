# pip's build takes NVIDIA's compiler wheels, as the result must suit the runtime's wheel.
if(NOT CMAKE_CUDA_COMPILER AND "$ENV{CUDACXX}" STREQUAL "")
  execute_process(COMMAND ${Python_EXECUTABLE} -c "import sys; print(*sys.path, sep=';', end='')"
                  OUTPUT_VARIABLE site_folders COMMAND_ERROR_IS_FATAL ANY)
  list(TRANSFORM site_folders APPEND /nvidia/cu13/bin)
  find_program(wheel_nvcc nvcc HINTS ${site_folders} NO_CMAKE_PATH NO_CMAKE_ENVIRONMENT_PATH REQUIRED)
  set(CMAKE_CUDA_COMPILER ${wheel_nvcc} CACHE FILEPATH "")
  cmake_path(SET toolkit NORMALIZE ${wheel_nvcc}/../..)
  if(NOT EXISTS ${toolkit}/lib64 AND EXISTS ${toolkit}/lib/libcudart.so.13)
    # Wheels cannot hold the links that nvcc and the linker look for.
    file(CREATE_LINK lib ${toolkit}/lib64 SYMBOLIC)
    file(CREATE_LINK libcudart.so.13 ${toolkit}/lib/libcudart.so SYMBOLIC)
  endif()
endif()

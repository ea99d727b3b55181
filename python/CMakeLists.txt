# Built by pip, through scikit-build-core. It installs into the package's folder.
if(NOT CUDAToolkit_VERSION_MAJOR EQUAL 13)
  message(FATAL_ERROR "The Python package needs CUDA 13, and ${CMAKE_CUDA_COMPILER} is from "
          "${CUDAToolkit_VERSION}. Without CUDACXX, pip fetches a compiler.")
endif()
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)
find_program(PATCHELF patchelf REQUIRED)

nanobind_add_module(_core STABLE_ABI NOMINSIZE NB_DOMAIN lanewise NB_SUPPRESS_WARNINGS
                    src/bools.cu src/takeover_kernels.cu)
lanewise_own_target(_core)
lanewise_add_unit(_core module HOT
  src/array.cpp src/axes.cpp src/call.cpp src/device_guard.cpp src/framework.cpp
  src/item_types.cpp src/module.cpp src/moves.cpp src/reductions.cpp src/scans.cpp src/scatters.cpp
  src/routing.cpp src/segments.cpp src/takeover.cpp src/xla_handlers.cpp)
target_link_libraries(_core PRIVATE lanewise CUDA::cudart)

install(TARGETS _core DESTINATION . COMPONENT wheel)
install(TARGETS lanewise_launcher COMPONENT wheel)
install(TARGETS lanewise LIBRARY DESTINATION lib COMPONENT wheel NAMELINK_SKIP)
set(private lanewise_study_command lanewise_check_command lanewise_compare_command
            lanewise_capture lanewise_host_hooks lanewise_stand_in lanewise_python_simulator
            lanewise_driver_alias lanewise_unversioned_driver_alias)
install(TARGETS ${private} DESTINATION ${private_install_folder} COMPONENT wheel)
install(DIRECTORY ../lab/python DESTINATION ${private_install_folder} COMPONENT wheel
        PATTERN __pycache__ EXCLUDE)
list(TRANSFORM private REPLACE ".+" "[[$<TARGET_FILE:\\0>]]" OUTPUT_VARIABLE built)
list(JOIN built " " built)
install(CODE "set(patchelf [[${PATCHELF}]])
              set(built ${built})"
        COMPONENT wheel)
install(SCRIPT bundle.cmake COMPONENT wheel)

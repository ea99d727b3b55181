# An installed package is taken first, and otherwise a pinned release is fetched.
include(FetchContent)

macro(lanewise_require package least_version repository tag)
  FetchContent_Declare(${package} GIT_REPOSITORY https://github.com/${repository}.git GIT_TAG ${tag}
                       GIT_SHALLOW ON SYSTEM FIND_PACKAGE_ARGS ${least_version} CONFIG)
  FetchContent_MakeAvailable(${package})
endmacro()

if(LANEWISE_LAB)
  set(FMT_INSTALL OFF)
  lanewise_require(fmt 9 fmtlib/fmt 10.2.1)
  lanewise_require(CLI11 2.1 CLIUtils/CLI11 v2.4.2)
  lanewise_require(nlohmann_json 3.11 nlohmann/json v3.11.3)
endif()
if(LANEWISE_TESTS)
  set(INSTALL_GTEST OFF)
  lanewise_require(GTest 1.12 google/googletest v1.15.2)
endif()

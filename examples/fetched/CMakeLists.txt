# A project that builds Lanewise as part of itself. Configure it with -DLANEWISE_URL=<a git URL>.
cmake_minimum_required(VERSION 3.25)
project(fetched_example LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(lanewise GIT_REPOSITORY ${LANEWISE_URL} GIT_TAG main)
FetchContent_MakeAvailable(lanewise)

add_executable(rows ../rows.cpp)
target_link_libraries(rows PRIVATE lanewise::lanewise)

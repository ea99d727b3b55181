include(${CMAKE_CURRENT_LIST_DIR}/cuda20.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/lanewise-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/lanewise-lab.cmake OPTIONAL)
include(${CMAKE_CURRENT_LIST_DIR}/checks.cmake)

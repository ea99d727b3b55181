find_library(DW_LIBRARY dw REQUIRED)

add_library(lanewise_debug STATIC object.cpp types.cpp)
lanewise_own_target(lanewise_debug)
target_link_libraries(lanewise_debug PRIVATE ${DW_LIBRARY} ${CMAKE_DL_LIBS})

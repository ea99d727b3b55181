add_library(lanewise_debug STATIC object.cpp types.cpp)
lanewise_own_target(lanewise_debug)
target_link_libraries(lanewise_debug PRIVATE ${dw_library} ${CMAKE_DL_LIBS})

include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/lanewise)
install(TARGETS lanewise EXPORT lanewise-targets)
install(DIRECTORY include/lanewise TYPE INCLUDE)
install(EXPORT lanewise-targets NAMESPACE lanewise:: DESTINATION ${package_folder})
write_basic_package_version_file(lanewise-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/lanewise-config.cmake cmake/cuda20.cmake
              ${PROJECT_BINARY_DIR}/lanewise-config-version.cmake DESTINATION ${package_folder})
install(FILES LICENSE TYPE DOC)

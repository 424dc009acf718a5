# `cmake --install`: the library, its headers, the program and a package for find_package.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

file(RELATIVE_PATH program_to_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(breakeven_program PROPERTIES INSTALL_RPATH ${origin}/${program_to_library})
set_target_properties(breakeven PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS breakeven EXPORT breakeven INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS breakeven_program)
install(DIRECTORY include/breakeven TYPE INCLUDE)
install(FILES LICENSE NOTICES.md TYPE DOC)

# The public headers need no other package, so the exported target is the whole configuration.
set(package_destination ${CMAKE_INSTALL_LIBDIR}/cmake/breakeven)
install(EXPORT breakeven NAMESPACE breakeven:: FILE breakevenConfig.cmake
        DESTINATION ${package_destination})
write_basic_package_version_file(breakevenConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/breakevenConfigVersion.cmake DESTINATION ${package_destination})

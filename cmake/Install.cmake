# What is installed besides the targets. Every path in it is relative to the file that holds it, so the tree can move.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/gpuprim)
set(doc_folder ${CMAKE_INSTALL_DATAROOTDIR}/doc/gpuprim)
set(generated ${PROJECT_BINARY_DIR}/to-install)

write_basic_package_version_file(${generated}/gpuprimConfigVersion.cmake COMPATIBILITY SameMajorVersion)

set(pc_folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH pc_to_prefix ${pc_folder} ${CMAKE_INSTALL_PREFIX}/)
file(RELATIVE_PATH pc_to_include ${pc_folder} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
string(REGEX REPLACE "/$" "" pc_to_prefix "${pc_to_prefix}")
configure_file(cmake/gpuprim.pc.in ${generated}/gpuprim.pc @ONLY)

install(FILES LICENSE NOTICE DESTINATION ${doc_folder} COMPONENT gpuprim_runtime)
install(DIRECTORY docs/ DESTINATION ${doc_folder} COMPONENT gpuprim_development)
install(DIRECTORY include/gpuprim TYPE INCLUDE COMPONENT gpuprim_development)
install(EXPORT gpuprim NAMESPACE gpuprim:: FILE gpuprimTargets.cmake DESTINATION ${package_folder}
        COMPONENT gpuprim_development)
install(FILES cmake/gpuprimConfig.cmake ${generated}/gpuprimConfigVersion.cmake DESTINATION ${package_folder}
        COMPONENT gpuprim_development)
install(FILES ${generated}/gpuprim.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT gpuprim_development)

# A component of its own, so that nothing else needs MPI.
if(TARGET gpuprim_mpi)
  configure_file(cmake/gpuprim-mpi.pc.in ${generated}/gpuprim-mpi.pc @ONLY)
  install(EXPORT gpuprim_mpi NAMESPACE gpuprim:: FILE gpuprimMpiTargets.cmake DESTINATION ${package_folder}
          COMPONENT gpuprim_mpi)
  install(FILES ${generated}/gpuprim-mpi.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT gpuprim_mpi)
endif()

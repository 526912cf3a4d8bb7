if(NOT TARGET gpuprim_cpu OR NOT TARGET gpuprim_tool)
  gpuprim_leave_out("the tests of installing" "they need the cpu plugin and the gpuprim command")
  return()
endif()

set(environment
    BUILD=${PROJECT_BINARY_DIR} CONFIG=$<CONFIG> VERSION=${PROJECT_VERSION} WORK=${CMAKE_CURRENT_BINARY_DIR}/work
    BINDIR=${CMAKE_INSTALL_BINDIR} LIBDIR=${CMAKE_INSTALL_LIBDIR} INCLUDEDIR=${CMAKE_INSTALL_INCLUDEDIR}
    CMAKE=${CMAKE_COMMAND} CPACK=${CMAKE_CPACK_COMMAND} CMAKE_GENERATOR=${CMAKE_GENERATOR}
    CC=${CMAKE_C_COMPILER} CXX=${CMAKE_CXX_COMPILER} CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER})

set(on_the_prefix cc pkg_config find_package find_package_cpp cargo plugin)
if(GPUPRIM_MPIRUN)
  list(APPEND on_the_prefix mpi)
  list(APPEND environment MPIRUN=${GPUPRIM_MPIRUN} MPICC=${MPI_C_COMPILER})
endif()
foreach(route prefix ${on_the_prefix} tarball deb fetch_content)
  add_test(NAME install.${route} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/routes.sh ${route})
  set_tests_properties(install.${route} PROPERTIES ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77)
endforeach()

list(TRANSFORM on_the_prefix PREPEND install.)
set_tests_properties(install.prefix PROPERTIES FIXTURES_SETUP moved_prefix)
set_tests_properties(${on_the_prefix} PROPERTIES FIXTURES_REQUIRED moved_prefix)
set_tests_properties(install.cargo install.tarball install.deb install.fetch_content PROPERTIES LABELS slow)
set_tests_properties(install.fetch_content PROPERTIES TIMEOUT 3600)
if(GPUPRIM_MPIRUN)
  set_tests_properties(install.mpi PROPERTIES LABELS slow RESOURCE_LOCK mpirun)
endif()

option(GPUPRIM_BUILD_MPI "Build libgpuprim_mpi, if MPI is found" ${PROJECT_IS_TOP_LEVEL})
if(NOT GPUPRIM_BUILD_MPI)
  return()
endif()

find_package(MPI 3.0 QUIET COMPONENTS C)
if(NOT MPI_C_FOUND)
  gpuprim_leave_out("libgpuprim_mpi" "MPI was not found (Debian: libopenmpi-dev)")
  return()
endif()

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/gpuprim_mpi.map)

add_library(gpuprim_mpi SHARED call.cpp fold.cpp histogram.cpp sort.cpp team.cpp top_k.cpp transfer.cpp)
add_library(gpuprim::mpi ALIAS gpuprim_mpi)
# Once installed, it gets MPI from gpuprimConfig.cmake, in a language that the consumer has.
target_link_libraries(gpuprim_mpi PUBLIC gpuprim $<BUILD_INTERFACE:MPI::MPI_C> PRIVATE gpuprim_support ${CMAKE_DL_LIBS})
# Otherwise mpi.h brings MPI's old C++ bindings, which need a library of their own, into every C++ file.
target_compile_definitions(gpuprim_mpi PUBLIC "$<BUILD_INTERFACE:OMPI_SKIP_MPICXX;MPICH_SKIP_MPICXX>")
# MPI keeps the address of a callback, so the library is never unloaded.
target_link_options(gpuprim_mpi PRIVATE LINKER:--version-script=${exports} LINKER:--no-undefined-version LINKER:-z,defs
                                        LINKER:-z,nodelete)
set_target_properties(gpuprim_mpi PROPERTIES EXPORT_NAME mpi VERSION ${PROJECT_VERSION}
                                             SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${exports})
install(TARGETS gpuprim_mpi EXPORT gpuprim_mpi LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT gpuprim_mpi)

# For the tests, whose options are Open MPI's.
execute_process(COMMAND ${MPIEXEC_EXECUTABLE} --version OUTPUT_VARIABLE launcher_version ERROR_QUIET)
if(launcher_version MATCHES "Open ?(MPI|RTE)")
  set(GPUPRIM_MPIRUN ${MPIEXEC_EXECUTABLE} PARENT_SCOPE)
endif()

# What find_package(gpuprim) reads. It gives the targets gpuprim::gpuprim and gpuprim::headers, and gpuprim_PLUGIN_DIR.
include("${CMAKE_CURRENT_LIST_DIR}/gpuprimTargets.cmake")
get_filename_component(gpuprim_PLUGIN_DIR "${CMAKE_CURRENT_LIST_DIR}/../../gpuprim" REALPATH)

# The component mpi gives gpuprim::mpi. MPI is looked for only then.
set(gpuprim_mpi_FOUND FALSE)
if(DEFINED gpuprim_FIND_REQUIRED_mpi AND EXISTS "${CMAKE_CURRENT_LIST_DIR}/gpuprimMpiTargets.cmake")
  # For C++, MPI's target also has the library that mpi.h needs there.
  set(_gpuprim_language C)
  if(CMAKE_CXX_COMPILER_LOADED)
    set(_gpuprim_language CXX)
  endif()
  find_package(MPI QUIET COMPONENTS ${_gpuprim_language})
  if(MPI_${_gpuprim_language}_FOUND)
    include("${CMAKE_CURRENT_LIST_DIR}/gpuprimMpiTargets.cmake")
    set_property(TARGET gpuprim::mpi APPEND PROPERTY INTERFACE_LINK_LIBRARIES MPI::MPI_${_gpuprim_language})
    set(gpuprim_mpi_FOUND TRUE)
  endif()
endif()

foreach(_gpuprim_component IN LISTS gpuprim_FIND_COMPONENTS)
  if(gpuprim_FIND_REQUIRED_${_gpuprim_component} AND NOT gpuprim_${_gpuprim_component}_FOUND)
    set(gpuprim_FOUND FALSE)
    string(CONCAT gpuprim_NOT_FOUND_MESSAGE "The component ${_gpuprim_component} is missing. The only one is mpi, "
                  "which needs an MPI, and a gpuprim that was built with it.")
  endif()
endforeach()

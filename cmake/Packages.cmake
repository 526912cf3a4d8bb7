# What cpack makes: a tarball and a Debian package.

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/CheckPackagingTools.cmake)
set(CPACK_PACKAGE_FILE_NAME gpuprim-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The gpuprim authors" CACHE STRING "The maintainer that the Debian package names")
set(CPACK_PACKAGE_DESCRIPTION "Sort, scan, reduce, select, top-k and their kin, on CUDA, HIP, Vulkan or the CPU.
This package has the library, its plugins, its headers and the gpuprim command.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
# The benchmark is in neither component. Nor is the MPI library, which is tied to the MPI that it was built with.
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} gpuprim gpuprim_runtime /
                                 ${PROJECT_BINARY_DIR} gpuprim gpuprim_development /)

# For package_source.
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "^${PROJECT_SOURCE_DIR}/([.]git|build[^/]*)/")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
# Drivers are opened at run time, so dpkg-shlibdeps does not see them, and none is required.
if(TARGET gpuprim_vulkan)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libvulkan1)
endif()
if(TARGET gpuprim_cuda)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libcuda1 | libcuda.so.1")
endif()

include(CPack)

find_package(TBB 2021 QUIET)
# Not every package of Highway 1.0 has CMake files.
find_path(GPUPRIM_HIGHWAY_INCLUDE_DIR hwy/contrib/sort/vqsort.h)
find_library(GPUPRIM_HIGHWAY_LIBRARY hwy)
find_library(GPUPRIM_HIGHWAY_CONTRIB_LIBRARY hwy_contrib)

if(NOT TBB_FOUND)
  gpuprim_leave_out("the cpu plugin" "oneTBB was not found (Debian: libtbb-dev)")
  return()
endif()
if(NOT GPUPRIM_HIGHWAY_INCLUDE_DIR OR NOT GPUPRIM_HIGHWAY_LIBRARY OR NOT GPUPRIM_HIGHWAY_CONTRIB_LIBRARY)
  gpuprim_leave_out("the cpu plugin" "Highway was not found (Debian: libhwy-dev)")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
gpuprim_add_backend(cpu ${sources})
target_include_directories(gpuprim_cpu SYSTEM PRIVATE ${GPUPRIM_HIGHWAY_INCLUDE_DIR})
target_link_libraries(gpuprim_cpu PRIVATE TBB::tbb ${GPUPRIM_HIGHWAY_CONTRIB_LIBRARY} ${GPUPRIM_HIGHWAY_LIBRARY})
# Blocks are bytes that are read as many types. The other two flags let float loops vectorise, and change no value.
target_compile_options(gpuprim_cpu PRIVATE -fno-strict-aliasing -fno-math-errno -fno-trapping-math)

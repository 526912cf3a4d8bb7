# Host code that the GPU plugins share: the plans, the printer of preludes and the kernel cache.
find_path(GPUPRIM_XXHASH_INCLUDE_DIR xxhash.h)
if(NOT GPUPRIM_XXHASH_INCLUDE_DIR)
  gpuprim_leave_out("the GPU plugins" "xxhash.h was not found (Debian: libxxhash-dev)")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp plans/*.cpp)
add_library(gpuprim_gpu STATIC ${sources})
target_link_libraries(gpuprim_gpu PUBLIC gpuprim_support ${CMAKE_DL_LIBS})
target_include_directories(gpuprim_gpu SYSTEM PRIVATE ${GPUPRIM_XXHASH_INCLUDE_DIR})

file(GLOB kernel_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/plugins/simt/*
     ${PROJECT_SOURCE_DIR}/include/gpuprim/device/*.hpp)
gpuprim_embed(gpuprim_gpu simt_files ${kernel_files})

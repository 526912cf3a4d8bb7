find_path(GPUPRIM_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h HINTS $ENV{VULKAN_SDK}/include)
find_package(SPIRV-Tools-opt CONFIG QUIET)
find_package(glslang CONFIG QUIET)
if(NOT GPUPRIM_VULKAN_INCLUDE_DIR)
  gpuprim_leave_out("the vulkan plugin" "vulkan/vulkan_core.h was not found (Debian: libvulkan-dev)")
  return()
endif()
if(NOT TARGET glslang::glslang-default-resource-limits OR NOT TARGET SPIRV-Tools-opt)
  gpuprim_leave_out("the vulkan plugin"
                    "glslang 12 or SPIRV-Tools was not found (Debian: glslang-dev, glslang-tools, spirv-tools)")
  return()
endif()
if(NOT TARGET gpuprim_gpu)
  gpuprim_leave_out("the vulkan plugin" "it needs the code that the GPU plugins share")
  return()
endif()

# Only the example and the tests link the loader.
find_library(GPUPRIM_VULKAN_LIBRARY vulkan HINTS $ENV{VULKAN_SDK}/lib)

add_library(gpuprim_vulkan_headers INTERFACE)
target_include_directories(gpuprim_vulkan_headers SYSTEM INTERFACE ${GPUPRIM_VULKAN_INCLUDE_DIR})

gpuprim_add_backend(vulkan device.cpp driver.cpp glsl_parts.cpp glsl_source.cpp memory.cpp module.cpp
                    physical_device.cpp plugin.cpp queue.cpp spirv.cpp)
file(GLOB shader_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/shaders/*
     ${PROJECT_SOURCE_DIR}/include/gpuprim/device/*.glsl ${PROJECT_SOURCE_DIR}/plugins/simt/*.h)
gpuprim_embed(gpuprim_vulkan vulkan_files ${shader_files})
target_link_libraries(gpuprim_vulkan PRIVATE gpuprim_gpu gpuprim_vulkan_headers glslang::SPIRV
                                             glslang::glslang-default-resource-limits SPIRV-Tools-opt Threads::Threads)
target_link_options(gpuprim_vulkan PRIVATE LINKER:--gc-sections)

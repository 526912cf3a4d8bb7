# The wheel's build, which pyproject.toml starts. It puts the library and its plugins into gpuprim/lib/.
cmake_minimum_required(VERSION 3.22)
project(gpuprim_wheel LANGUAGES C CXX)

find_package(Python REQUIRED COMPONENTS Interpreter)
find_program(patchelf patchelf REQUIRED NO_CACHE)

# NVIDIA's wheels are build requirements. Without build isolation they may be missing, and a toolkit is searched for.
execute_process(COMMAND ${Python_EXECUTABLE} -c "import nvidia.cu13 as cuda; print(*cuda.__path__, sep=';', end='')"
                OUTPUT_VARIABLE cuda_wheels ERROR_QUIET)
foreach(folder IN LISTS cuda_wheels)
  if(NOT GPUPRIM_CUDA_ROOT AND EXISTS ${folder}/include/cuda.h AND EXISTS ${folder}/include/nvrtc.h)
    set(GPUPRIM_CUDA_ROOT ${folder})
  endif()
endforeach()
# That folder is temporary, so the plugin must not look for a library there.
set(GPUPRIM_NVRTC_FOLDER "")
set(GPUPRIM_BUILD_COMMAND OFF)

add_subdirectory(../.. gpuprim EXCLUDE_FROM_ALL)

if(NOT TARGET gpuprim_cpu)
  message(FATAL_ERROR "The wheel needs the cpu plugin; install oneTBB and Highway (Debian: libtbb-dev libhwy-dev)")
endif()

set(plugins "")
foreach(name cpu cuda hip vulkan)
  if(TARGET gpuprim_${name})
    list(APPEND plugins $<TARGET_FILE:gpuprim_${name}>)
  endif()
endforeach()
# The library depends on its plugins.
add_custom_target(gpuprim_wheel ALL)
add_dependencies(gpuprim_wheel gpuprim)

install(CODE "
  set(patchelf [[${patchelf}]])
  set(strip [[${CMAKE_STRIP}]])
  set(library [[$<TARGET_FILE:gpuprim>]])
  set(soname [[$<TARGET_SONAME_FILE_NAME:gpuprim>]])
  set(plugins [[${plugins}]])")
install(SCRIPT Bundle.cmake)

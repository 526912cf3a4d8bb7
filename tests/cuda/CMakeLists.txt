add_library(gpuprim_warp_checks STATIC warp_checks.cpp)
target_link_libraries(gpuprim_warp_checks PUBLIC gpuprim_support gpuprim_test_main)

if(TARGET gpuprim_fiber_scheduler)
  foreach(lanes 32 64)
    set(program gpuprim-device-header-tests-${lanes})
    add_executable(${program} device_headers_test.cpp warp_on_fibers.cpp)
    target_link_libraries(${program} PRIVATE gpuprim_warp_checks gpuprim_fiber_scheduler)
    target_compile_definitions(${program} PRIVATE GPUPRIM_LANE_COUNT=${lanes})
    target_compile_options(${program} PRIVATE -Wno-unknown-pragmas)
    add_test(NAME device-headers.${lanes}-lanes COMMAND ${program})
  endforeach()
endif()

if(TARGET gpuprim_gpu)
  add_executable(gpuprim-kernel-cache-tests kernel_cache_test.cpp)
  target_link_libraries(gpuprim-kernel-cache-tests PRIVATE gpuprim_gpu gpuprim_test_main)
  add_test(NAME kernel-cache COMMAND gpuprim-kernel-cache-tests)

  add_executable(gpuprim-engine-tests engine_test.cpp)
  target_link_libraries(gpuprim-engine-tests PRIVATE gpuprim_gpu gpuprim_test_main)
  add_test(NAME engine COMMAND gpuprim-engine-tests)
endif()

if(NOT TARGET gpuprim_cuda)
  return()
endif()

# A test of the plugin alone. The trailing arguments are the command.
function(add_cuda_test name)
  add_test(NAME cuda.${name} COMMAND ${ARGN})
  set_tests_properties(cuda.${name} PROPERTIES ENVIRONMENT "GPUPRIM_BACKEND=cuda;GPUPRIM_CACHE_DIR=${GPUPRIM_TEST_CACHE_DIR}")
endfunction()

if(TARGET reopen)
  add_cuda_test(reopen.gpu reopen $<TARGET_SONAME_FILE:gpuprim>)
  set_tests_properties(cuda.reopen.gpu PROPERTIES SKIP_RETURN_CODE 77 FAIL_REGULAR_EXPRESSION ".")
endif()

# With no GPU: on a mock of the driver, which is the only file in its folder and has no unversioned link.
set(mock_folder ${CMAKE_CURRENT_BINARY_DIR}/mock)
add_library(gpuprim_mock_driver SHARED mock_driver.cpp)
target_link_libraries(gpuprim_mock_driver PUBLIC gpuprim_cuda_headers gpuprim_support)
set_target_properties(gpuprim_mock_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1 CXX_VISIBILITY_PRESET default
                                                     LIBRARY_OUTPUT_DIRECTORY ${mock_folder})

add_executable(gpuprim-cuda-mock-tests compile_test.cpp plugin_test.cpp)
target_link_libraries(gpuprim-cuda-mock-tests PRIVATE gpuprim gpuprim_mock_driver gpuprim_test_main ${CMAKE_DL_LIBS})
# An RPATH, unlike a RUNPATH, comes before a real driver in LD_LIBRARY_PATH.
target_link_options(gpuprim-cuda-mock-tests PRIVATE LINKER:--disable-new-dtags)
add_dependencies(gpuprim-cuda-mock-tests gpuprim_cuda)
add_cuda_test(plugin gpuprim-cuda-mock-tests --test-suite=plugin)
foreach(target sm_75 sm_90 sm_120)
  add_cuda_test(compile.${target} gpuprim-cuda-mock-tests --test-case=*${target})
  set_tests_properties(cuda.compile.${target} PROPERTIES LABELS slow)
endforeach()

if(TARGET gpuprim_tool)
  target_sources(gpuprim-cuda-mock-tests PRIVATE precompile_test.cpp)
  set_property(SOURCE precompile_test.cpp PROPERTY COMPILE_DEFINITIONS TOOL_FILE="$<TARGET_FILE:gpuprim_tool>"
                                                   PLUGIN_FILE="$<TARGET_FILE:gpuprim_cuda>")
  add_dependencies(gpuprim-cuda-mock-tests gpuprim_tool)
  add_cuda_test(precompile gpuprim-cuda-mock-tests --test-suite=precompile)

  # What `gpuprim info` says when the linker looks in `folder` first.
  function(add_driver_test name folder expected)
    add_cuda_test(driver.${name} gpuprim_tool info)
    set_tests_properties(
      cuda.driver.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${expected}" ENVIRONMENT_MODIFICATION
                                     "LD_LIBRARY_PATH=path_list_prepend:${folder};MOCK_CUDA_DEVICES=set:90")
  endfunction()

  add_driver_test(versioned-name ${mock_folder} "Mock 90")
  # No folder can hide a real driver, but an empty file of its name can.
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/no-driver/libcuda.so.1 "")
  add_driver_test(missing ${CMAKE_CURRENT_BINARY_DIR}/no-driver "driver cannot be loaded .*libcuda[.]so[.]1")
endif()

# With a GPU, and skipped without one.
include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  gpuprim_leave_out("gpuprim-cuda-tests" "no working nvcc was found")
  return()
endif()
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 75)
endif()
enable_language(CUDA)

add_executable(gpuprim-cuda-tests graph_test.cpp runtime_test.cpp warp_on_gpu.cu)
target_link_libraries(gpuprim-cuda-tests PRIVATE gpuprim gpuprim_warp_checks ${CMAKE_DL_LIBS})
target_include_directories(gpuprim-cuda-tests SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
set_target_properties(gpuprim-cuda-tests PROPERTIES CUDA_STANDARD 17 CUDA_RUNTIME_LIBRARY Static)
add_dependencies(gpuprim-cuda-tests gpuprim_cuda)
add_cuda_test(gpu gpuprim-cuda-tests)
# One test takes all of the device's memory.
set_tests_properties(cuda.gpu PROPERTIES SKIP_RETURN_CODE 77 RUN_SERIAL TRUE)

if(NOT TARGET gpuprim_bench_calls OR NOT TARGET gpuprim_cpu)
  gpuprim_leave_out("the tests of logging and profilers" "they need bench/ and the cpu plugin")
  return()
endif()

add_library(gpuprim_test_profiler SHARED profiler.c)
set_target_properties(gpuprim_test_profiler PROPERTIES C_VISIBILITY_PRESET default
                                                       LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(gpuprim-trace-tests trace_test.cpp)
target_link_libraries(gpuprim-trace-tests PRIVATE gpuprim_bench_calls gpuprim_test_main gpuprim_test_profiler ${CMAKE_DL_LIBS})
add_dependencies(gpuprim-trace-tests gpuprim_cpu)

# The trailing arguments are its variables.
function(add_trace_test suite)
  add_test(NAME trace.${suite} COMMAND gpuprim-trace-tests --test-suite=${suite})
  set_tests_properties(trace.${suite} PROPERTIES ENVIRONMENT "GPUPRIM_CACHE_DIR=${GPUPRIM_TEST_CACHE_DIR};${ARGN}")
endfunction()

add_trace_test(cpu GPUPRIM_BACKEND=cpu)

if(TARGET gpuprim_mock_driver)
  add_dependencies(gpuprim-trace-tests gpuprim_cuda gpuprim_mock_driver)
  set(on_mock GPUPRIM_BACKEND=cuda "MOCK_CUDA_DEVICES=90 90" LD_LIBRARY_PATH=$<TARGET_FILE_DIR:gpuprim_mock_driver>)
  add_trace_test(cuda ${on_mock})

  get_target_property(cuda_headers gpuprim_cuda_headers INTERFACE_INCLUDE_DIRECTORIES)
  if(EXISTS ${cuda_headers}/nvtx3/nvToolsExt.h)
    target_link_libraries(gpuprim_test_profiler PRIVATE gpuprim_cuda_headers)
    add_trace_test(nvtx ${on_mock} NVTX_INJECTION64_PATH=$<TARGET_FILE:gpuprim_test_profiler>)
  else()
    gpuprim_leave_out("NVTX ranges and their test" "${cuda_headers} has no nvtx3/")
  endif()
endif()

if(TARGET gpuprim_mock_runtime)
  add_dependencies(gpuprim-trace-tests gpuprim_hip gpuprim_mock_runtime)
  add_trace_test(roctx GPUPRIM_BACKEND=hip GPUPRIM_HIP_RUNTIME=$<TARGET_FILE:gpuprim_mock_runtime>
                 GPUPRIM_HIPRTC=${GPUPRIM_HIPRTC_LIBRARY})
endif()

if(GPUPRIM_LAVAPIPE AND GPUPRIM_VULKAN_LIBRARY)
  target_sources(gpuprim_test_profiler PRIVATE layer.c)
  target_link_libraries(gpuprim_test_profiler PRIVATE gpuprim_vulkan_headers)
  file(GENERATE OUTPUT data/vulkan/explicit_layer.d/labels.json INPUT labels.json)
  target_sources(gpuprim-trace-tests PRIVATE labels_test.cpp ${PROJECT_SOURCE_DIR}/examples/vulkan_app.c)
  target_link_libraries(gpuprim-trace-tests PRIVATE gpuprim_vulkan_headers ${GPUPRIM_VULKAN_LIBRARY})
  target_link_options(gpuprim-trace-tests PRIVATE LINKER:--wrap=vkCreateInstance)
  add_dependencies(gpuprim-trace-tests gpuprim_vulkan)
  list(TRANSFORM GPUPRIM_ON_LAVAPIPE REPLACE "^VK_INSTANCE_LAYERS=" "VK_INSTANCE_LAYERS=VK_LAYER_GPUPRIM_labels:"
       OUTPUT_VARIABLE with_layer)
  add_trace_test(vulkan ${with_layer} XDG_DATA_HOME=${CMAKE_CURRENT_BINARY_DIR}/data)
  set_tests_properties(trace.vulkan PROPERTIES FAIL_REGULAR_EXPRESSION "${GPUPRIM_VALIDATION_MESSAGE}")
endif()

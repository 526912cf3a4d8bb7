if(NOT TARGET gpuprim_cpu)
  gpuprim_leave_out("the tests of faults" "they need the cpu plugin")
  return()
endif()

add_executable(gpuprim-fault-tests injector.cpp scenarios.cpp stage.cpp sweep.cpp)
target_link_libraries(gpuprim-fault-tests PRIVATE gpuprim gpuprim_test_main Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(gpuprim-fault-tests PROPERTIES ENABLE_EXPORTS ON)
add_dependencies(gpuprim-fault-tests gpuprim_cpu)

# `driver` is a library that hides the real one of its name, or "". The trailing arguments are variables.
function(add_fault_test backend driver)
  add_test(NAME faults.${backend} COMMAND gpuprim-fault-tests)
  set(variables ${ARGN} GPUPRIM_BACKEND=${backend},cpu GPUPRIM_CACHE_DIR=${GPUPRIM_TEST_CACHE_DIR})
  set_tests_properties(faults.${backend} PROPERTIES LABELS slow TIMEOUT 3600 ENVIRONMENT "${variables}")
  add_dependencies(gpuprim-fault-tests gpuprim_${backend} ${driver})
  if(driver)
    set_tests_properties(faults.${backend} PROPERTIES ENVIRONMENT_MODIFICATION
                                                      LD_LIBRARY_PATH=path_list_prepend:$<TARGET_FILE_DIR:${driver}>)
  endif()
endfunction()

add_fault_test(cpu "")

# The HIP plugin looks for comgr among the loaded libraries, by this name.
add_library(gpuprim_mock_compiler MODULE mock_compiler.cpp)
target_link_libraries(gpuprim_mock_compiler PRIVATE gpuprim_support)
set_target_properties(gpuprim_mock_compiler PROPERTIES OUTPUT_NAME amd_comgr-mock CXX_VISIBILITY_PRESET default
                                                       LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(gpuprim-fault-tests gpuprim_mock_compiler)

if(TARGET gpuprim_mock_driver)
  add_fault_test(cuda gpuprim_mock_driver MOCK_CUDA_DEVICES=90 GPUPRIM_NVRTC=$<TARGET_FILE:gpuprim_mock_compiler>)
endif()

if(TARGET gpuprim_mock_runtime)
  add_fault_test(hip gpuprim_mock_runtime GPUPRIM_HIP_RUNTIME=$<TARGET_FILE:gpuprim_mock_runtime>
                 GPUPRIM_HIPRTC=$<TARGET_FILE:gpuprim_mock_compiler>)
endif()

if(TARGET gpuprim_mock_vulkan)
  add_library(gpuprim_failing_vulkan SHARED vulkan_loader.cpp)
  target_link_libraries(gpuprim_failing_vulkan PRIVATE gpuprim_support gpuprim_vulkan_headers ${CMAKE_DL_LIBS})
  target_compile_definitions(gpuprim_failing_vulkan PRIVATE $<TARGET_PROPERTY:gpuprim_mock_vulkan,COMPILE_DEFINITIONS>)
  set_target_properties(gpuprim_failing_vulkan PROPERTIES OUTPUT_NAME vulkan SUFFIX .so.1 CXX_VISIBILITY_PRESET default
                                                          LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/vulkan)
  add_fault_test(vulkan gpuprim_failing_vulkan VK_ICD_FILENAMES=${GPUPRIM_LAVAPIPE_MANIFEST} NODEVICE_SELECT=1)
endif()

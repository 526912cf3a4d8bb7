if(NOT GPUPRIM_LAVAPIPE OR NOT GPUPRIM_VULKAN_LIBRARY)
  return()
endif()

# A test on lavapipe, under the validation layers. The trailing arguments are the command.
function(add_vulkan_test name)
  add_test(NAME vulkan.${name} COMMAND ${ARGN})
  set_tests_properties(vulkan.${name} PROPERTIES TIMEOUT 600 FAIL_REGULAR_EXPRESSION "${GPUPRIM_VALIDATION_MESSAGE}"
                       ENVIRONMENT "${GPUPRIM_ON_LAVAPIPE};GPUPRIM_CACHE_DIR=${GPUPRIM_TEST_CACHE_DIR}")
endfunction()

add_library(gpuprim_mock_vulkan SHARED mock_loader.c)
target_link_libraries(gpuprim_mock_vulkan PRIVATE gpuprim_vulkan_headers ${CMAKE_DL_LIBS})
file(REAL_PATH ${GPUPRIM_VULKAN_LIBRARY} real_loader)
target_compile_definitions(gpuprim_mock_vulkan PRIVATE REAL_LOADER="${real_loader}")
set_target_properties(gpuprim_mock_vulkan PROPERTIES OUTPUT_NAME vulkan SUFFIX .so.1 C_VISIBILITY_PRESET default
                                                     LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/mock)

add_executable(gpuprim-vulkan-runtime-tests runtime_test.cpp)
target_link_libraries(gpuprim-vulkan-runtime-tests PRIVATE gpuprim gpuprim_mock_vulkan gpuprim_test_main Threads::Threads)
# An RPATH, unlike a RUNPATH, comes before a real loader in LD_LIBRARY_PATH.
target_link_options(gpuprim-vulkan-runtime-tests PRIVATE LINKER:--disable-new-dtags)
add_dependencies(gpuprim-vulkan-runtime-tests gpuprim_vulkan)
add_vulkan_test(runtime gpuprim-vulkan-runtime-tests)

add_executable(gpuprim-vulkan-interop-tests interop_test.cpp ${PROJECT_SOURCE_DIR}/examples/vulkan_app.c)
target_link_libraries(gpuprim-vulkan-interop-tests PRIVATE gpuprim gpuprim_test_main gpuprim_vulkan_headers
                                                           ${GPUPRIM_VULKAN_LIBRARY})
add_dependencies(gpuprim-vulkan-interop-tests gpuprim_vulkan)
add_vulkan_test(interop gpuprim-vulkan-interop-tests)

find_program(GPUPRIM_GLSLANG glslangValidator)
if(GPUPRIM_GLSLANG)
  gpuprim_compile_shader(device_headers)
  target_sources(gpuprim-vulkan-interop-tests PRIVATE device_headers_test.cpp device_headers.inc)
  target_include_directories(gpuprim-vulkan-interop-tests SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  foreach(width 4 16)
    math(EXPR bits "32 * ${width}")
    add_vulkan_test(headers.width${width} gpuprim-vulkan-interop-tests "--test-case=the GLSL headers*")
    set_property(TEST vulkan.headers.width${width} APPEND PROPERTY ENVIRONMENT LP_NATIVE_VECTOR_WIDTH=${bits})
  endforeach()
else()
  gpuprim_leave_out("the test of the GLSL headers" "glslangValidator was not found (Debian: glslang-tools)")
endif()

add_vulkan_test(layers-are-active gpuprim-vulkan-interop-tests --no-skip "--test-case=planted hazard")
set_tests_properties(vulkan.layers-are-active PROPERTIES FAIL_REGULAR_EXPRESSION ""
                     PASS_REGULAR_EXPRESSION "(${GPUPRIM_VALIDATION_MESSAGE}).*SYNC-HAZARD")

if(TARGET reopen)
  add_vulkan_test(reopen reopen $<TARGET_SONAME_FILE:gpuprim>)
  set_tests_properties(vulkan.reopen PROPERTIES FAIL_REGULAR_EXPRESSION "." LABELS slow)
endif()

if(TARGET vulkan_depth_sort)
  add_vulkan_test(example vulkan_depth_sort)
endif()

if(TARGET gpuprim_tool)
  # What `gpuprim info` says after a change to the variables.
  function(add_start_test name modification expected)
    add_vulkan_test(start.${name} gpuprim_tool info)
    set_tests_properties(vulkan.start.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${expected}"
                                                         ENVIRONMENT_MODIFICATION ${modification})
  endfunction()

  # No folder can hide the real loader, but an empty file of its name can.
  set(hidden ${CMAKE_CURRENT_BINARY_DIR}/no-loader)
  file(WRITE ${hidden}/libvulkan.so.1 "")
  add_start_test(no-loader LD_LIBRARY_PATH=path_list_prepend:${hidden} "libvulkan[.]so[.]1, cannot be loaded")
  add_start_test(no-driver VK_ICD_FILENAMES=set:${hidden}/none.json "libvulkan[.]so[.]1 found no driver")
  foreach(width 4 8 16)
    math(EXPR bits "32 * ${width}")
    add_start_test(width${width} LP_NATIVE_VECTOR_WIDTH=set:${bits} "subgroup width ${width}[)]")
  endforeach()
endif()

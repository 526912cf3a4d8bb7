find_package(doctest QUIET)
if(NOT doctest_FOUND)
  gpuprim_leave_out("the tests" "doctest was not found (Debian: doctest-dev)")
  return()
endif()

add_library(gpuprim_test_main STATIC main.cpp)
target_link_libraries(gpuprim_test_main PUBLIC doctest::doctest)
target_compile_definitions(gpuprim_test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_include_directories(gpuprim_test_main PUBLIC ${PROJECT_SOURCE_DIR})

# Test code is compiled often and spends its time in the library.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-O1>")

# Plugins for tests alone; a test finds them through GPUPRIM_PLUGIN_PATH.
set(GPUPRIM_TEST_PLUGIN_DIR ${PROJECT_BINARY_DIR}/test-plugins)
set(GPUPRIM_TEST_CACHE_DIR ${PROJECT_BINARY_DIR}/test-cache)
include(vulkan/lavapipe.cmake)

add_subdirectory(fiber)
add_subdirectory(expression)
add_subdirectory(loader)
add_subdirectory(api)
add_subdirectory(conformance)
add_subdirectory(cuda)
add_subdirectory(hip)
add_subdirectory(vulkan)
add_subdirectory(cpp)
add_subdirectory(python)
add_subdirectory(rust)
add_subdirectory(install)
add_subdirectory(docs)

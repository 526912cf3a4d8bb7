if(NOT TARGET gpuprim_cpu)
  gpuprim_leave_out("the tests of the API" "they need the cpu plugin")
  return()
endif()

add_library(gpuprim_mock_backend STATIC mock.cpp)
target_link_libraries(gpuprim_mock_backend PUBLIC gpuprim gpuprim_test_main Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(gpuprim_mock_backend PRIVATE CPU_PLUGIN_PATH="$<TARGET_FILE:gpuprim_cpu>")
add_dependencies(gpuprim_mock_backend gpuprim_cpu)

add_executable(gpuprim-api-tests arguments.cpp behaviour.cpp lowering.cpp pool.cpp recall.cpp transfer.cpp)
target_link_libraries(gpuprim-api-tests PRIVATE gpuprim_mock_backend)
target_compile_definitions(gpuprim-api-tests PRIVATE PROJECT_VERSION="${PROJECT_VERSION}")
add_test(NAME api COMMAND gpuprim-api-tests)

add_executable(gpuprim-process-tests process.cpp)
target_link_libraries(gpuprim-process-tests PRIVATE gpuprim_mock_backend)
add_test(NAME api.process COMMAND gpuprim-process-tests)

add_executable(reopen reopen.c)
target_link_libraries(reopen PRIVATE gpuprim_support ${CMAKE_DL_LIBS})
add_test(NAME api.reopen COMMAND reopen $<TARGET_SONAME_FILE:gpuprim>)
set_tests_properties(api.reopen PROPERTIES FAIL_REGULAR_EXPRESSION "." ENVIRONMENT "GPUPRIM_BACKEND=cpu;GPUPRIM_LOG=")

set_tests_properties(api api.process api.reopen PROPERTIES TIMEOUT 120)

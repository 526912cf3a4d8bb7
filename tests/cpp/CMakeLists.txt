if(NOT TARGET gpuprim_cpu)
  gpuprim_leave_out("the tests of gpuprim.hpp" "they need the cpu plugin")
  return()
endif()

add_executable(gpuprim-cpp-tests gpuprim_hpp_test.cpp)
target_link_libraries(gpuprim-cpp-tests PRIVATE gpuprim gpuprim_test_main)
target_compile_options(gpuprim-cpp-tests PRIVATE -O0 -Wpedantic -Wconversion)
add_dependencies(gpuprim-cpp-tests gpuprim_cpu)
add_test(NAME cpp COMMAND gpuprim-cpp-tests)

add_test(NAME cpp.namespace COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DPROGRAM=$<TARGET_FILE:gpuprim-cpp-tests>
         -DNAMESPACE=v${PROJECT_VERSION_MAJOR}_${PROJECT_VERSION_MINOR} -P ${CMAKE_CURRENT_SOURCE_DIR}/namespace.cmake)

find_program(GPUPRIM_CLANGXX NAMES clang++ clang++-19)
find_program(GPUPRIM_NVCC nvcc)

# These run a compiler themselves.
foreach(check snippets compilers nvcc)
  add_test(NAME cpp.${check}
           COMMAND ${CMAKE_COMMAND} -DCHECK=${check} -DROOT=${PROJECT_SOURCE_DIR}
                   -DWORK=${CMAKE_CURRENT_BINARY_DIR}/${check} -DLIBRARY=$<TARGET_LINKER_FILE:gpuprim>
                   -DCXX=${CMAKE_CXX_COMPILER} "-DCXX_FLAGS=${CMAKE_CXX_FLAGS}" -DCLANGXX=${GPUPRIM_CLANGXX}
                   -DNVCC=${GPUPRIM_NVCC} -P ${CMAKE_CURRENT_SOURCE_DIR}/compile.cmake)
  set_tests_properties(cpp.${check} PROPERTIES SKIP_REGULAR_EXPRESSION "-- Skipped: " LABELS slow)
endforeach()

set_tests_properties(cpp cpp.snippets PROPERTIES ENVIRONMENT GPUPRIM_BACKEND=cpu)

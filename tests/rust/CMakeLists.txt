find_program(GPUPRIM_CARGO cargo HINTS $ENV{CARGO_HOME}/bin $ENV{HOME}/.cargo/bin)
if(NOT GPUPRIM_CARGO OR NOT TARGET gpuprim_cpu OR CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  gpuprim_leave_out("the tests of the Rust crate" "they need cargo, the cpu plugin and a library with no sanitizer")
  return()
endif()

set(crate ${PROJECT_SOURCE_DIR}/bindings/rust)
set(cargo_test ${GPUPRIM_CARGO} test --offline --locked --manifest-path ${crate}/Cargo.toml)
set(environment
    GPUPRIM_LIB_DIR=$<TARGET_FILE_DIR:gpuprim> CC=${CMAKE_C_COMPILER} GPUPRIM_CACHE_DIR=${GPUPRIM_TEST_CACHE_DIR}
    CARGO_TARGET_DIR=${CMAKE_CURRENT_BINARY_DIR}/target CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0)

add_test(NAME rust COMMAND ${cargo_test})
add_test(NAME rust.snippets
         COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DCARGO=${GPUPRIM_CARGO}
                 -DWORK=${CMAKE_CURRENT_BINARY_DIR}/snippets -P ${CMAKE_CURRENT_SOURCE_DIR}/snippets.cmake)
set(tests rust rust.snippets)
set_tests_properties(${tests} PROPERTIES ENVIRONMENT "${environment};GPUPRIM_BACKEND=cpu")

# On the CPU a call is over when it returns, so only here can the order of streams go wrong.
if(GPUPRIM_LAVAPIPE)
  add_test(NAME rust.streams COMMAND ${cargo_test} --test api order::)
  set_tests_properties(rust.streams PROPERTIES ENVIRONMENT "${environment};${GPUPRIM_ON_LAVAPIPE}"
                       FAIL_REGULAR_EXPRESSION "${GPUPRIM_VALIDATION_MESSAGE};running 0 tests")
  list(APPEND tests rust.streams)
endif()

set_tests_properties(${tests} PROPERTIES LABELS slow RESOURCE_LOCK cargo ENVIRONMENT_MODIFICATION
                                         LD_LIBRARY_PATH=path_list_prepend:$<TARGET_FILE_DIR:gpuprim>)

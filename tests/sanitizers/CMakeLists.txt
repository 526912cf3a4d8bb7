add_executable(gpuprim-kernel-tour kernel_tour.cpp)
target_link_libraries(gpuprim-kernel-tour PRIVATE gpuprim)

# So that a new kernel is not forgotten until a GPU is at hand.
if(TARGET gpuprim_fiber AND TARGET gpuprim_cpu)
  add_test(NAME kernel-tour COMMAND ${PROJECT_SOURCE_DIR}/scripts/sanitize-kernels none)
  set_tests_properties(kernel-tour PROPERTIES LABELS slow TIMEOUT 1800
                       ENVIRONMENT "GPUPRIM_BACKEND=fiber:0;GPUPRIM_BUILD_DIR=${PROJECT_BINARY_DIR}")
endif()

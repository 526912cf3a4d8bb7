if(NOT TARGET gpuprim_mpi)
  return()
endif()
if(NOT TARGET gpuprim_cpu OR NOT GPUPRIM_MPIRUN)
  gpuprim_leave_out("the tests of MPI" "they need the cpu plugin and Open MPI's mpirun (Debian: openmpi-bin)")
  return()
endif()

add_executable(gpuprim-mpi-tests failures.cpp results.cpp world.cpp)
target_link_libraries(gpuprim-mpi-tests PRIVATE gpuprim_mpi gpuprim_test_helpers ${CMAKE_DL_LIBS})
# It replaces functions that the libraries call.
set_target_properties(gpuprim-mpi-tests PROPERTIES ENABLE_EXPORTS ON)

# The ranks take turns among the devices that `variables` leave. The trailing arguments are more test properties.
function(add_mpi_test name ranks variables)
  list(PREPEND variables MPIRUN=${GPUPRIM_MPIRUN} GPUPRIM_PLUGIN_PATH=${GPUPRIM_TEST_PLUGIN_DIR}
                         GPUPRIM_CACHE_DIR=${GPUPRIM_TEST_CACHE_DIR})
  add_test(NAME mpi.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${ranks} $<TARGET_FILE:gpuprim-mpi-tests>)
  # Two of Open MPI's jobs that start together can race for their temporary folder.
  set_tests_properties(mpi.${name} PROPERTIES ENVIRONMENT "${variables}" TIMEOUT 1800 RESOURCE_LOCK mpirun ${ARGN})
endfunction()

foreach(ranks 1 3 4)
  add_mpi_test(cpu${ranks} ${ranks} GPUPRIM_BACKEND=cpu)
endforeach()
add_mpi_test(gpu 4 GPUPRIM_TEST_GPUS_ONLY=1 SKIP_RETURN_CODE 77)

if(TARGET gpuprim_mock_driver)
  add_mpi_test(mock-cuda 1 "GPUPRIM_BACKEND=cuda;MOCK_CUDA_DEVICES=90;GPUPRIM_TEST_CASE=on the mock driver"
               ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:$<TARGET_FILE_DIR:gpuprim_mock_driver>)
endif()

if(TARGET gpuprim_fiber AND GPUPRIM_LAVAPIPE)
  add_mpi_test(mixed 3 "${GPUPRIM_ON_LAVAPIPE};GPUPRIM_BACKEND=cpu,fiber:0,vulkan" LABELS slow
               FAIL_REGULAR_EXPRESSION ${GPUPRIM_VALIDATION_MESSAGE})
endif()

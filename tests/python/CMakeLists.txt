if(NOT TARGET gpuprim_cpu)
  gpuprim_leave_out("the tests of the Python package" "they need the cpu plugin")
  return()
endif()

set(backends cpu)
if(TARGET gpuprim_fiber)
  string(APPEND backends ,fiber)
endif()
set(on_emulated_gpus GPUPRIM_PLUGIN_PATH=${GPUPRIM_TEST_PLUGIN_DIR})
if(GPUPRIM_LAVAPIPE)
  string(APPEND backends ,vulkan)
  list(APPEND on_emulated_gpus VK_ICD_FILENAMES=${GPUPRIM_LAVAPIPE_MANIFEST} NODEVICE_SELECT=1)
endif()

# Runs pytest on the source package and the build tree's library. The trailing arguments are pytest's.
function(add_python_test name variables)
  list(APPEND variables GPUPRIM_LIBRARY=$<TARGET_FILE:gpuprim> GPUPRIM_CACHE_DIR=${GPUPRIM_TEST_CACHE_DIR}
       PYTHONPYCACHEPREFIX=${CMAKE_CURRENT_BINARY_DIR}/bytecode
       HYPOTHESIS_STORAGE_DIRECTORY=${CMAKE_CURRENT_BINARY_DIR}/hypothesis)
  add_test(NAME python.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${ARGN})
  set_tests_properties(python.${name} PROPERTIES ENVIRONMENT "${variables}" SKIP_RETURN_CODE 77 TIMEOUT 3600)
endfunction()

set(here ${CMAKE_CURRENT_SOURCE_DIR})
add_python_test(cpu GPUPRIM_BACKEND=cpu ${here}/host)
add_python_test(emulated "${on_emulated_gpus};GPUPRIM_BACKEND=${backends}" ${here}/emulated)
add_python_test(frameworks "" ${here}/frameworks)
add_python_test(wheel "" ${here}/wheel)
set_tests_properties(python.emulated python.wheel PROPERTIES LABELS slow)

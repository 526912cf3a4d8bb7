find_package(Python3 3.9 QUIET COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  gpuprim_leave_out("the tests of the ABI" "they need python3")
  return()
endif()
set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(python ${CMAKE_COMMAND} -E env CC=${CMAKE_C_COMPILER} ${Python3_EXECUTABLE} -B)

find_program(GPUPRIM_ABIDIFF abidiff)
if(GPUPRIM_ABIDIFF)
  set(binaries --libraries $<TARGET_FILE:gpuprim>)
  if(TARGET gpuprim_mpi)
    list(APPEND binaries $<TARGET_FILE:gpuprim_mpi>)
  endif()
  # The baseline has nothing on plugins, so a renewal need not build them.
  add_custom_target(abi-renew COMMAND ${python} ${here}/check.py renew ${binaries} VERBATIM)
  add_custom_target(abi-freeze COMMAND ${python} ${here}/check.py freeze ${binaries} VERBATIM)
  list(APPEND binaries --plugins)
  foreach(name IN LISTS GPUPRIM_PLUGINS)
    if(TARGET gpuprim_${name})
      list(APPEND binaries $<TARGET_FILE:gpuprim_${name}>)
    endif()
  endforeach()
  add_test(NAME abi.baseline COMMAND ${python} ${here}/check.py check ${binaries})
  add_test(NAME abi.planted COMMAND ${python} ${here}/planted.py)
  set_tests_properties(abi.planted PROPERTIES LABELS slow)
else()
  gpuprim_leave_out("the comparison with the ABI's baseline" "abidiff was not found (Debian: abigail-tools)")
endif()

if(NOT TARGET gpuprim_cpu)
  gpuprim_leave_out("the frozen client and plugin" "they need the cpu plugin")
  return()
endif()

set(frozen ${here}/frozen/1.0)
set(plugins ${CMAKE_CURRENT_BINARY_DIR}/plugins)

# The frozen headers must come before those that a linked target brings.
function(use_frozen_headers target)
  target_include_directories(${target} BEFORE PRIVATE ${frozen})
  target_compile_options(${target} PRIVATE -O1)
endfunction()

add_library(gpuprim_frozen_harness STATIC ${frozen}/harness.c)
target_link_libraries(gpuprim_frozen_harness PUBLIC gpuprim)
use_frozen_headers(gpuprim_frozen_harness)

add_executable(gpuprim-frozen-client ${frozen}/client.c ${frozen}/objects.c ${frozen}/primitives.c ${frozen}/stand_in.c)
target_link_libraries(gpuprim-frozen-client PRIVATE gpuprim_frozen_harness)
use_frozen_headers(gpuprim-frozen-client)

gpuprim_add_plugin(frozen ${plugins} ${frozen}/plugin.c)
target_link_libraries(gpuprim_frozen PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(gpuprim_frozen PRIVATE CPU_PLUGIN="$<TARGET_FILE:gpuprim_cpu>")
use_frozen_headers(gpuprim_frozen)
add_dependencies(gpuprim-frozen-client gpuprim_cpu gpuprim_frozen)

set(run_client ${python} ${here}/run_frozen.py --client $<TARGET_FILE:gpuprim-frozen-client>
               --headers ${frozen}/gpuprim/gpuprim.h ${frozen}/gpuprim/vulkan.h ${frozen}/gpuprim/plugin.h)
add_test(NAME abi.client COMMAND ${run_client})
add_test(NAME abi.plugin COMMAND ${run_client} --every-operation)
# The second name is the client's own stand-in.
set_tests_properties(abi.client PROPERTIES ENVIRONMENT GPUPRIM_BACKEND=cpu,vulkan)
set_tests_properties(abi.plugin PROPERTIES ENVIRONMENT "GPUPRIM_BACKEND=frozen,vulkan;GPUPRIM_PLUGIN_PATH=${plugins}")

if(TARGET gpuprim_mpi AND GPUPRIM_MPIRUN)
  add_executable(gpuprim-frozen-mpi-client ${frozen}/mpi_client.c)
  target_link_libraries(gpuprim-frozen-mpi-client PRIVATE gpuprim_frozen_harness gpuprim_mpi)
  use_frozen_headers(gpuprim-frozen-mpi-client)
  add_test(NAME abi.mpi COMMAND ${python} ${here}/run_frozen.py --client $<TARGET_FILE:gpuprim-frozen-mpi-client>
           --headers ${frozen}/gpuprim/mpi.h --launcher ${PROJECT_SOURCE_DIR}/tests/mpi/run.sh 1)
  set_tests_properties(abi.mpi PROPERTIES ENVIRONMENT "MPIRUN=${GPUPRIM_MPIRUN};GPUPRIM_BACKEND=cpu"
                                          RESOURCE_LOCK mpirun TIMEOUT 300)
endif()

# A sanitized client needs a sanitized library, which would take too long.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  add_test(NAME abi.future COMMAND Python3::Interpreter -B ${here}/future.py --work ${CMAKE_CURRENT_BINARY_DIR}/future
           --client $<TARGET_FILE:gpuprim-frozen-client> --plugin-path ${plugins}:$<TARGET_FILE_DIR:gpuprim_cpu>)
  set_tests_properties(abi.future PROPERTIES SKIP_RETURN_CODE 77 LABELS slow ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
endif()

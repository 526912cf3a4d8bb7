find_package(Python3 3.8 QUIET COMPONENTS Interpreter)
if(NOT Python3_FOUND OR NOT TARGET gpuprim_cpu)
  gpuprim_leave_out("the tests of the manual" "they need python3 and the cpu plugin")
  return()
endif()

# The trailing arguments are the compiler and its options. With none, a test of C lists its blocks and is skipped.
# The variable `launcher` is the command, if any, that starts the program.
set(launcher "")
function(add_docs_test name kind context environment)
  add_test(NAME docs.${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/run.py ${kind}
           ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR}/${name} --context ${context} --launcher ${launcher} -- ${ARGN})
  set_tests_properties(docs.${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600
                       ENVIRONMENT "${environment};GPUPRIM_CACHE_DIR=${GPUPRIM_TEST_CACHE_DIR}")
endfunction()

set(cc ${CMAKE_C_COMPILER} $<TARGET_LINKER_FILE:gpuprim> -Wl,-rpath,$<TARGET_FILE_DIR:gpuprim>)
add_docs_test(cpu cpu checks.h GPUPRIM_BACKEND=cpu ${cc})

set(for_vulkan "")
if(GPUPRIM_LAVAPIPE AND GPUPRIM_VULKAN_LIBRARY)
  set(for_vulkan ${cc} -D_POSIX_C_SOURCE=200809L -idirafter ${GPUPRIM_VULKAN_INCLUDE_DIR}
                 ${PROJECT_SOURCE_DIR}/examples/vulkan_app.c ${GPUPRIM_VULKAN_LIBRARY})
endif()
add_docs_test(vulkan vulkan vulkan_application.h "${GPUPRIM_ON_LAVAPIPE}" ${for_vulkan})
set_tests_properties(docs.vulkan PROPERTIES LABELS slow FAIL_REGULAR_EXPRESSION "${GPUPRIM_VALIDATION_MESSAGE}")

add_docs_test(glsl glsl none "")
add_docs_test(kernels kernels none "")

set(for_mock "")
set(for_gpu "")
find_package(CUDAToolkit QUIET)
if(TARGET CUDA::cudart_static AND TARGET gpuprim_mock_driver)
  list(TRANSFORM CUDAToolkit_INCLUDE_DIRS PREPEND -idirafter OUTPUT_VARIABLE cuda_headers)
  # An RPATH, unlike a RUNPATH, comes before a real driver in LD_LIBRARY_PATH.
  set(for_mock ${cc} ${cuda_headers} -Wno-unused-parameter $<TARGET_FILE:gpuprim_mock_driver>
               -Wl,--disable-new-dtags,-rpath,$<TARGET_FILE_DIR:gpuprim_mock_driver>)
  set(for_gpu ${cc} ${cuda_headers} [[-DSKIP_WITHOUT="cuda"]] $<TARGET_FILE:CUDA::cudart_static> -pthread -ldl -lrt)
endif()
add_docs_test(cuda.mock cuda cuda_on_mock.h "GPUPRIM_BACKEND=cuda;MOCK_CUDA_DEVICES=90" ${for_mock})
add_docs_test(cuda.gpu cuda checks.h GPUPRIM_BACKEND=cuda ${for_gpu})

set(for_mpi "")
if(GPUPRIM_MPIRUN)
  set(launcher ${PROJECT_SOURCE_DIR}/tests/mpi/run.sh 3)
  set(for_mpi ${MPI_C_COMPILER} $<TARGET_LINKER_FILE:gpuprim_mpi> $<TARGET_LINKER_FILE:gpuprim>
              -Wl,-rpath,$<TARGET_FILE_DIR:gpuprim>)
endif()
add_docs_test(mpi mpi checks.h "GPUPRIM_BACKEND=cpu;MPIRUN=${GPUPRIM_MPIRUN}" ${for_mpi})
set_tests_properties(docs.mpi PROPERTIES RESOURCE_LOCK mpirun)

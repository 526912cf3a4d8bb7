# The standard library's parallel algorithms run on oneTBB, as the plugin does.
find_package(TBB 2021 QUIET)
if(TARGET gpuprim_cpu)
  add_executable(gpuprim-bench-cpu cpu.cpp)
  target_link_libraries(gpuprim-bench-cpu PRIVATE gpuprim gpuprim_support TBB::tbb)
endif()

add_library(gpuprim_bench_calls STATIC host/calls.cpp)
target_link_libraries(gpuprim_bench_calls PUBLIC gpuprim gpuprim_support)
add_executable(gpuprim-bench-host host/figures.cpp host/main.cpp)
target_link_libraries(gpuprim-bench-host PRIVATE gpuprim_bench_calls)
# Their own code takes little of the time that they measure.
set_source_files_properties(host/calls.cpp host/figures.cpp host/main.cpp PROPERTIES COMPILE_OPTIONS -O1)

set(GPUPRIM_BENCH_ARCHITECTURES 90 CACHE STRING "The GPUs to compile the benchmark's peer for, as CUDA_ARCHITECTURES")

include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  gpuprim_leave_out("gpuprim-bench" "its peer, CUB, needs nvcc, which was not found (set -DCMAKE_CUDA_COMPILER)")
  return()
endif()
enable_language(CUDA)
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12.9)
  gpuprim_leave_out("gpuprim-bench" "it needs the CUB of CUDA 12.9 or later, and nvcc is ${CMAKE_CUDA_COMPILER_VERSION}")
  return()
endif()

add_executable(gpuprim-bench backend.cpp main.cpp options.cpp report.cpp sweep.cpp trial.cpp gpu.cu reference.cu
  cases/custom.cpp cases/fold.cpp cases/merge.cpp cases/segments.cpp cases/select.cpp cases/sort.cpp cases/top_k.cpp
  peer/fold.cu peer/merge.cu peer/select.cu peer/sort.cu)
target_include_directories(gpuprim-bench PRIVATE .)
target_compile_options(gpuprim-bench PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
target_link_libraries(gpuprim-bench PRIVATE gpuprim)
set_target_properties(gpuprim-bench PROPERTIES CUDA_ARCHITECTURES "${GPUPRIM_BENCH_ARCHITECTURES}" CUDA_STANDARD 17
                                               CUDA_RUNTIME_LIBRARY Static)
install(TARGETS gpuprim-bench)

file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cpp)
set(helpers composed.cpp data.cpp harness.cpp items.cpp operand.cpp operators.cpp reference.cpp)
list(REMOVE_ITEM sources ${helpers})

# These go through every item of every run.
set_source_files_properties(data.cpp items.cpp operand.cpp reference.cpp PROPERTIES COMPILE_OPTIONS -O2)

add_library(gpuprim_test_helpers STATIC ${helpers})
target_link_libraries(gpuprim_test_helpers PUBLIC gpuprim gpuprim_test_main Threads::Threads)

add_executable(gpuprim-conformance ${sources})
target_link_libraries(gpuprim-conformance PRIVATE gpuprim_test_helpers)

# A run with the given variables set: of the random cases if the name has "random", else of the others. The
# trailing arguments are more test properties.
function(add_conformance_test name variables)
  list(APPEND variables GPUPRIM_PLUGIN_PATH=${GPUPRIM_TEST_PLUGIN_DIR} GPUPRIM_CACHE_DIR=${GPUPRIM_TEST_CACHE_DIR})
  set(suites --test-suite-exclude=random)
  if(name MATCHES random)
    set(suites --test-suite=random)
  endif()
  add_test(NAME conformance.${name}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh $<TARGET_FILE:gpuprim-conformance> ${suites})
  set_tests_properties(conformance.${name} PROPERTIES ENVIRONMENT "${variables}" TIMEOUT 3600 ${ARGN})
endfunction()

add_conformance_test(gpu GPUPRIM_TEST_GPUS_ONLY=1 SKIP_RETURN_CODE 77)
add_conformance_test(gpu.random GPUPRIM_TEST_GPUS_ONLY=1 SKIP_RETURN_CODE 77)

if(TARGET gpuprim_cpu)
  add_conformance_test(cpu GPUPRIM_BACKEND=cpu)
  add_conformance_test(cpu.random GPUPRIM_BACKEND=cpu)
endif()

if(TARGET gpuprim_fiber)
  foreach(shard 0 1)
    add_conformance_test(fiber0.shard${shard} "GPUPRIM_BACKEND=fiber:0;GPUPRIM_TEST_SHARD=${shard}/2" LABELS slow COST 9)
  endforeach()
  add_conformance_test(fiber1 "GPUPRIM_BACKEND=fiber:1;USUAL_SHARD=0/7" LABELS slow COST 9)
  add_conformance_test(fiber1.stable "GPUPRIM_BACKEND=fiber:1;GPUPRIM_TEST_CASE=sort of pairs with 257 keys" LABELS slow)
  add_conformance_test(fiber2 "GPUPRIM_BACKEND=fiber:2;USUAL_SHARD=0/16" LABELS slow)
  add_conformance_test(fiber0.random "GPUPRIM_BACKEND=fiber:0;USUAL_SHARD=0/9" LABELS slow)
  add_conformance_test(fiber1.random "GPUPRIM_BACKEND=fiber:1;USUAL_SHARD=1/9" LABELS slow)
  add_conformance_test(across-devices "GPUPRIM_BACKEND=fiber:0,fiber:1,cpu;GPUPRIM_TEST_CASE=across devices" LABELS slow)
endif()

if(GPUPRIM_LAVAPIPE)
  # A run at one subgroup width, with one or two of the driver's threads, that fails on any message of the layers.
  function(add_lavapipe_test name width threads)
    math(EXPR bits "32 * ${width}")
    set(variables ${GPUPRIM_ON_LAVAPIPE} LP_NATIVE_VECTOR_WIDTH=${bits} LP_NUM_THREADS=${threads} ${ARGN})
    add_conformance_test(vulkan.${name} "${variables}" LABELS slow FAIL_REGULAR_EXPRESSION ${GPUPRIM_VALIDATION_MESSAGE})
  endfunction()

  set(widths 4 8)
  file(STRINGS /proc/cpuinfo has_avx512 REGEX "avx512f" LIMIT_COUNT 1)
  if(has_avx512)
    list(APPEND widths 16)
  else()
    gpuprim_leave_out("the conformance cases on lavapipe at 16 lanes"
                      "without AVX-512, LLVM 15 crashes when it compiles a selection or a sort for so many")
  endif()

  # The driver takes seconds to compile each sort, so by default each width gets its own share of the cases.
  add_lavapipe_test(width4 4 2 USUAL_SHARD=0/12 GPUPRIM_TEST_SMALL=1)
  add_lavapipe_test(width8 8 2 USUAL_SHARD=1/12 GPUPRIM_TEST_SMALL=1)
  if(16 IN_LIST widths)
    add_lavapipe_test(width16 16 1 USUAL_SHARD=2/12 GPUPRIM_TEST_SMALL=1)
  endif()
  add_lavapipe_test(pitfalls 8 2 GPUPRIM_TEST_CASE=pitfall)
  add_lavapipe_test(random 8 2 USUAL_SHARD=2/9)
  add_lavapipe_test(withheld-posts 8 2 USUAL_SHARD=0/3 GPUPRIM_TEST_WITHHOLD_POSTS=1 GPUPRIM_TEST_CASE=scan)
  # At 4 lanes a small array has many groups of tiles.
  set(withheld GPUPRIM_TEST_WITHHOLD_POSTS=1 GPUPRIM_TEST_SMALL=1)
  add_lavapipe_test(withheld-posts.select 4 2 ${withheld} "GPUPRIM_TEST_CASE=select in place of millions")
  add_lavapipe_test(withheld-posts.partition 4 2 ${withheld} "GPUPRIM_TEST_CASE=partition in three, into three")
  add_lavapipe_test(withheld-posts.unique 4 2 ${withheld} "GPUPRIM_TEST_CASE=unique of floats with values, in place,")
  add_lavapipe_test(withheld-posts.by-key 4 2 ${withheld} "GPUPRIM_TEST_CASE=reduce by key of affine maps")
  add_lavapipe_test(withheld-posts.runs 4 2 ${withheld} "GPUPRIM_TEST_CASE=scan of long runs")
  # Work that would take a thread past the driver's limit on the turns of loops, were there too few blocks.
  add_lavapipe_test(long-loops 8 2 "GPUPRIM_TEST_CASE=in long loops")
  add_lavapipe_test(threads 8 2 GPUPRIM_TEST_SMALL=1 "GPUPRIM_TEST_CASE=load of 16 threads")
  foreach(threads 1 2)
    add_lavapipe_test(processes${threads} 8 ${threads} "GPUPRIM_TEST_CASE=load of 8 processes")
  endforeach()
  add_lavapipe_test(skewed 8 2 "GPUPRIM_TEST_CASE=sort of skewed keys with values")
  add_lavapipe_test(chunks 8 2 "GPUPRIM_TEST_CASE=reduce and scan in chunks")
  foreach(width IN LISTS widths)
    add_lavapipe_test(stable${width} ${width} 1 "GPUPRIM_TEST_CASE=sort of pairs with 257 keys")
  endforeach()
endif()

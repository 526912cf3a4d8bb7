cmake_minimum_required(VERSION 3.16)
project(consumer LANGUAGES C)

find_package(gpuprim 1.0 REQUIRED)
if(TARGET gpuprim::mpi OR DEFINED MPI_FOUND)
  message(FATAL_ERROR "MPI was looked for, though nobody asked for it")
endif()
find_package(gpuprim 1.0 QUIET COMPONENTS nothing)
if(gpuprim_FOUND)
  message(FATAL_ERROR "an unknown component was accepted")
endif()

add_executable(app consumer.c)
include(${MANUAL})

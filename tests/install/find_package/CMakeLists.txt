cmake_minimum_required(VERSION 3.16)
project(consumer LANGUAGES C)

foreach(version 0.9 1.999 2)
  find_package(gpuprim ${version} QUIET)
  if(gpuprim_FOUND)
    message(FATAL_ERROR "gpuprim ${gpuprim_VERSION} was accepted as ${version}")
  endif()
endforeach()

add_executable(app ../consumer.c)
include(${MANUAL})

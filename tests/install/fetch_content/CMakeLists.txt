cmake_minimum_required(VERSION 3.22)
project(consumer VERSION 7 LANGUAGES C)

function(read_settings result)
  foreach(name BUILD_TYPE C_FLAGS C_STANDARD C_VISIBILITY_PRESET EXPORT_COMPILE_COMMANDS INSTALL_RPATH MODULE_PATH
               POSITION_INDEPENDENT_CODE LIBRARY_OUTPUT_DIRECTORY RUNTIME_OUTPUT_DIRECTORY)
    list(APPEND settings "${name}=${CMAKE_${name}}")
  endforeach()
  get_directory_property(options COMPILE_OPTIONS)
  set(${result} "${settings};${options}" PARENT_SCOPE)
endfunction()

read_settings(before)
set(GPUPRIM_BUILD_COMMAND OFF)
add_executable(app ../consumer.c)
include(${MANUAL})
read_settings(after)
if(NOT after STREQUAL before)
  message(FATAL_ERROR "gpuprim changed our settings from\n${before}\nto\n${after}")
endif()

# No flag may come with the target but its include folder.
file(GENERATE OUTPUT flags.txt CONTENT
     "$<TARGET_PROPERTY:app,COMPILE_OPTIONS>$<TARGET_PROPERTY:app,COMPILE_DEFINITIONS>$<TARGET_PROPERTY:app,LINK_OPTIONS>")

# Language levels, warnings and the layout that the build tree shares with an install tree.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

# All that is installed looks for libraries in the tree's own folder, and then where the builder asks.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set(plugin_install_rpath $ORIGIN/.. ${CMAKE_INSTALL_RPATH})
list(PREPEND CMAKE_INSTALL_RPATH $ORIGIN/${bin_to_lib})

# Options structs are meant to be initialised in part. Multiply and add are fused only where the source asks.
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wno-missing-field-initializers;-ffp-contract=off>")
if(GPUPRIM_WERROR)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Werror>")
endif()

find_package(Threads REQUIRED)

# A plugin libgpuprim_NAME.so, built into `directory`, that exports only its entry point and is never unloaded.
function(gpuprim_add_plugin name directory)
  set(exports ${PROJECT_SOURCE_DIR}/cmake/plugin.map)
  add_library(gpuprim_${name} MODULE ${ARGN})
  target_link_libraries(gpuprim_${name} PRIVATE gpuprim_support)
  target_link_options(gpuprim_${name} PRIVATE LINKER:--version-script=${exports} LINKER:-z,defs LINKER:-z,nodelete)
  set_target_properties(gpuprim_${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${directory} LINK_DEPENDS ${exports})
endfunction()

# A plugin that ships: it goes to gpuprim/ beside the library.
function(gpuprim_add_backend name)
  gpuprim_add_plugin(${name} $<TARGET_FILE_DIR:gpuprim>/gpuprim ${ARGN})
  set_target_properties(gpuprim_${name} PROPERTIES INSTALL_RPATH "${plugin_install_rpath}")
  install(TARGETS gpuprim_${name} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/gpuprim COMPONENT gpuprim_runtime)
  # Another project may build only its own program, which links no plugin but is of no use without them.
  if(NOT PROJECT_IS_TOP_LEVEL)
    add_dependencies(gpuprim gpuprim_${name})
  endif()
endfunction()

function(gpuprim_leave_out part reason)
  set_property(GLOBAL APPEND PROPERTY GPUPRIM_LEFT_OUT "${part}: ${reason}")
endfunction()

function(gpuprim_report_left_out)
  get_property(lines GLOBAL PROPERTY GPUPRIM_LEFT_OUT)
  foreach(line IN LISTS lines)
    message(STATUS "gpuprim leaves out ${line}")
  endforeach()
endfunction()

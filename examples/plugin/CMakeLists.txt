# A project of its own, built against an installed gpuprim.
cmake_minimum_required(VERSION 3.16)
project(gpuprim_serial LANGUAGES C)

find_package(gpuprim 1.0 REQUIRED)

add_library(gpuprim_serial MODULE serial.c)
target_link_libraries(gpuprim_serial PRIVATE gpuprim::headers)
set_target_properties(gpuprim_serial PROPERTIES C_STANDARD 99 C_VISIBILITY_PRESET hidden)
install(TARGETS gpuprim_serial LIBRARY DESTINATION ${gpuprim_PLUGIN_DIR})

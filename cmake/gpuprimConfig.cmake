# What find_package(gpuprim) reads. It gives the targets gpuprim::gpuprim and gpuprim::headers, and gpuprim_PLUGIN_DIR.
include("${CMAKE_CURRENT_LIST_DIR}/gpuprimTargets.cmake")
get_filename_component(gpuprim_PLUGIN_DIR "${CMAKE_CURRENT_LIST_DIR}/../../gpuprim" REALPATH)

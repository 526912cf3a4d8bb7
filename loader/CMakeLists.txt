add_library(gpuprim_loader STATIC catalog.cpp handshake.cpp host.cpp loader.cpp search.cpp selector.cpp text.cpp)
target_link_libraries(gpuprim_loader PUBLIC gpuprim_support PRIVATE ${CMAKE_DL_LIBS})
# Plugins stay loaded and keep pointers into this code, so a dlclose must leave it mapped.
target_link_options(gpuprim_loader INTERFACE LINKER:-z,nodelete)

add_subdirectory(expression)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/gpuprim.map)

add_library(gpuprim SHARED ${sources})
add_library(gpuprim::gpuprim ALIAS gpuprim)
target_include_directories(gpuprim PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                          $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(gpuprim PRIVATE gpuprim_expression gpuprim_loader)
target_link_options(gpuprim PRIVATE LINKER:--version-script=${exports} LINKER:--no-undefined-version LINKER:-z,defs
                                    LINKER:-z,nodelete)
set_target_properties(gpuprim PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                                         LINK_DEPENDS ${exports})
install(TARGETS gpuprim LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})

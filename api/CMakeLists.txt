add_subdirectory(expression)

file(GLOB sources CONFIGURE_DEPENDS *.cpp chunks/*.cpp)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/gpuprim.map)

# For plugins and for users of the device headers, which do not link the library.
add_library(gpuprim_headers INTERFACE)
add_library(gpuprim::headers ALIAS gpuprim_headers)
set_target_properties(gpuprim_headers PROPERTIES EXPORT_NAME headers)
target_include_directories(gpuprim_headers INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                     $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

add_library(gpuprim SHARED ${sources})
add_library(gpuprim::gpuprim ALIAS gpuprim)
target_link_libraries(gpuprim PUBLIC gpuprim_headers PRIVATE gpuprim_expression gpuprim_loader)
target_link_options(gpuprim PRIVATE LINKER:--version-script=${exports} LINKER:--no-undefined-version LINKER:-z,defs
                                    LINKER:-z,nodelete)
set_target_properties(gpuprim PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                                         LINK_DEPENDS ${exports})
install(TARGETS gpuprim gpuprim_headers EXPORT gpuprim
        LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT gpuprim_runtime NAMELINK_COMPONENT gpuprim_development)

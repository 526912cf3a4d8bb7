cmake_minimum_required(VERSION 3.16)
project(consumer LANGUAGES CXX)

find_package(gpuprim 1.0 REQUIRED)

add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE gpuprim::gpuprim)
set_target_properties(consumer PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)

find_package(nlohmann_json 3.9 QUIET)
if(NOT nlohmann_json_FOUND)
  gpuprim_leave_out("the gpuprim command" "nlohmann/json was not found (Debian: nlohmann-json3-dev)")
  return()
endif()

add_executable(gpuprim_tool check.cpp info.cpp main.cpp precompile.cpp precompile_calls.cpp
                            checks/arrays.cpp checks/order.cpp checks/selection.cpp)
target_link_libraries(gpuprim_tool PRIVATE gpuprim gpuprim_support nlohmann_json::nlohmann_json)
set_target_properties(gpuprim_tool PROPERTIES OUTPUT_NAME gpuprim)
install(TARGETS gpuprim_tool COMPONENT gpuprim_runtime)

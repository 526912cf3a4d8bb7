# The linker merges weak symbols by name, so each that could depend on a version's structs must have NAMESPACE in its
# name. PROGRAM uses all of gpuprim.hpp, with nothing inlined.
execute_process(COMMAND ${NM} --defined-only ${PROGRAM} OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " [WVu] [^\n]*(7gpuprim|gpuprim_[a-z_]+_(options|info))[^\n]*" symbols "${listing}")
if(NOT symbols MATCHES "${NAMESPACE}")
  message(FATAL_ERROR "${PROGRAM} has no symbol in ${NAMESPACE}")
endif()
list(FILTER symbols EXCLUDE REGEX "${NAMESPACE}|7gpuprim(5error|15throw_if_failed|6device4pair)")
if(symbols)
  list(JOIN symbols "\n" symbols)
  message(FATAL_ERROR "These would be shared between versions:\n${symbols}")
endif()

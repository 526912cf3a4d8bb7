# gpuprim_embed(TARGET FUNCTION FILE...) gives TARGET the function `EmbeddedFiles gpuprim::gpu::FUNCTION()`, which
# holds the text of the files. They are named by their path from the project's root, less a leading include/.

if(CMAKE_SCRIPT_MODE_FILE)
  set(entries "")
  foreach(file IN LISTS FILES)
    file(READ ${ROOT}/${file} text)
    string(REGEX REPLACE "^include/" "" name ${file})
    string(APPEND entries "    {\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  file(WRITE ${OUTPUT} "#include \"plugins/common/embedded.hpp\"\nnamespace gpuprim::gpu {\n"
             "EmbeddedFiles ${FUNCTION}() {\n  static const EmbeddedFile files[] = {\n${entries}  };\n"
             "  return files;\n}\n}\n")
  return()
endif()

function(gpuprim_embed target function)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE paths)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=${output} -DFUNCTION=${function} "-DFILES=${ARGN}"
            -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${paths} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()

# Makes NAME.inc, the words of the SPIR-V of NAME.comp, with GPUPRIM_GLSLANG.
function(gpuprim_compile_shader name)
  file(GLOB device_headers ${PROJECT_SOURCE_DIR}/include/gpuprim/device/*.glsl)
  add_custom_command(
    OUTPUT ${name}.inc
    COMMAND ${GPUPRIM_GLSLANG} --quiet --target-env vulkan1.2 -I${PROJECT_SOURCE_DIR}/include -x
            -o ${name}.inc ${CMAKE_CURRENT_SOURCE_DIR}/${name}.comp
    DEPENDS ${name}.comp ${device_headers}
    VERBATIM)
endfunction()

# Installs `library` and `plugins` into the wheel, with the shared libraries that a bare system would lack.
cmake_policy(VERSION 3.22)

set(folder $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/gpuprim/lib)
file(MAKE_DIRECTORY ${folder}/gpuprim)

file(GET_RUNTIME_DEPENDENCIES MODULES ${library} ${plugins} RESOLVED_DEPENDENCIES_VAR carried
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so")

# They get other sonames, so that another version of them in the process neither replaces them nor is replaced.
set(renames "")
foreach(file IN LISTS carried)
  cmake_path(GET file FILENAME name)
  list(APPEND renames --replace-needed ${name} gpuprim-${name})
endforeach()

# A wheel holds no links, so each file is copied under the one name that it is opened by.
function(bundle file name rpath)
  set(copy ${folder}/${name})
  file(COPY_FILE ${file} ${copy})
  file(CHMOD ${copy} PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  if(strip)
    execute_process(COMMAND ${strip} --strip-unneeded ${copy} COMMAND_ERROR_IS_FATAL ANY)
  endif()
  if(renames OR ARGN)
    execute_process(COMMAND ${patchelf} ${renames} ${ARGN} ${copy} COMMAND_ERROR_IS_FATAL ANY)
  endif()
  execute_process(COMMAND ${patchelf} --set-rpath ${rpath} ${copy} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

bundle(${library} ${soname} $ORIGIN)

foreach(file IN LISTS carried)
  cmake_path(GET file FILENAME name)
  bundle(${file} gpuprim-${name} $ORIGIN --set-soname gpuprim-${name})
endforeach()

foreach(file IN LISTS plugins)
  cmake_path(GET file FILENAME name)
  set(rpath $ORIGIN/..)
  if(name STREQUAL libgpuprim_cuda.so)
    # Where NVIDIA's wheels for CUDA 13 and 12 put NVRTC, which the plugin opens by its soname.
    string(APPEND rpath :$ORIGIN/../../../nvidia/cu13/lib:$ORIGIN/../../../nvidia/cuda_nvrtc/lib)
  endif()
  bundle(${file} gpuprim/${name} ${rpath})
endforeach()

# Builds with Clang's sanitizers, each in a folder beside the usual one. Sourced.
# shellcheck shell=bash

# shellcheck source=scripts/lib/build.sh
source "$(dirname "${BASH_SOURCE[0]}")/build.sh"
usual_build=$build

# configure_sanitized address|thread: also points `build` at that folder. The first has libFuzzer's targets.
configure_sanitized() {
  local flags="-O1 -g1 -fno-omit-frame-pointer -Wno-deprecated-declarations -fsanitize=$1" fuzz=OFF
  if [[ $1 == address ]]; then
    # Drivers' functions are called through types that stand for several versions, and `vptr` needs C++ in C programs.
    flags+=" -fsanitize=undefined -fno-sanitize=function,vptr -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS" fuzz=ON
  fi
  install_packages clang-19 libclang-rt-19-dev llvm-19
  build=$usual_build-$1
  # These flags end the linker's command. The runtime is in each program, so libraries leave its symbols undefined. It
  # looks for the C++ library when it starts, and the thread sanitizer's has an operator new, as some tests do.
  local linking="-Wl,-z,undefs,-z,muldefs,--no-as-needed -lstdc++"
  GPUPRIM_WERROR=OFF configure_everything -DCMAKE_{C_COMPILER=clang-19,CXX_COMPILER=clang++-19} \
    -DCMAKE_{C,CXX}_FLAGS="$flags" -DCMAKE_{C,CXX}_FLAGS_RELEASE= -DCMAKE_{C,CXX}_STANDARD_LIBRARIES="$linking" \
    -DGPUPRIM_BUILD_BENCH=OFF -DCMAKE_CUDA_COMPILER=NOTFOUND "-DGPUPRIM_FUZZ=$fuzz"
}

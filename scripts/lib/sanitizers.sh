# Builds with Clang's sanitizers, each in a folder beside the usual one. Sourced.
# shellcheck shell=bash

# shellcheck source=scripts/lib/build.sh
source "$(dirname "${BASH_SOURCE[0]}")/build.sh"
usual_build=$build

# configure_sanitized address|thread: also points `build` at that folder. The first has libFuzzer's targets.
configure_sanitized() {
  local flags="-O1 -g1 -fno-omit-frame-pointer -fsanitize=$1" fuzz=OFF
  if [[ $1 == address ]]; then
    # The check of dynamic types needs a C++ runtime, which the tests in C lack.
    flags+=" -fsanitize=undefined -fno-sanitize=vptr -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS" fuzz=ON
  fi
  install_packages clang-19 libclang-rt-19-dev llvm-19
  build=$usual_build-$1
  # The runtime is in each program, so libraries leave its symbols undefined. These flags end the linker's command.
  GPUPRIM_WERROR=OFF configure_everything -DCMAKE_{C_COMPILER=clang-19,CXX_COMPILER=clang++-19} \
    -DCMAKE_{C,CXX}_FLAGS="$flags" -DCMAKE_{C,CXX}_FLAGS_RELEASE= -DCMAKE_{C,CXX}_STANDARD_LIBRARIES=-Wl,-z,undefs \
    -DGPUPRIM_BUILD_BENCH=OFF -DCMAKE_CUDA_COMPILER=NOTFOUND "-DGPUPRIM_FUZZ=$fuzz"
}

# Configuring and building in the one build folder that all the scripts share. Sourced.
# shellcheck shell=bash

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
build=$(realpath --canonicalize-missing "${GPUPRIM_BUILD_DIR:-$root/build/release}")
downloads=$root/build/downloads

# shellcheck source=scripts/lib/packages.sh
source "$root/scripts/lib/packages.sh"
# shellcheck source=scripts/lib/cuda.sh
source "$root/scripts/lib/cuda.sh"
# shellcheck source=scripts/lib/python.sh
source "$root/scripts/lib/python.sh"
# shellcheck source=scripts/lib/rust.sh
source "$root/scripts/lib/rust.sh"

library_packages=(g++ cmake ninja-build libtbb-dev libhwy-dev libxxhash-dev libvulkan-dev glslang-dev glslang-tools
  spirv-tools)
hip_packages=(libamdhip64-dev)
test_packages=(doctest-dev libboost-context-dev nlohmann-json3-dev mesa-vulkan-drivers vulkan-validationlayers
  pkg-config dpkg-dev file python3 abigail-tools libopenmpi-dev openmpi-bin)

# accept_only USAGE "WORD..." ARGUMENT...: prints the usage and exits, unless each argument is one of the words.
accept_only() {
  local argument
  for argument in "${@:3}"; do
    if [[ $argument == -h || $argument == --help ]]; then
      echo "$1"
      exit
    elif [[ $argument == *" "* || " $2 " != *" $argument "* ]]; then
      echo "$1" >&2
      exit 2
    fi
  done
}

# configure CMAKE_OPTION...
configure() {
  local options=(-DCMAKE_BUILD_TYPE=Release "-DGPUPRIM_WERROR=${GPUPRIM_WERROR:-OFF}") launcher=""
  # A build folder keeps the generator that it was made with.
  if has_command ninja && [[ ! -f $build/CMakeCache.txt ]]; then options+=(-G Ninja); fi
  if has_command ccache; then launcher=ccache; fi
  say "Configuring $build"
  cmake -S "$root" -B "$build" "${options[@]}" -DCMAKE_{C,CXX}_COMPILER_LAUNCHER="$launcher" "$@"
}

# AMD's own ROCm will do as well. Where the distribution has no such package, the HIP plugin is left out.
install_hip() {
  if [[ -f ${ROCM_PATH:-/opt/rocm}/include/hip/hiprtc.h ]] || is_installed "${hip_packages[0]}"; then return; fi
  if has_command apt-get; then
    say "Updating the package lists, to look for ${hip_packages[*]}"
    update_package_lists
    apt-cache show "${hip_packages[@]}" >/dev/null 2>&1 || return 0
  fi
  install_packages "${hip_packages[@]}"
}

# configure_everything [CMAKE_OPTION...]
# shellcheck disable=SC2120
configure_everything() {
  local cuda_root
  install_packages "${library_packages[@]}" "${test_packages[@]}"
  install_hip
  install_python_tools
  install_rust
  cuda_root=$(choose_cuda_root "$downloads") ||
    die "found no CUDA toolkit and could not fetch one; GPUPRIM_FETCH_CUDA=no goes on without the CUDA plugin"
  configure -DGPUPRIM_BUILD_{TESTS,BENCH,EXAMPLES}=ON "-DGPUPRIM_CUDA_ROOT=$cuda_root" "$@"
}

configure_demo() {
  local cuda_root=""
  install_packages "${library_packages[@]}"
  if [[ -e /dev/kfd ]]; then install_hip; fi
  if [[ -n $(nvidia_driver_version) || ${GPUPRIM_FETCH_CUDA:-} == yes ]]; then
    cuda_root=$(choose_cuda_root "$downloads") || say "Could not fetch NVRTC; going on without the CUDA plugin"
  fi
  configure -DGPUPRIM_BUILD_{TESTS,BENCH}=OFF -DGPUPRIM_BUILD_EXAMPLES=ON ${cuda_root:+"-DGPUPRIM_CUDA_ROOT=$cuda_root"}
}

# compile TARGET...
compile() {
  say "Building"
  cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$@"
}

compile_demo() {
  # Only Ninja has a target for each source folder.
  if [[ -f $build/build.ninja ]]; then compile plugins/all examples/all; else compile all; fi
}

# Finding or fetching what the CUDA plugin needs: cuda.h and nvrtc.h to build, and libnvrtc to run. Sourced.
# shellcheck shell=bash

# Prints the NVIDIA driver's major version, or nothing if there is no driver.
nvidia_driver_version() {
  { cat /sys/module/nvidia/version || nvidia-smi --query-gpu=driver_version --format=csv,noheader; } 2>/dev/null |
    sed -n '1s/^\([0-9][0-9]*\)\..*/\1/p' || true
}

has_cuda_toolkit() {
  local folder nvcc
  nvcc=$(command -v nvcc) && nvcc=$(realpath "$nvcc")
  for folder in "${CUDA_HOME:-}" "${CUDA_PATH:-}" "${nvcc%/bin/nvcc}" /usr/local/cuda /usr; do
    if [[ -n $folder && -f $folder/include/cuda.h && -f $folder/include/nvrtc.h ]]; then return 0; fi
  done
  return 1
}

# fetch_cuda PARENT: prints a folder under PARENT that has include/ and lib/ from NVIDIA's wheels.
fetch_cuda() {
  local driver folder part wheels=('nvidia-cuda-nvrtc==13.0.*' 'nvidia-cuda-runtime==13.0.*' 'nvidia-nvtx==13.0.*')
  local major=13
  driver=$(nvidia_driver_version)
  # What CUDA 13 compiles needs driver 580 or newer.
  if [[ -n $driver ]] && ((driver < 580)); then
    wheels=(nvidia-cuda-nvrtc-cu12 nvidia-cuda-runtime-cu12 nvidia-nvtx-cu12) major=12
  fi
  folder=$1/cuda-$major
  fetch_wheels "$folder" "${wheels[@]}" || return
  # CUDA 13's wheels share one folder under nvidia/, and CUDA 12's have one each.
  for part in "$folder"/nvidia/*/include "$folder"/nvidia/*/lib; do
    cp --recursive --link --force "$part" "$folder" || return
  done
  printf '%s\n' "$folder"
}

# choose_cuda_root PARENT: prints the value for GPUPRIM_CUDA_ROOT; nothing leaves the search to CMake.
choose_cuda_root() {
  case ${GPUPRIM_FETCH_CUDA:-auto} in
    yes) fetch_cuda "$1" ;;
    no) ;;
    auto) has_cuda_toolkit || fetch_cuda "$1" ;;
    *) die "GPUPRIM_FETCH_CUDA=$GPUPRIM_FETCH_CUDA is not yes, no or auto" ;;
  esac
}

# The tools that test and lint the Python package. Sourced after build.sh has set `downloads`.
# shellcheck shell=bash

# All that they need is listed, since fetch_wheels fetches no dependencies.
python_requirements=(numpy==2.4.6 hypothesis==6.179.0 sortedcontainers==2.4.0
  pytest==9.2.0 iniconfig==2.3.1 packaging==26.4 pluggy==1.7.0 pygments==2.21.1
  mypy==2.5.0 ast_serialize==0.13.1 librt==0.17.0 mypy_extensions==1.2.0 pathspec==1.1.1 typing_extensions==4.16.0
  ruff==0.17.8)

# Sets `python_tools` to their folder, and exports it for tests/python. It is empty if python3 is too old for them.
install_python_tools() {
  local key
  python_tools=""
  install_packages python3
  if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    say "The pinned Python tools need Python 3.11; using those that are installed, if any"
    return
  fi
  # Some are compiled for one version of Python.
  key=$({ python3 -V && echo "${python_requirements[*]}"; } | cksum)
  # shellcheck disable=SC2154
  python_tools=$downloads/python-${key%% *}
  PIP_NO_COMPILE=0 fetch_wheels "$python_tools" "${python_requirements[@]}" || die "could not fetch the Python tools"
  export GPUPRIM_PYTHON_TOOLS=$python_tools
}

# Run in the repository's root.
check_python() {
  local status=0 ruff
  install_python_tools
  ruff=${python_tools:+$python_tools/bin/}ruff
  git ls-files -z '*.py' | xargs -0 "$ruff" check || status=1
  git ls-files -z '*.py' | xargs -0 "$ruff" format --check || status=1
  PYTHONPATH=$python_tools python3 -m mypy || status=1
  return "$status"
}

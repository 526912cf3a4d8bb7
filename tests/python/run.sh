#!/usr/bin/env bash
# run.sh PYTEST_ARGUMENT...: tests the source package, with the tools in GPUPRIM_PYTHON_TOOLS or else python3's own.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
export PYTHONPATH=$root/bindings/python${GPUPRIM_PYTHON_TOOLS:+:$GPUPRIM_PYTHON_TOOLS}${PYTHONPATH:+:$PYTHONPATH}

if ! python3 -c 'import sys, importlib.util as u; sys.exit(not all(map(u.find_spec, sys.argv[1:])))' numpy pytest hypothesis; then
  echo "Skipped: python3 lacks NumPy, pytest or Hypothesis; scripts/test fetches them"
  exit 77
fi
exec python3 -m pytest -q "$@"

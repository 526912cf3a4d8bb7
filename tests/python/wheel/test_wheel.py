"""pip installs the package, from a wheel and from a git URL, and it works away from the checkout."""

import os
import re
import subprocess
import sys
import zipfile

import pytest

from common import ROOT

pytestmark = pytest.mark.full

SYSTEM = re.compile(r"(ld-linux.*|linux-vdso|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+))\.so")
USE = """
import sys, gpuprim
assert gpuprim.sort([3, 1, 2]).tolist() == [1, 2, 3] and gpuprim.reduce(range(10**5)) == 4999950000
ours = [line.split()[-1] for line in open("/proc/self/maps") if any(w in line for w in ("gpuprim", "tbb.so", "hwy"))]
assert ours and all(path.startswith(sys.prefix) for path in ours if ".so" in path), ours
"""
# An offline device needs NVRTC but no GPU, and loads it at the first compile.
COMPILE = """
import ctypes, sys
from gpuprim._library import lib, make, raise_on
handle = ctypes.c_void_p
stream = make(lib.gpuprim_stream_create_dry, handle(make(lib.gpuprim_device_offline, b"sm_90", None)))
array = make(lib.gpuprim_array_placeholder, 4, 100)
raise_on(lib.gpuprim_scan(stream, array, array, None))
found = [line.split()[-1] for line in open("/proc/self/maps") if "libnvrtc" in line]
assert found and all(path.startswith(sys.prefix) for path in found), found
"""


def run(folder, *command, **variables):
    kept = {k: v for k, v in os.environ.items() if not re.match("GPUPRIM_|PYTHONPATH|LD_LIBRARY_PATH", k)}
    kept.update(variables, GPUPRIM_CACHE_DIR=str(folder / "cache"))
    result = subprocess.run(command, cwd=folder, env=kept, text=True, capture_output=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def install(folder, requirement):
    """Returns the python of a new environment."""
    python = folder / "environment/bin/python"
    run(folder, sys.executable, "-m", "venv", "--without-pip", "environment")
    run(folder, sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", requirement)
    return python


def test_from_a_wheel(tmp_path):
    run(tmp_path, sys.executable, "-m", "pip", "wheel", "--no-deps", ROOT)
    (wheel,) = tmp_path.glob("gpuprim-*-py3-none-linux_*.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = {name.rpartition("/")[2] for name in archive.namelist()}
        assert {"py.typed", "LICENSE", "NOTICE", "libgpuprim_cpu.so", "libgpuprim_cuda.so"} <= names
        assert b"pip-build-env" not in archive.read("gpuprim/lib/gpuprim/libgpuprim_cuda.so")

    python = install(tmp_path, f"{wheel}[cuda]")
    for library in tmp_path.glob("environment/lib/*/site-packages/gpuprim/lib/**/*.so*"):
        for line in run(tmp_path, "ldd", library).splitlines():
            assert SYSTEM.search(line) or str(tmp_path) in line, f"{library.name} needs {line}"
    run(tmp_path, python, "-c", USE, GPUPRIM_BACKEND="cpu")
    run(tmp_path, python, "-c", COMPILE, GPUPRIM_BACKEND="cuda")


def test_from_a_git_url(tmp_path):
    run(tmp_path, install(tmp_path, f"git+{ROOT.as_uri()}"), "-c", USE, GPUPRIM_BACKEND="cpu")

"""What the package declares is what gpuprim.h declares."""

import ctypes
import re

import gpuprim as gp
from common import ROOT
from gpuprim import _library, _structs

HEADER = re.sub(r"/\*.*?\*/", "", (ROOT / "include/gpuprim/gpuprim.h").read_text(), flags=re.DOTALL)
SIZES = {"uint32_t": 4, "uint64_t": 8, "gpuprim_type": 8, "gpuprim_scalar": 16}


def size_of(declaration):
    return 8 if "*" in declaration else SIZES[declaration.split()[0]]


def test_structs():
    structs = {name: value for name, value in vars(_structs).items() if isinstance(value, _structs.Sized)}
    assert len(structs) > 20
    for name, sized in structs.items():
        fields = re.search(rf"struct gpuprim_{name} {{(.*?);\s*}}", HEADER, re.DOTALL)[1].split(";")
        expected = [(field.split()[-1], size_of(field)) for field in fields]
        assert [(field, ctypes.sizeof(kind)) for field, kind in sized.struct._fields_] == expected


def test_functions():
    def letter(parameter):
        if "*" in parameter:
            return "s" if "const char* " in parameter else "p"
        return "u" if size_of(parameter) == 4 else "U"

    for name, letters in _library.SIGNATURES.items():
        parameters = re.search(rf"gpuprim_status gpuprim_{name}\((.*?)\)", HEADER, re.DOTALL)[1]
        assert letters == "".join(map(letter, parameters.split(","))), name


def test_every_primitive_is_declared():
    primitives = re.findall(r"gpuprim_(\w+)\(gpuprim_stream\* stream,[^)]*options\)", HEADER)
    assert len(primitives) > 20 and set(primitives) <= set(_library.SIGNATURES)


def test_the_version_and_the_docstrings():
    assert f'\nversion = "{gp.__version__}"\n' in (ROOT / "pyproject.toml").read_text()
    assert all(getattr(gp, name).__doc__ for name in gp.__all__)

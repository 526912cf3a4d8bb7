"""Describes the binary interface of a set of headers and libraries.

A release build has no debug info, so the types come from a shim: a library that is compiled from the headers alone.
"""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

ENTRY = "gpuprim_plugin_entry"
ABIDW = """abidw --no-show-locs --short-locs --no-corpus-path --no-comp-dir-path --no-elf-needed --no-architecture
           --no-parameter-names --no-write-default-sizes --type-id-style hash""".split()  # noqa: SIM905


class Defect(Exception):
    """An interface that is wrong whatever the baseline says."""


@dataclass
class Interface:
    facts: dict[str, str]
    """Such as {"field gpuprim_scan_options.op": "8 bytes at 8"}."""
    types: str
    """In abidw's XML."""

    @staticmethod
    def load(folder):
        facts = dict(line.split(": ", 1) for line in (folder / "facts.txt").read_text().splitlines())
        return Interface(facts, (folder / "types.abi").read_text())

    def save(self, folder):
        (folder / "facts.txt").write_text("".join(f"{key}: {value}\n" for key, value in self.facts.items()))
        (folder / "types.abi").write_text(self.types)

    @property
    def version(self):
        return ".".join(self.facts[f"macro GPUPRIM_VERSION_{part}"] for part in ("MAJOR", "MINOR"))


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, env={**os.environ, "LC_ALL": "C"}, **options)
    if done.returncode != 0:
        raise Defect(f"{command[0]} failed:\n{done.stderr}")
    return done.stdout


def compile_c(source, *options, **run_options):
    return output_of(os.environ.get("CC", "cc"), "-std=c99", *options, "-x", "c", "-", input=source, **run_options)


def prototypes(header):
    """The declaration of each function, by its name."""
    text = re.sub(r"/\*.*?\*/", "", header.read_text(), flags=re.DOTALL)
    return {found[1]: found[0] for found in re.finditer(r"^GPUPRIM_API [^;(]*?(\w+)\([^;]*", text, re.MULTILINE)}


def dynamic_symbols(binary, *, defined):
    """The version of each symbol, by its name."""
    lines = output_of("nm", "-DP", "--defined-only" if defined else "--undefined-only", binary).splitlines()
    # The absolute symbols are the names of versions.
    names = (name.partition("@") for name, kind, *_ in map(str.split, lines) if kind != "A")
    return {name: version.lstrip("@") or "unversioned" for name, _, version in names}


def _dynamic_tags(binary, tag):
    return re.findall(rf"\({tag}\).*\[(.*)\]", output_of("readelf", "--dynamic", binary))


def _types(headers, includes, options, work):
    tokens = set(re.findall(r"\bgpuprim_\w+", compile_c(includes, *options, "-E", "-P")))
    functions = {name: text for header in headers for name, text in prototypes(header).items()}
    source = includes + "".join(f"{text} {{ __builtin_trap(); }}\n" for _, text in sorted(functions.items()))
    source += "".join(f"{name}* type_{name};\n" for name in sorted(tokens - set(functions)))
    compile_c(source, *options, "-g", "-Werror=padded", "-shared", "-fPIC", "-nostdlib", "-o", work / "shim.so")
    xml = output_of(*ABIDW, work / "shim.so")
    # To halve the baseline: no defaults, no indentation, and one line for each field, function and variable.
    xml = re.sub(r" (access='public'|visibility='default'|binding='global'|(mangled-name|path)='[^']*')", "", xml)
    xml = re.sub(r"\n *(?=<parameter|<return|<subrange|</(data-member|function-(decl|type)|array-type-def)>)", "", xml)
    return re.sub(r"(<data-member[^>]*>)\n", r"\1", re.sub(r"\n +", "\n", xml))


def _macros(includes, options):
    found = re.findall(r"#define (GPUPRIM_\w+) ?(.*)", compile_c(includes, *options, "-E", "-dM"))
    ignored = ("GPUPRIM_API", "GPUPRIM_VERSION_PATCH")
    return {f"macro {name}": text for name, text in sorted(found) if text and name not in ignored}


def structs_in(root):
    """Our structs in abidw's XML, by name, but for the opaque ones."""
    return {
        one.get("name"): one for one in root.iter("class-decl") if one.get("name").startswith("gpuprim_") and len(one)
    }


def _layout(includes, options, types, work):
    """Asks the compiler for the value of each enumerator, and the size and place of each struct and field."""
    constants = dict.fromkeys(re.findall(r"\bGPUPRIM_\w+", compile_c(includes, *options, "-E", "-P")))
    prints = [f'"constant {name}: %lld\\n", (long long){name}' for name in constants]
    for name, struct in sorted(structs_in(ElementTree.fromstring(types)).items()):
        prints.append(f'"struct {name}: %zu bytes\\n", sizeof({name})')
        for field in (variable.get("name") for variable in struct.iter("var-decl")):
            numbers = f"sizeof((({name}*)0)->{field}), __builtin_offsetof({name}, {field})"
            prints.append(f'"field {name}.{field}: %zu bytes at %zu\\n", {numbers}')
    body = "".join(f"printf({arguments});\n" for arguments in prints)
    source = f"{includes}int printf(const char*, ...);\nint main(void) {{\n{body}return 0;\n}}\n"
    compile_c(source, *options, "-o", work / "layout")
    return dict(line.split(": ") for line in output_of(work / "layout").splitlines())


def library_of(header):
    return "libgpuprim_mpi" if header.name == "mpi.h" else "libgpuprim"


def _exports(library, headers):
    name = library.name.partition(".")[0]
    exported = dynamic_symbols(library, defined=True)
    declared = {function for header in headers if library_of(header) == name for function in prototypes(header)}
    if differing := set(exported) ^ (declared - {ENTRY}):
        raise Defect(f"{name} and its headers disagree about {', '.join(sorted(differing))}")
    facts = {f"library {name}": " ".join(_dynamic_tags(library, "SONAME"))}
    return facts | {f"library {name} exports {symbol}": version for symbol, version in sorted(exported.items())}


def describe(include: Path, libraries: list[Path], work: Path) -> Interface:
    """`include` holds gpuprim/, and `work` receives temporary files."""
    headers = sorted(include.glob("gpuprim/*.h"))
    includes = "".join(f"#include <gpuprim/{header.name}>\n" for header in headers)
    # With the compiler's own stdint.h and a stand-in for MPI's header, nothing depends on the C library or the MPI.
    (work / "mpi.h").write_text("typedef struct any_communicator* MPI_Comm;\n")
    options = ["-ffreestanding", f"-I{include}", f"-I{work}"]
    types = _types(headers, includes, options, work)
    facts = _macros(includes, options) | _layout(includes, options, types, work)
    for library in sorted(libraries, key=lambda path: path.name):
        facts |= _exports(library, headers)
    return Interface(facts, types)


def check_plugin(plugin: Path):
    if (exported := sorted(dynamic_symbols(plugin, defined=True))) != [ENTRY]:
        raise Defect(f"{plugin.name} must export only {ENTRY}, but exports {exported}")
    if any(name.startswith("libgpuprim") for name in _dynamic_tags(plugin, "NEEDED")):
        raise Defect(f"{plugin.name} links libgpuprim")

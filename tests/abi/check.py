"""Compares the headers and libraries with the baseline, or renews it. README.md has the rules."""

import argparse
import re
import shutil
import sys
import tempfile
from pathlib import Path

from changes import compare, unbuilt_libraries, unraised_versions
from interface import Defect, Interface, check_plugin, describe


def show(title, lines):
    if lines:
        print(title, *("  " + line for text in lines for line in text.splitlines()), sep="\n")


def latest_frozen(store):
    """The version of the latest frozen headers, and their GPUPRIM_PLUGIN_VERSION."""
    folder = max((store / "frozen").iterdir(), key=lambda path: [*map(int, path.name.split("."))])
    header = (folder / "gpuprim/plugin.h").read_text()
    return folder.name, re.search(r"#define GPUPRIM_PLUGIN_VERSION (\d+)", header)[1]


def freeze(include, store, version):
    folder = store / "frozen" / version / "gpuprim"
    folder.mkdir(parents=True, exist_ok=True)
    for header in include.glob("gpuprim/*.h"):
        shutil.copyfile(header, folder / header.name)


def run(action, include, store, libraries, plugins, work):
    for plugin in plugins:
        check_plugin(plugin)
    old, new = Interface.load(store / "baseline"), describe(include, libraries, work)
    changes, unbuilt = compare(old, new, work), unbuilt_libraries(old, new)
    show("Not built, so not checked:", unbuilt)
    show("Additions:", changes.additions)
    show("BREAKS:", changes.breaks)

    # The first release of a major version owes nothing to any other.
    if changes.breaks and not (action == "freeze" and new.version.endswith(".0")):
        raise Defect("The ABI is broken: programs that were built against the baseline would fail")
    if action == "check":
        if changes.additions:
            raise Defect(
                "Nothing is broken, but the baseline lacks the additions; tests/abi/README.md says how to renew it"
            )
        print(f"The types and {len(new.facts)} facts agree with the baseline; {len(plugins)} plugins were checked")
        return
    if unbuilt:
        raise Defect("A new baseline needs every library to be built")
    if action == "freeze":
        freeze(include, store, new.version)
    elif needs := unraised_versions(old, new, *latest_frozen(store)):
        raise Defect("\n  ".join(["Before the baseline is renewed:", *needs]))
    new.save(store / "baseline")
    print(f"Renewed the baseline, for version {new.version}")


def main(arguments=None):
    here = Path(__file__).parent
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["check", "renew", "freeze"])
    parser.add_argument("--include", type=Path, default=here.parents[1] / "include", help="holds gpuprim/")
    parser.add_argument("--store", type=Path, default=here, help="holds baseline/ and frozen/")
    parser.add_argument("--libraries", type=Path, nargs="+", required=True)
    parser.add_argument("--plugins", type=Path, nargs="*", default=[])
    with tempfile.TemporaryDirectory() as work:
        try:
            run(**vars(parser.parse_args(arguments)), work=Path(work))
        except Defect as defect:
            print(defect)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())

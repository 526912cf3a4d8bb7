"""Builds the library as a later version, in which every sized struct has grown, and runs today's binaries on it."""

import argparse
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def grown(header):
    header = re.sub(r"(#define GPUPRIM_(VERSION_MINOR|PLUGIN_VERSION)) \d+", r"\1 99", header)
    return re.sub(r"(struct \w+ \{\s*uint64_t size;.*?)(\n\} )", r"\1 uint64_t later[2];\2", header, flags=re.DOTALL)


def build(work):
    source = work / "source"
    for folder in ("api", "loader", "support", "cmake", "include"):
        shutil.rmtree(source / folder, ignore_errors=True)
        shutil.copytree(ROOT / folder, source / folder)
    for header in source.glob("include/gpuprim/*.h"):
        header.write_text(grown(header.read_text()))
    (source / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(gpuprim VERSION 1.99.0)\n"
        "include(GNUInstallDirs)\ninclude(cmake/Conventions.cmake)\n"
        "add_subdirectory(support)\nadd_subdirectory(loader)\nadd_subdirectory(api)\n"
    )
    subprocess.run(["cmake", "-S", source, "-B", work / "build", "-DCMAKE_BUILD_TYPE=None"], check=True)
    subprocess.run(["cmake", "--build", work / "build"], check=True)
    return work / "build/lib"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--client", required=True)
    parser.add_argument("--plugin-path", required=True, help="holds the plugins cpu and frozen")
    arguments = parser.parse_args()
    if os.environ.get("GPUPRIM_TEST_FULL") != "1":
        print("Skipped: runs only with GPUPRIM_TEST_FULL=1")
        sys.exit(77)
    variables = {"LD_LIBRARY_PATH": str(build(arguments.work)), "GPUPRIM_PLUGIN_PATH": arguments.plugin_path}
    for backend in ("cpu", "frozen"):
        environment = os.environ | variables | {"GPUPRIM_BACKEND": f"{backend},vulkan"}
        output = subprocess.check_output([arguments.client], env=environment, text=True)
        if "version 1.99." not in output:
            sys.exit("The client ran on another library")
        print(f"The client passes on the later library, with the plugin {backend}")


if __name__ == "__main__":
    main()

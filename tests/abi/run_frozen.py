"""Runs a frozen client, and checks that it leaves nothing of its headers out."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

from interface import ENTRY, dynamic_symbols, prototypes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--headers", type=Path, nargs="+", required=True)
    parser.add_argument("--every-operation", action="store_true", help="the frozen plugin must have run each")
    parser.add_argument("--client", type=Path, required=True)
    parser.add_argument("--launcher", nargs="*", default=[], help="a command to put before the client")
    arguments = parser.parse_args()
    done = subprocess.run([*arguments.launcher, arguments.client], stdout=subprocess.PIPE, text=True)
    if done.returncode != 0:
        sys.exit(f"The client ended with status {done.returncode}")
    lines = set(done.stdout.splitlines())

    text = "".join(header.read_text() for header in arguments.headers[0].parent.iterdir())
    functions = {
        name: form for header in arguments.headers for name, form in prototypes(header).items() if name != ENTRY
    }
    structs = re.findall(r"struct (\w+) \{\s*uint64_t size;", text)
    sized = [name for name, form in functions.items() if any(f"{struct}*" in form for struct in structs)]
    operations = re.findall(r"(GPUPRIM_OPERATION_\w+) = (\d+)", text) if arguments.every_operation else []

    gaps = [
        f"never calls {name}" for name in functions.keys() - dynamic_symbols(arguments.client, defined=False).keys()
    ]
    gaps += [f"tries no sizes on {name}" for name in sized if f"sizes of {name}" not in lines]
    gaps += [f"does not reach {name}" for name, number in operations if f"operation {number}" not in lines]
    if gaps or not sized:
        sys.exit("\n  ".join(["The client", *gaps]))
    print(f"{len(functions)} functions, {len(sized)} of them with structs of other sizes; {len(operations)} operations")


if __name__ == "__main__":
    main()

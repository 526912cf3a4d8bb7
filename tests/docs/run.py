"""run.py KIND ROOT WORK [OPTION]... -- COMPILER...: tests the manual's blocks of one kind."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

from pages import program, read_blocks

SKIPPED = 77
HERE = Path(__file__).resolve().parent
STRICT = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-Wno-missing-field-initializers"]
EXAMPLES = {"glsl": "examples/vulkan_best_pair.comp", "kernels": "examples/cuda_best_pair.cu"}


def find_in_example(blocks, example):
    for block in blocks:
        remaining = iter(example.read_text(encoding="utf-8").splitlines())
        for line in filter(None, block.code.splitlines()):
            if line not in remaining:
                return f"{block.place}: {example.name} lacks this line, or has it earlier: {line}"
    return 0


def compile_and_run(blocks, args):
    (args.work / "blocks.c").write_text(program(blocks, args.root, args.context), encoding="utf-8")
    compiler, *rest = args.compiler
    folders = [f"-I{folder}" for folder in (args.root / "include", args.root, HERE)]
    # Each recipe uses only some of the arrays that all share.
    command = [compiler, *STRICT, "-Wno-unused-variable", *folders, "-o", "blocks", "blocks.c", *rest]
    if subprocess.run(command, cwd=args.work).returncode != 0:
        return "the blocks do not compile"
    status = subprocess.run([*args.launcher, "./blocks"], cwd=args.work).returncode
    if status == SKIPPED:
        print("only compiled:", *(block.place for block in blocks))
    return status


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind")
    parser.add_argument("root", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--context", default="checks.h", help="the header that goes before the blocks")
    parser.add_argument("--launcher", nargs="*", default=[], help="the command that starts the program")
    split = sys.argv.index("--")
    args = parser.parse_args(sys.argv[1:split])
    args.compiler = sys.argv[split + 1 :]

    blocks = [block for block in read_blocks(args.root) if block.kind == args.kind]
    if not blocks:
        return f"the manual has no block of the kind {args.kind}"
    if args.kind in EXAMPLES:
        return find_in_example(blocks, args.root / EXAMPLES[args.kind])
    if not args.compiler:
        print("the build lacks what these need, so they were not compiled:", *(block.place for block in blocks))
        return SKIPPED
    shutil.rmtree(args.work, ignore_errors=True)
    args.work.mkdir(parents=True)
    return compile_and_run(blocks, args)


sys.exit(main())

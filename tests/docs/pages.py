"""Reads the code blocks of the manual, and turns those in C into one checked program. README.md has the conventions."""

import re
from dataclasses import dataclass
from pathlib import Path

FENCED = r"^ *```(?P<language>\w*)\n(?P<code>(?s:.*?))^ *```$"
RECIPE = r"^\|[^|\n]*\| `(?P<call>gpuprim_.*\);)` \|(?P<result>.*)\|$"
NUMBER = r"-?\d+(?:\.\d+)?"
ITEM = rf"(?:{NUMBER}|\({NUMBER}(?:, {NUMBER})+\))"
RESULT = re.compile(rf"(\w+) is (?:now )?({ITEM}(?:, {ITEM})*)")


@dataclass
class Block:
    page: str
    line: int
    language: str
    code: str
    setup: "Block | None" = None  # of a recipe: the block before its table

    @property
    def place(self):
        return f"{self.page}:{self.line}"

    @property
    def kind(self):
        """What it takes to build and run the block; None if its language has tests of its own."""
        if self.language == "cuda":
            return "kernels"
        if self.language != "c":
            return "glsl" if self.language == "glsl" else None
        if "gpuprim_mpi_" in self.code:
            return "mpi"
        if re.search(r"\bcuda[A-Z]|gpuprim_device_offline", self.code):
            return "cuda"
        return "vulkan" if "gpuprim_vulkan_" in self.code else "cpu"


def read_blocks(root: Path):
    for path in [root / "README.md", *sorted(root.glob("docs/*.md"))]:
        text, page, last = path.read_text(encoding="utf-8"), str(path.relative_to(root)), None
        for match in re.finditer(f"{FENCED}|{RECIPE}", text, re.MULTILINE):
            line = text.count("\n", 0, match.start()) + 1
            if match["call"] is None:
                last = Block(page, line + 1, match["language"], match["code"])
                yield last
            elif RESULT.search(match["result"]):
                yield Block(page, line, "c", f"{match['call']} /* {match['result']} */\n", last)
            else:
                raise SystemExit(f"{page}:{line}: a recipe must state its result")


def assertions(comment, declarations):
    for name, items in RESULT.findall(comment):
        is_array = re.search(rf"\b{name}\[", declarations)
        for k, item in enumerate(re.findall(ITEM, items)):
            for field, number in enumerate(re.findall(NUMBER, item)):
                place = (f"[{k}]" if is_array or k else "") + (f"[{field}]" if item[0] == "(" else "")
                yield f"EXPECT({name}{place}, {number});"


def checked_line(line, place, declarations):
    if line.startswith("#include"):
        return ""
    if line.startswith('"') and line.endswith('"'):
        return f"expect_expression({line}, HERE);"
    trailing = re.search(r"[;}] */\*(.*)\*/$", line)
    comment = trailing[1] if trailing else ""
    if re.search(rf"\d, {NUMBER}|^ *{ITEM}", RESULT.sub("", comment)):
        raise SystemExit(f"{place}: to have this result checked, write it as 'VARIABLE is 1, 2, 3'")
    if status := re.search(r"returns (GPUPRIM_\w+)", comment):
        return f"expected_status = {status[1]}; {line} EXPECT(expected_status, GPUPRIM_OK);"
    return " ".join([line, *assertions(comment, declarations)])


def checked_code(block):
    setup = block.setup.code if block.setup else ""
    lines = [
        checked_line(line, f"{block.page}:{block.line + k}", setup + block.code)
        for k, line in enumerate(block.code.splitlines())
    ]
    return (checked_code(block.setup) if block.setup else "") + "\n".join(
        [f'#line {block.line} "{block.page}"', *lines, ""]
    )


def program(blocks, root: Path, context):
    """The C text that runs all `blocks`. `context` is the header that gives what they take for granted."""
    code = "".join(block.code for block in blocks)
    headers = "".join(path.read_text(encoding="utf-8") for path in root.glob("include/gpuprim/*.h"))
    fallible = re.findall(r"GPUPRIM_API gpuprim_status (\w+)\(", headers)
    fallible += re.findall(r"\b(cuda[A-Z]\w+|vkCreate\w+)\(", code)

    parts = [f'#include "{context}"', *re.findall(r"^#include.*", code, re.MULTILINE)]
    parts += [f"#define {name}(...) expect_status({name}(__VA_ARGS__), HERE)" for name in sorted(set(fallible))]
    calls = []
    for k, block in enumerate(blocks):
        text = checked_code(block)
        if "int main(void)" in text:
            parts.append(text.replace("int main(void)", f"static int block_{k}(void)"))
        elif re.search(r"^static .*\) \{", text, re.MULTILINE):
            parts.append(text)
            continue
        else:
            parts.append(f"static int block_{k}(void) {{\nBEGIN_BLOCK {{\n{text}}}\nEND_BLOCK\nreturn 0;\n}}")
        calls.append(f'{{block_{k}, "{block.place}"}},')
    parts += ["int main(void) {", "const Block blocks[] = {", *calls, "};"]
    return "\n".join([*parts, "return run_blocks(blocks, sizeof blocks / sizeof *blocks);", "}", ""])

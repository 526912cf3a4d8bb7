"""The blocks of Python in the manual."""

import re
import textwrap

import pytest

from common import ROOT


def blocks(with_frameworks):
    """Parameters for a test: the blocks that import PyTorch or CuPy, or the others."""
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        text = page.read_text(encoding="utf-8")
        for match in re.finditer(r"^ *```python\n(.*?)^ *```$", text, re.MULTILINE | re.DOTALL):
            line = text.count("\n", 0, match.start(1))
            if bool(re.search(r"import (torch|cupy)", match[1])) == with_frameworks:
                code = compile("\n" * line + textwrap.dedent(match[1]), str(page), "exec")
                yield pytest.param(code, id=f"{page.name}:{line + 1}")

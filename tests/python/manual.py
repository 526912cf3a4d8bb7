"""The blocks of Python in the manual."""

import re
import textwrap

import pytest

from common import ROOT
from pages import read_blocks


def blocks(with_frameworks):
    """Parameters for a test: the blocks that import PyTorch or CuPy, or the others."""
    for block in read_blocks(ROOT):
        if block.language == "python" and bool(re.search(r"import (torch|cupy)", block.code)) == with_frameworks:
            page = ROOT / block.page
            code = compile("\n" * (block.line - 1) + textwrap.dedent(block.code), str(page), "exec")
            yield pytest.param(code, id=f"{page.name}:{block.line}")

"""The manual's examples run."""

import pytest

import gpuprim
from common import ROOT
from manual import blocks


@pytest.mark.parametrize("code", list(blocks(with_frameworks=False)))
def test_example(code):
    exec(code, {})


def test_the_page_names_all_that_is_public():
    page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    assert [name for name in gpuprim.__all__ if name not in page] == []

"""Reads the manual's Markdown pages."""

import re
import textwrap
from typing import NamedTuple

from conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^ *```(\S*)\n(.*?)^ *```$", re.M | re.S)


class Block(NamedTuple):
    language: str
    text: str
    section: str


def prose_of(text):
    return FENCED.sub("", text)


def blocks_of(page):
    text = page.read_text()
    assert not re.search(r"^\W*(```|~~~)", prose_of(text), re.M), "a fence is not understood"
    blocks = []
    for found in FENCED.finditer(text):
        sections = ["", *re.findall(r"^## (.*)", prose_of(text[: found.start()]), re.M)]
        blocks.append(Block(found[1], textwrap.dedent(found[2]), sections[-1]))
    return blocks

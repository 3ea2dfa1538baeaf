"""Every relative link of the manual leads to a file, and to a heading if it names one."""

import re

import pytest
from conftest import ROOT
from pages import PAGES, prose_of


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    return re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose_of(page.read_text()))


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_resolve(page):
    assert [link for link in links_of(page) if not resolves(page, link)] == []


def test_the_readme_lists_every_page():
    readme, *others = PAGES
    assert set(others) - {ROOT / link for link in links_of(readme)} == set()

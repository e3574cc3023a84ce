"""The manual's links lead somewhere, and it names every command."""

import re

import pytest

from mcp_desk.cli.commands import COMMANDS
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```$", "", page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"(?m)^#+ (.+)$", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_lead_somewhere(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    links = re.findall(r'(?:\]\(|\bsrc="|\bsrcset=")([^)"\s]+)', text)
    assert [link for link in links if ":" not in link and not leads_somewhere(page, link)] == []


def test_the_command_line_page_names_every_command():
    tables = prose(ROOT / "docs/command-line.md").partition("\n## Commands")[2].partition("\n## ")[0]
    first_cells = re.findall(r"(?m)^\| (`.*?`) \|", tables)
    assert {name for cell in first_cells for name in re.findall(r"(?:^|, )`([a-z]+)", cell)} == set(COMMANDS)

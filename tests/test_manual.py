"""Holds the manual to the files and commands that it names."""

import re
import shlex
from contextlib import suppress
from pathlib import Path

import click
import pytest
from markdown_it import MarkdownIt

from forge_tui.cli.click_group import group

ROOT = Path(__file__).parents[1]
DOCS = sorted((ROOT / "docs").glob("*.md"))
PAGES = {page: MarkdownIt().enable("table").parse(page.read_text()) for page in [*ROOT.glob("*.md"), *DOCS]}


def spans(page):
    return [span for token in PAGES[page] for span in token.children or []]


def links(page):
    targets = [span.attrs.get("href") or span.attrs.get("src") for span in spans(page)]
    return [target for target in targets if target and "://" not in target]


def anchors(page):
    """Returns the anchors that GitHub gives the page's headings."""
    tokens = PAGES[page]
    headings = [tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(folder, link):
    name, _, anchor = link.partition("#")
    target = (folder / name).resolve()
    return target.exists() and (not anchor or anchor in anchors(target))


def commands(page):
    """Returns the arguments of each `forge-tui ...` in the page's inline code and shell examples."""
    lines = [span.content for span in spans(page) if span.type == "code_inline"]
    lines += [line for token in PAGES[page] if token.info in ("sh", "console") for line in token.content.splitlines()]
    found = [re.search(r"(?:^|[$|&] )forge-tui (.+)", line) for line in lines]
    return [shlex.split(match[1], comments=True) for match in found if match]


def parse(arguments):
    """Parses a command line without running it. Raises `click.UsageError` if forge-tui would refuse it."""
    command, parent = group, None
    while isinstance(command, click.Group) and arguments and not arguments[0].startswith("-"):
        context = click.Context(command, parent)
        if getattr(command, "default", None) and not command.get_command(context, arguments[0]):
            break  # As in `backlog accents`, where the word is an argument.
        _, command, arguments = command.resolve_command(context, arguments)
        parent = context
    with suppress(click.exceptions.Exit):  # --help and --version end here.
        command.make_context("forge-tui", list(arguments), parent)


def test_every_link_leads_to_a_file_and_its_heading():
    found = [(page, page.name + link if link.startswith("#") else link) for page in PAGES for link in links(page)]
    assert [(page.name, link) for page, link in found if not resolves(page.parent, link)] == []


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in DOCS} <= set(links(ROOT / "README.md"))


def test_the_pages_that_source_and_contracts_name_exist():
    files = [*ROOT.glob("forge_tui/**/*.py"), *ROOT.glob("contracts/**/*.md"), ROOT / "Dockerfile"]
    found = [(file.name, link) for file in files for link in re.findall(r"\bdocs/[\w-]+\.md", file.read_text())]
    assert [(name, link) for name, link in found if not resolves(ROOT, link)] == []


def test_every_command_in_the_manual_parses():
    # The reference is made from the command table, and writes its arguments as patterns.
    examples = [arguments for page in PAGES if page.name != "commands.md" for arguments in commands(page)]
    assert ["guard", "install", "claude"] in examples
    for arguments in examples:
        parse(arguments)


@pytest.mark.parametrize("line", ["proof", "prove --bass HEAD", "guard install vim", "guard add claude", "queue run x"])
def test_a_wrong_command_does_not_parse(line):
    with pytest.raises(click.UsageError):
        parse(line.split())

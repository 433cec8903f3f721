import re
from pathlib import Path

from forge_tui.commands.reference import generated_files

ROOT = Path(__file__).parents[2]


def test_the_reference_pages_match_the_code():
    for path, page in generated_files(ROOT / "docs").items():
        assert path.read_text() == page, "Run: python -m forge_tui.commands.reference docs"


def test_the_readme_lists_every_page_and_no_link_is_dead():
    pages = list((ROOT / "docs").glob("*.md"))
    assert [page.name for page in pages if f"docs/{page.name}" not in (ROOT / "README.md").read_text()] == []
    for page in [ROOT / "README.md", *pages]:
        for target in re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"

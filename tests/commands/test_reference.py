from pathlib import Path

from forge_tui.commands.reference import generated_files

ROOT = Path(__file__).parents[2]


def test_the_reference_pages_match_the_code():
    for path, page in generated_files(ROOT / "docs").items():
        assert path.read_text() == page, "Run: python -m forge_tui.commands.reference docs"

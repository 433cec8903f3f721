"""What an empty transcript says."""

from functools import partial

from forge_tui.ui.draw.blocks import Block, section, text_block
from forge_tui.ui.draw.rows import Row, wrap
from forge_tui.ui.surroundings import Setup

_WORDMARK = "█▀▀ █▀█ █▀█ █▀▀ █▀▀\n█▀  █▄█ █▀▄ █▄█ ██▄  tui"
_WAYS_IN = (
    ("anything", "a task: built aside, checked, merged if you agree"),
    ("/chat", "hands-on, in your checkout"),
    ("/ask", "a question about the code; nothing is changed"),
)
_NO_CHECKS = 'none found, so work will be unverified. Name one: /run … --check "make test"'
_NO_SANDBOX = "off, so unknown commands ask first"


def welcome_blocks(setup: Setup | None) -> list[Block]:
    blocks = [
        text_block(_WORDMARK, "brand", gap=True),
        text_block("Done is proved, not claimed.", "muted"),
        section("Type", "muted"),
        *(_field((name, "key"), [(about, "")]) for name, about in _WAYS_IN),
    ]
    if setup is None:
        return blocks
    checks = [[(check.command, "literal"), (check.folder and f" in {check.folder}", "muted")] for check in setup.checks]
    sandbox = [(f"on ({setup.sandbox})", "good")] if setup.sandbox else [(_NO_SANDBOX, "warn")]
    return [
        *blocks,
        section("Found here", "muted"),
        *(_field(("" if at else "checks", "title"), row) for at, row in enumerate(checks or [[(_NO_CHECKS, "warn")]])),
        _field(("sandbox", "title"), sandbox),
        *(text_block(warning, "warn", gap=True, margin=[("! ", "warn")]) for warning in setup.warnings),
    ]


def _field(name: tuple[str, str], value: Row) -> Block:
    return Block(partial(wrap, value, first=[(name[0].ljust(10), name[1])]))

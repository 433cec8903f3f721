"""What an empty transcript says: what was found, and what could come next."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from forge_tui.base.text import count, one_line
from forge_tui.present.wording import missing_checks_warning
from forge_tui.ui.draw.blocks import Block, section, text_block
from forge_tui.ui.draw.rows import Row, joined, wrap
from forge_tui.ui.keys import label
from forge_tui.ui.state.repo_info import WelcomeInfo

if TYPE_CHECKING:
    from forge_tui.gsd.tree.model import ProjectPlan

_WORDMARK = (
    [("█▀▀ █▀█ █▀█ █▀▀ █▀▀  tui", "brand")],
    [("█▀  █▄█ █▀▄ █▄█ ██▄  ", "brand"), ("Done is proved, not claimed.", "muted")],
)
_WAYS_IN = (
    ("type", "a change; it is checked, and merged if you agree"),
    ("/chat", "hands-on, in your checkout"),
    ("/ask", "a question; nothing is changed"),
)
_NO_CHECKS = 'none found, so work will be unverified. Name one: /run … --check "make test"'
_NO_SANDBOX = "off, so unknown commands ask first"


def welcome_blocks(setup: WelcomeInfo | None, project: "ProjectPlan | None", live_runs: int) -> list[Block]:
    steps = [*_next_steps(setup, project, live_runs), *_WAYS_IN]
    blocks = [
        Block(lambda _: _WORDMARK, 2, gap=True),
        section("Next", "muted"),
        *(_field((name, "key"), [(about, "")]) for name, about in steps),
    ]
    if setup is None:
        return blocks
    checks = [[(check.command, "literal"), (check.folder and f" in {check.folder}", "muted")] for check in setup.checks]
    warnings = [*filter(None, [missing_checks_warning(setup.checks)]), *setup.warnings]
    sandbox = [(f"on ({setup.sandbox})", "good")] if setup.sandbox else [(_NO_SANDBOX, "warn")]
    return [
        *blocks,
        section("Found here", "muted"),
        _field(("project", "title"), _project(project)),
        _field(("key", "title"), [setup.credentials]),
        _field(("checks", "title"), joined(checks, (" · ", "faint")) or [(_NO_CHECKS, "warn")]),
        _field(("sandbox", "title"), sandbox),
        *(text_block(warning, "warn", gap=True, margin=[("! ", "warn")]) for warning in warnings),
    ]


def _next_steps(setup: WelcomeInfo | None, project: "ProjectPlan | None", live_runs: int) -> Iterator[tuple[str, str]]:
    if live_runs:
        yield (
            label("app.switch"),
            f"go to {'the run that is' if live_runs == 1 else f'{live_runs} runs that are'} going",
        )
    elif setup and setup.unfinished:
        yield "/resume", f"carry on with “{one_line(setup.unfinished, 60)}”"
    if project and project.active and project.next_unit:
        up_next = project.active[-1]
        yield "/auto", f"carry on from {one_line(up_next.title or up_next.id, 50)}"


def _project(project: "ProjectPlan | None") -> Row:
    if not project:
        return [("not read yet", "faint")]
    if not (project.milestones or project.loose_tasks):
        return [("no plan in .gsd/ yet, and none is needed", "muted")]
    done = sum(milestone.done for milestone in project.milestones)
    facts = (
        project.milestones and f"{count(len(project.milestones), 'milestone')}, {done} done",
        project.loose_tasks and count(len(project.loose_tasks), "task"),
    )
    problems = f" · {count(len(project.problems), 'problem')}: see /doctor" if project.problems else ""
    return [(" · ".join(str(fact) for fact in facts if fact), ""), (problems, "bad")]


def _field(name: tuple[str, str], value: Row) -> Block:
    return Block(partial(wrap, value, first=[(name[0].ljust(10), name[1])]))

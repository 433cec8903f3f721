"""`explain`: says what a term, command, preference, record, run or file is, given its name."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from forge_tui.base.display.styled_lines import Line, Span, columns, paragraph
from forge_tui.base.errors import ForgeError
from forge_tui.base.git import find_repo_or_none
from forge_tui.base.text import did_you_mean, head_and_tail, one_line
from forge_tui.commands.handlers.project import glossary
from forge_tui.commands.spec import CommandReport
from forge_tui.commands.table import COMMANDS
from forge_tui.gsd.backlog import read_backlog
from forge_tui.gsd.ids import canonical_id
from forge_tui.gsd.markdown.frontmatter import parse
from forge_tui.gsd.plan_display import node_line
from forge_tui.gsd.stores.view import read_stores
from forge_tui.gsd.tree.folder_index import GSD, find_root
from forge_tui.gsd.tree.loading import read_project
from forge_tui.gsd.tree.lookup import ambiguous_name_error, matching_nodes
from forge_tui.gsd.tree.model import PlanNode, ProjectPlan
from forge_tui.gsd.tree.node_files import read_or_empty
from forge_tui.journal.open_milestones import plans_root
from forge_tui.journal.store import RunStore
from forge_tui.prefs.keys import ALIASES, KEYS, is_unused
from forge_tui.prefs.trust import prefs_in_force
from forge_tui.present.wording import cost_text

_MAX_SUBJECT = 500
_MAX_QUOTED = 6000
_TERMS: dict[str, Mapping[Any, str]] = {
    "word": glossary.WORDS,
    "cause": glossary.CAUSES,
    "verification level": glossary.LEVELS,
}


class ExplainTopic(NamedTuple):
    kind: str
    name: str
    facts: dict[str, str]  # Empty ones are not shown.
    is_whole: bool = True  # False where the subject is only the start of its name.
    node: PlanNode | None = None


def explain(folder: Path, subject: str) -> CommandReport:
    """Explains everything of exactly that name; failing that, the one thing whose name starts with it."""
    root, subject = find_root(folder), subject.strip().strip("`")
    if not 0 < len(subject) <= _MAX_SUBJECT:
        raise ForgeError(f"A subject has from 1 to {_MAX_SUBJECT} characters.", "Try `forge-tui explain gate`.")
    plans = plans_root(root)
    chosen = _choose([*_words(subject)] or _in_project(root, folder, read_project(plans), subject), subject)
    lines = [line for topic in chosen for line in ([], *_topic_lines(plans, topic))]
    return CommandReport(
        lines[1:], {"topics": [{"kind": topic.kind, "name": topic.name, **topic.facts} for topic in chosen]}
    )


def _in_project(root: Path, folder: Path, project: ProjectPlan, subject: str) -> list[ExplainTopic]:
    named = [*_prefs(root, subject), *_nodes(project, subject), *_knowledge(root, subject), *_runs(root, subject)]
    return named or [*_files(root, folder, project, subject)]


def _choose(topics: list[ExplainTopic], subject: str) -> list[ExplainTopic]:
    whole = [topic for topic in topics if topic.is_whole]
    chosen = whole or topics
    if not chosen:
        known = [*glossary.WORDS, *glossary.CAUSES, *glossary.LEVELS, *COMMANDS, *KEYS]
        hint = did_you_mean(subject, known) or "Give an ID, a run, a preference, a command or a file under .gsd."
        raise ForgeError(f"Nothing here is called `{one_line(subject)}`.", hint)
    # One name may stand for several things, such as a milestone and its ledger entry.
    names = list(dict.fromkeys(topic.name for topic in chosen))
    if len(names) > 1:
        raise ambiguous_name_error(subject, names)
    return chosen


def _topic_lines(root: Path, topic: ExplainTopic) -> list[Line]:
    facts = [(label, value) for label, value in topic.facts.items() if value]
    rows = (
        [Span("  " if index else f"  {label}", "muted"), Span(text)]
        for label, value in facts
        for index, text in enumerate(value.splitlines())
    )
    lines = [[Span(one_line(topic.name), "title"), Span(f"  {topic.kind}", "muted")], *columns(rows)]
    if node := topic.node:
        if node.children:
            lines += [[], *([Span("  "), *node_line(child)] for child in node.children)]
        path = node.summary if node.done and node.summary else node.plan
        if path:
            body = parse(read_or_empty(root, path, [])).body
            lines += [[], [Span(path, "muted")], *paragraph(head_and_tail(body, _MAX_QUOTED), indent="  ")]
    return lines


def _words(subject: str) -> Iterator[ExplainTopic]:
    name = " ".join(subject.lower().removeprefix("/").split())
    word = name.replace(" ", "_").replace("-", "_")
    for kind, terms in _TERMS.items():
        forms = (word, word.removesuffix("s"), word.replace("ies", "y"))
        if term := next((form for form in forms if form in terms), ""):
            yield ExplainTopic(kind, name, {"means": terms[term]})
    if command := COMMANDS.get(name):
        takes = "\n".join(f"{param.name}  {param.help}".strip() for param in command.params)
        example = command.example and f"forge-tui {command.example}"
        yield ExplainTopic("command", name, {"does": command.help, "takes": takes, "example": example})


def _prefs(root: Path, subject: str) -> Iterator[ExplainTopic]:
    wanted = ALIASES.get(subject.lower(), subject.lower())
    names = [name for name in KEYS if name.startswith(wanted) or name.endswith(f".{wanted}")]
    if not names and is_unused(wanted):
        yield ExplainTopic(
            "preference", wanted, {"means": "A key of Forge Agent. It is accepted, and has no effect here."}
        )
    settings = prefs_in_force(root).settings if names else {}
    for name in names:
        value, default = (msgspec.json.encode(value).decode() for value in (settings[name].value, KEYS[name].default))
        facts = {"means": _description(name), "value": value, "from": settings[name].source, "default": default}
        yield ExplainTopic("preference", name, facts, name == wanted)


def _description(name: str) -> str:
    schema = msgspec.json.schema(KEYS[name].kind)
    return "".join(part.get("description", "") for part in (schema, *schema.get("anyOf", ())))


def _nodes(project: ProjectPlan, subject: str) -> Iterator[ExplainTopic]:
    whole = matching_nodes(project, subject, prefixes=False)
    nodes = whole or matching_nodes(project, subject)
    # A bare `S02` or `T01` means the one in the milestone or slice that is being worked on.
    for place in reversed(project.active[:2]):
        nodes = [node for node in nodes if whole and node.key.startswith(f"{place.key}/")] or nodes
    for node in nodes:
        facts = {
            "title": node.title,
            "status": node.status.replace("_", " "),
            "progress": "{} of {} done".format(*node.progress) if node.children else "",
            "risk": node.risk,
            "depends": ", ".join(node.depends),
            "verification": node.verification,
            "plan": node.plan,
            "summary": node.summary,
            "problems": "\n".join(map(str, node.problems)),
        }
        yield ExplainTopic(node.kind, node.key, facts, bool(whole), node)


def _knowledge(root: Path, subject: str) -> Iterator[ExplainTopic]:
    stores, wanted = read_stores(root), canonical_id(subject)

    def topic(kind: str, names: Sequence[str], entry: msgspec.Struct) -> Iterator[ExplainTopic]:
        is_whole = wanted in map(canonical_id, names)
        if is_whole or any(name.upper().startswith(subject.upper()) for name in names):
            yield ExplainTopic(kind, names[0], _facts(entry), is_whole)

    for number, decision in enumerate(stores.decisions, 1):
        yield from topic("decision", [decision.label or f"D{number:03}", f"#{number}"], decision)
    for memory in stores.memories:
        yield from topic("memory", [f"{memory.unit}/{memory.id}".removeprefix("/"), memory.id], memory)
    for entry in stores.ledger:
        yield from topic("ledger entry", [entry.id], entry)
    for item in read_backlog(root)[0]:
        yield from topic("backlog item", [item.id], item)


def _facts(entry: msgspec.Struct) -> dict[str, str]:
    return {
        name.replace("_", " "): _shown(value)
        for name, value in msgspec.structs.asdict(entry).items()
        if value and name not in ("id", "label") and not isinstance(value, dict)
    }


def _shown(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(value)
    return f"{value:.2f}" if isinstance(value, float) else str(value)


def _runs(root: Path, subject: str) -> Iterator[ExplainTopic]:
    if not (repo := find_repo_or_none(root)):
        return
    store, wanted = RunStore(repo), subject.lower()
    for run_id in [run_id for run_id in store.ids() if run_id.startswith(wanted) or run_id.endswith(wanted)][:20]:
        state = store.load(run_id)
        report = state.task.report if state.task else None
        facts = {
            "request": one_line(state.request, 300),
            "status": state.status,
            "cause": f"{state.cause}: {state.message}" if state.cause else "",
            "next step": state.next_step,
            "verification": report.verification if report else "",
            "cost": cost_text(state),
            "transcript": f"forge-tui show {run_id}",
        }
        yield ExplainTopic("run", run_id, facts, run_id == wanted)


def _files(root: Path, folder: Path, project: ProjectPlan, subject: str) -> Iterator[ExplainTopic]:
    candidates = (os.path.relpath(base / subject, root) for base in (folder, root, root / GSD))
    paths = (path for path in candidates if Path(path).parts[:1] == (GSD,) and os.path.lexists(root / path))
    if path := next(paths, ""):
        owners = [node for node in project.walk() if f"{path}/".startswith(_places(node))]
        meanings = (meaning for ending, meaning in glossary.FILES.items() if path.upper().endswith(ending))
        facts = {
            "holds": next(meanings, ""),
            "belongs to": f"{owners[-1].key} {owners[-1].title}" if owners else "",
            "problems": "\n".join(str(problem) for problem in project.problems if problem.path == path),
        }
        yield ExplainTopic(
            "file", path, facts if any(facts.values()) else {"holds": "Something that is not part of the plan."}
        )


def _places(node: PlanNode) -> tuple[str, ...]:
    """Returns how the paths of a node's files begin. A task in GSD-2 shares its folder."""
    folder = node.stem.rpartition("/")[0]
    return (f"{node.stem}-",) if folder.endswith("/tasks") else (f"{folder}/",)

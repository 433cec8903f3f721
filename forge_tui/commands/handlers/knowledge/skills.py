"""`skills` and `rules`: lists them, and makes a rule of a recurring blocker."""

from pathlib import Path

from msgspec import to_builtins

from forge_tui.base.display.styled_lines import Line, Span, paragraph, warning_lines
from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo, find_repo
from forge_tui.base.text import count, one_line
from forge_tui.commands.handlers.listing import INDENT, detail_lines
from forge_tui.commands.spec import CommandReport
from forge_tui.context.agent_files.finding import find_agent_files
from forge_tui.context.agent_files.trust import by_trust, claims_of, set_file_trust
from forge_tui.gsd.rules import RULES, ProjectRule, read_rules, rule_record
from forge_tui.gsd.stores.records import write_records
from forge_tui.gsd.tree.folder_index import find_root
from forge_tui.history.blockers import RecurringBlocker, recurring_blockers
from forge_tui.prefs.contracts import PROJECT_CONTRACTS, Contracts
from forge_tui.prefs.skills import load_skills

_RULE_CHARACTERS = 1000


def skills(folder: Path) -> CommandReport:
    root = find_root(folder)
    found, problems = load_skills(Contracts(root))
    files, file_problems = find_agent_files(root)
    problems += file_problems
    lines: list[Line] = warning_lines(problems)
    for name, prose, terms in found:
        triggers = {"words": terms.keywords, "paths": terms.paths, "risk": list[str](terms.risk)}
        named = [f"{kind}: {one_line(', '.join(values), 70)}" for kind, values in triggers.items() if values]
        lines += [[Span(f"{one_line(name)}  ", "accent"), Span(one_line(terms.summary or prose))]]
        lines += detail_lines(*named or ["by hand only"])
    hint = f"Run one with `skill NAME`. To add one, put a Markdown file in {PROJECT_CONTRACTS}/skills/."
    listed = []
    for trusted, group in by_trust(root, files).items():
        for file in group:
            name = f"/{file.name}" if file.is_for_person else file.name
            lines += [[Span(f"{name}  ", "accent"), Span(one_line(file.description))]]
            lines += detail_lines(file.kind, file.source, trusted)
            listed.append({"name": file.name, "kind": file.kind, "source": file.source, "trust": trusted})
    if any(file["trust"] != "trusted" for file in listed):
        hint += " Files that are not trusted are not used: read them, then run `skills trust`."
    data = {
        "files": listed,
        "skills": [{"name": skill.name, **to_builtins(skill.terms)} for skill in found],
        "problems": problems,
    }
    return CommandReport([*lines, [], *paragraph(hint, "muted")], data)


def trust(folder: Path) -> CommandReport:
    root = find_root(folder)
    groups = by_trust(root, find_agent_files(root).files)
    waiting = [*groups["untrusted"], *groups["declined"]]
    if not waiting:
        return CommandReport(paragraph("Nothing here waits for your trust."))
    set_file_trust(root, waiting, "trusted")
    return CommandReport([[Span("Trusted ", "good"), Span(claim)] for claim in claims_of(waiting)])


def rules(folder: Path) -> CommandReport:
    repo = find_repo(folder)
    accepted, candidates = read_rules(repo.root), _candidates(repo)
    lines: list[Line] = [[Span(count(len(accepted), "rule"), "title"), Span(f"  in {RULES}", "muted")]]
    lines += [[Span(f"{INDENT}{one_line(rule.text, _RULE_CHARACTERS)}")] for rule in accepted]
    lines += [[], [Span(count(len(candidates), "candidate"), "title")]]
    for candidate in candidates:
        lines += [[Span(f"{candidate.id}  ", "accent"), Span(candidate.text)]]
        lines += detail_lines(*(one_line(blocker.title, 50) for blocker in candidate.blockers[-3:]))
    hint = "Accept one with `rules accept ID [WORDING]`." if candidates else "A blocker becomes one when it recurs."
    data = {
        "rules": [rule.text for rule in accepted],
        "candidates": [{"id": one.id, "text": one.text, "tasks": len(one.blockers)} for one in candidates],
    }
    return CommandReport([*lines, *paragraph(hint, "muted")], data)


def accept(folder: Path, candidate: str, wording: str = "") -> CommandReport:
    repo = find_repo(folder)
    found = next((one for one in _candidates(repo) if one.id == candidate.strip().lower()), None)
    if not found:
        raise ForgeError(f"`{one_line(candidate)}` is not a candidate rule.", "List them with `forge-tui rules`.")
    text = one_line(wording, len(wording)) or f"Guard against this, which has stopped tasks before: {found.text}"
    if len(text) > _RULE_CHARACTERS:
        raise ForgeError(f"A rule has at most {_RULE_CHARACTERS:,} characters.", "Say it in a sentence or two.")
    write_records(repo.root, rule_record(repo.root, ProjectRule(text, found.id)))
    return CommandReport([[Span(f"Added to {RULES}: ", "good"), Span(text)]])


def _candidates(repo: Repo) -> list[RecurringBlocker]:
    accepted = {rule.origin for rule in read_rules(repo.root)}
    return [found for found in recurring_blockers(repo) if found.id not in accepted]

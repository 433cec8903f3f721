"""What each kind of question shows, and the answers that it offers."""

import re
from functools import partial
from itertools import zip_longest
from pathlib import Path

from forge_tui.base.git import Repo
from forge_tui.base.text import escape_controls, one_line
from forge_tui.journal.evidence import WeakenedTest
from forge_tui.journal.questions import Approval, Preview, Proposal, Query, Question, ShipOffer, TrustRequest
from forge_tui.journal.state import RunState, TaskState
from forge_tui.present.aligned_lines import aligned_lines
from forge_tui.present.preview import preview_note
from forge_tui.present.questions import PROMISES_TITLE, choices_of
from forge_tui.present.wording import always_allow_text, approval_title, evidence_lines, gate_line, records_note
from forge_tui.ui.dialogs.question_card import AnswerOption, CardContent
from forge_tui.ui.draw.blocks import Block, line_blocks, section, text_block
from forge_tui.ui.draw.code import code_rows, highlight, language_of, shaded
from forge_tui.ui.draw.diff import diff_blocks
from forge_tui.ui.draw.markdown import markdown_blocks
from forge_tui.ui.draw.rows import Row, as_column, fit, wrap
from forge_tui.ui.draw.transcript_entries import argument_text
from forge_tui.ui.panes.changes import change_blocks, left_out_blocks
from forge_tui.ui.state.task_status import short_name

_SHOWN_BY_DIFF = ("content", "old_text", "new_text")
_NUMBERED = 9
_TRAILERS = re.compile(r"(?<![^\n])(\n[\w-]+: .*(\n .*)*)+\Z")
_FILES_TITLE = re.compile(r"\A# [MST][-\d]\S*: .*\n")  # An id and the request again. The card has a title of its own.
_LABEL_WIDTH = 8
_TRY = AnswerOption("answer.try", "try it, unsandboxed", "try")


def card_for(question: Question, state: RunState, repo: Repo) -> CardContent:
    """Returns the card that asks the question. Does blocking I/O."""
    card, choices = _card_with_every_option(question, state, repo), choices_of(question)
    return card._replace(options=[option for option in card.options if option.choice in choices])


def _card_with_every_option(question: Question, state: RunState, repo: Repo) -> CardContent:
    match question:
        case Approval():
            return _approval(question)
        case Query():
            return _query(question)
        case TrustRequest():
            return _trust(question)
        case ShipOffer():
            return _merge(question, state.tasks[question.task], repo)
        case Proposal():
            return _proposal(question)


def _fact(name: str, value: str, role: str = "") -> Block:
    return text_block(escape_controls(value), role, margin=[(f"{one_line(name):<{_LABEL_WIDTH}} ", "muted")])


def _command(command: str, width: int) -> list[Row]:
    rows = code_rows(escape_controls(command), "bash", width - _LABEL_WIDTH)
    return [[(("" if at else "command").ljust(_LABEL_WIDTH), "title"), *row] for at, row in enumerate(rows)]


def _approval(asked: Approval) -> CardContent:
    command = asked.arguments.get("command")
    hidden = ("command", *(_SHOWN_BY_DIFF if asked.diff else ()))
    body = [
        *([] if command is None else [Block(partial(_command, argument_text(command)))]),
        *(_fact(name, argument_text(value)) for name, value in asked.arguments.items() if name not in hidden),
        _fact("why", asked.reason, "warn"),
        _fact("folder", _from_home(asked.folder), "muted"),
        *([_fact("always", always_allow_text(asked), "muted")] if asked.rules else []),
    ]
    editing = AnswerOption("answer.edit", "edit", "edit", escape_controls(str(command)), "Run this instead")
    options = [
        AnswerOption("answer.approve", "approve", "approve"),
        AnswerOption("answer.always", "always allow", "always"),
        editing,
        AnswerOption("answer.reject", "reject", "reject", asks="Why not? (optional)"),
    ]
    diff = [section("Diff", "muted"), *diff_blocks(asked.diff)] if asked.diff else []
    title = f"{approval_title(asked)} · {asked.risk} risk"
    return CardContent(title, [*body, *diff], options, must_see=len(body), is_wide=bool(diff))


def _from_home(folder: str) -> str:
    path, home = Path(folder), Path.home()
    return str("~" / path.relative_to(home)) if path.is_relative_to(home) else folder


def _query(asked: Query) -> CardContent:
    body = markdown_blocks(asked.text, gap=False)
    numbered = enumerate(asked.options[:_NUMBERED], 1)
    options = [AnswerOption(str(number), one_line(text, 20), "reply", text) for number, text in numbered]
    if [option.label for option in options] != asked.options:  # The buttons do not say it all.
        for number, text in enumerate(asked.options, 1):
            body.append(text_block(text, gap=number == 1, margin=[(f"{number}. ", "key")]))
    return CardContent(
        asked.title,
        body,
        [*options, AnswerOption("answer.reject", "reply in your words", "reply", asks="Your answer")],
    )


def _trust(asked: TrustRequest) -> CardContent:
    body = [
        text_block("Its configuration wants to do the following. None of it happens unless you trust it."),
        *(text_block(escape_controls(item), "warn", margin=[("• ", "muted")]) for item in asked.items),
    ]
    options = [
        AnswerOption("answer.approve", "trust it as it is now", "approve"),
        AnswerOption("answer.reject", "go on without it", "reject"),
    ]
    return CardContent("Trust this repository?", body, options, must_see=len(body))


def _proposal(asked: Proposal) -> CardContent:
    note = [text_block(asked.note, "warn", margin=[("! ", "warn")])] if asked.note else []
    editing = AnswerOption("answer.edit", "edit in your editor", "edit", asked.editable, file="proposal.yaml")
    options = [
        AnswerOption("answer.approve", "approve", "approve"),
        editing,
        _TRY,
        AnswerOption("answer.reject", "reject", "reject", asks="What should be different?"),
    ]
    document = markdown_blocks(_FILES_TITLE.sub("", asked.document), gap=bool(note))
    return CardContent(one_line(asked.title), [*note, *document, *_preview_blocks(asked.preview)], options)


def _preview_blocks(preview: Preview | None) -> list[Block]:
    return [text_block(preview_note(preview), "muted")] if preview and preview.command else []


def _merge(offer: ShipOffer, task: TaskState, repo: Repo) -> CardContent:
    report = task.gates[-1]
    subject, _, description = offer.message.strip().partition("\n")
    trailers = found[0] if (found := _TRAILERS.search(description)) else ""
    description = description.removesuffix(trailers)
    body = line_blocks([gate_line(report)])
    if offer.note:
        body.append(text_block(offer.note, "warn"))
    body += _preview_blocks(offer.preview)
    if offer.promises:
        body.append(section(PROMISES_TITLE, "muted"))
        body += [text_block(one_line(promise, 600), margin=[("• ", "muted")]) for promise in offer.promises]
    for test in report.weakened:
        if not test.accepted and (test.old or test.new):
            what = "Suspect source" if test.kind == "suspicion" else "Changed test"
            body += [section(f"{what} {one_line(test.test)}", "warn"), Block(partial(_side_by_side, test))]
    # What a merge accepts comes before the evidence, which can be longer than the screen.
    body += [section("Evidence", "muted"), *line_blocks(evidence_lines(report)), *left_out_blocks(task)]
    body += [section("Commit", "muted"), text_block(subject, "title")]
    if description.strip():
        body.append(text_block(description.strip(), "muted"))
    if note := records_note(task, repo.root):
        body.append(text_block(note, "faint"))
    body += [section("Diff", "muted"), *change_blocks(repo, task.place.base, report.tree, report.marks.lines)]
    if trailers:
        body += [section("Also in the commit message", "muted"), text_block(trailers.strip(), "muted")]
    ways = (
        AnswerOption("answer.merge", f"merge into {one_line(task.place.target, 24)}", "merge"),
        AnswerOption("answer.apply", "apply to my files", "apply"),
        AnswerOption("answer.branch", "leave a branch", "branch"),
        AnswerOption("answer.known", "old failures are known", "known"),
        AnswerOption("answer.edit", "edit message", "edit_message", offer.editable_message, file="COMMIT_EDITMSG"),
    )
    revise = AnswerOption("answer.reject", "revise", "revise", asks="What should be different?")
    title = f"Ship {one_line(short_name(task), 60)}?" if task.kind == "slice" else "Ship this change?"
    return CardContent(title, body, [*ways, _TRY, revise], is_wide=True)


def _side_by_side(test: WeakenedTest, width: int) -> list[Row]:
    half = (width - 3) // 2

    old, new = (escape_controls(code.replace("\r\n", "\n")).rstrip("\n").splitlines() for code in (test.old, test.new))
    language = language_of(test.path)
    coloured = {
        line: row
        for lines in filter(None, (old, new))
        for line, row in zip(lines, highlight("\n".join(lines), language), strict=True)
    }

    def side(line: str | None, other: str | None, sign: str, shade: str) -> list[Row]:
        if line is None:
            return []
        margin = [("  " if line == other else sign, "muted")]
        wrapped = wrap(coloured.get(line, [(line, "muted")]), half, margin, words=False)
        return [shaded(as_column(row), half, "" if line == other else shade) for row in wrapped]

    pairs: list[tuple[Row, Row]] = [
        (fit([("before", "muted")], half), fit([("after" if new else "after: gone", "muted")], half))
    ]
    for before, now in aligned_lines(old, new):
        sides = side(before, now, "- ", "removed"), side(now, before, "+ ", "added")
        pairs += zip_longest(*sides, fillvalue=fit((), half))
    return [[*left, (" │ ", "rule"), *right] for left, right in pairs]

"""What can be done with a run that has happened. Whatever changes something is previewed first."""

import asyncio
from functools import partial

from textual.app import App

from forge_tui.base.display.styled_lines import columns, plain_text
from forge_tui.base.errors import ForgeError
from forge_tui.base.task_id import TaskId
from forge_tui.base.text import one_line
from forge_tui.base.threads import in_thread
from forge_tui.history.index import RunSummary, run_summaries
from forge_tui.journal.orders import Rewind
from forge_tui.journal.questions import Answer
from forge_tui.journal.state import RunState, TaskState
from forge_tui.journal.store import RunStore
from forge_tui.ui.dialogs.confirm import ConfirmDialog
from forge_tui.ui.dialogs.question_card import AnswerOption, CardContent
from forge_tui.ui.draw.blocks import Block, line_blocks, section, text_block
from forge_tui.ui.draw.diff import diff_blocks
from forge_tui.ui.keys import label
from forge_tui.ui.panes.changes import change_blocks
from forge_tui.ui.past_runs.subprocess_call import run_in_subprocess
from forge_tui.ui.state.replay import OpenedJournal, read_run
from forge_tui.ui.state.session import CockpitSession
from forge_tui.ui.state.task_status import has_subtasks, short_name

KEEPS_GOING = "That run keeps going. {} goes back to it."
_FORMATS = {"md": ("m", "Markdown", ".md"), "html": ("h", "one HTML file", ".html"), "trace": ("t", "a trace", ".json")}


class HistoryActions:
    """Opens, exports, undoes, removes and rewinds runs.

    Each method runs in a worker, raises a ForgeError if it cannot be done, and may return a remark.

    The commands behind them are imported on first use, so that opening a run does not wait for those.
    """

    def __init__(self, app: App[None], session: CockpitSession) -> None:
        self._app, self._session, self._repo = app, session, session.repo
        self._store = RunStore(session.repo)

    async def open(self, run_id: str, *, scope: str = "", replay: bool = False) -> str:
        session = self._session
        shown, recording = session.state, session.recording
        if recording and recording.run_id == run_id and recording.is_final and not self._store.holder(run_id):
            found = OpenedJournal(recording, "")
        else:
            found = await asyncio.to_thread(read_run, self._repo, run_id)
        leaves_one_going = shown and shown.id != run_id and session.is_live
        session.open(found, scope=scope, replay=replay)
        return KEEPS_GOING.format(label("app.switch")) if leaves_one_going else ""

    async def open_task(self, task: str) -> str:
        runs = await run_in_subprocess(partial(run_summaries, self._store))
        if not (run := next((run for run in runs.values() if task in run.tasks), None)):
            raise ForgeError(f"No run here has worked on {task}.", "It was done elsewhere, or its run was pruned.")
        is_loose_task = task.startswith("T-") and not TaskId.parse(task).parent
        return await self.open(run.id, scope="" if is_loose_task else task)

    async def export(self, run_id: str, form: str | None = None, file: str | None = None) -> str:
        from forge_tui.commands.handlers.history.export import export

        if file in (None, "", "-"):
            stem = f"~/forge-run-{run_id.rpartition('-')[2]}"  # In the checkout it would count as an edit.
            options = [
                AnswerOption(key, about, "reply", stem + ending, "Write it to")
                for name, (key, about, ending) in _FORMATS.items()
                if form in (None, name)
            ]
            body = [text_block("It has the transcript, the diffs and the evidence. Read it before you share it.")]
            if not (answer := await self._confirm(CardContent(f"Export run {run_id}", body, options))):
                return ""
            file = answer.text
        return plain_text((await run_in_subprocess(partial(export, self._repo.root, run_id, form, file))).lines)

    async def undo(self, name: str | None, turn: int | None = None) -> str:
        from forge_tui.commands.handlers.history.undo import undo_plan_lines
        from forge_tui.history.undo.perform import perform_undo, plan_undo
        from forge_tui.history.undo.plan import find_undo_target

        target = await asyncio.to_thread(find_undo_target, self._store, name, turn)
        plan = await asyncio.to_thread(plan_undo, self._repo, target)
        body = [
            *line_blocks(undo_plan_lines(plan)),
            text_block("Your own edits stay, and this can be undone too.", "muted"),
        ]
        if patch := await asyncio.to_thread(plan.patch, self._repo):
            body += [section("What will change", "muted"), *diff_blocks(patch)]
        verb = "bring it back" if plan.redo else "undo it"
        if not await self._confirm(
            CardContent(f"{verb.capitalize()}?", body, [AnswerOption("answer.approve", verb, "approve")], is_wide=True)
        ):
            return ""
        await in_thread(perform_undo, self._repo, target)
        await self._read_again(target.run_id)
        return "It is back." if plan.redo else "Undone. Undoing it again brings it back."

    async def discard(self, run_id: str) -> str:
        from forge_tui.commands.handlers.history.discard import kept_work_notice, leftover_lines
        from forge_tui.history.discard import discard_run, plan_discard

        found = await asyncio.to_thread(plan_discard, self._repo, run_id)
        body = [*line_blocks(leftover_lines(found)), text_block(kept_work_notice(found), "muted", gap=True)]
        if not await self._confirm(
            CardContent("Give up this run?", body, [AnswerOption("answer.approve", "discard", "approve")])
        ):
            return ""
        await in_thread(discard_run, self._repo, run_id)
        await self._read_again(run_id)
        return "Discarded."

    async def _read_again(self, run_id: str) -> None:
        """Reloads the run from its journal, if it is the one on screen."""
        if self._session.state and self._session.state.id == run_id:
            self._session.open(await asyncio.to_thread(read_run, self._repo, run_id), scope=self._session.scope)

    async def prune(self, days: float | None) -> str:
        from forge_tui.commands.handlers.history.prune import DEFAULT_DAYS, runs_older_than

        days = days or DEFAULT_DAYS
        aged, kept = await run_in_subprocess(partial(runs_older_than, self._repo, days))
        return await self._remove(aged, kept, days)

    async def remove(self, runs: list[RunSummary]) -> str:
        from forge_tui.commands.handlers.history.prune import reasons_to_keep

        return await self._remove(runs, await run_in_subprocess(partial(reasons_to_keep, self._repo, runs)), None)

    async def _remove(self, runs: list[RunSummary], kept: dict[str, str], days: float | None) -> str:
        from forge_tui.commands.handlers.history.prune import count_phrase, kept_work, kept_work_lines, remove_runs
        from forge_tui.commands.handlers.history.runs import run_row

        reasons = [f"Run {run_id} stays: {reason}." for run_id, reason in kept.items()]
        going = [run for run in runs if run.id not in kept]
        work = await asyncio.to_thread(kept_work, self._repo, {run.id for run in going}, days)
        if not going and not work:
            if reasons:
                raise ForgeError(reasons[0])
            return f"No run is older than {days:g} days. Try /prune --days N."
        body = [
            text_block("The transcript and the undo go for good. Your branches and files stay.", "warn"),
            *line_blocks([[], *columns(map(run_row, going)), *kept_work_lines(work)]),
            *(text_block(reason, "muted") for reason in reasons),
        ]
        card = CardContent(
            f"Remove {count_phrase(going, work)}?", body, [AnswerOption("answer.approve", "remove", "approve")]
        )
        if not await self._confirm(card):
            return ""
        staying = await in_thread(remove_runs, self._repo, going, days)
        gone = [run for run in going if run.id not in staying]
        self._session.forget({run.id for run in gone})
        return f"Removed {count_phrase(gone, work) or 'nothing'}."

    async def rewind(self, words: str) -> bool:
        """Starts a new run from the moment that the timeline shows. Returns whether the person confirmed it."""
        session = self._session
        await session.read_through()
        if not (recording := session.recording):
            return False
        order, then = Rewind(recording.run_id, recording.records, words), recording.state
        body = await asyncio.to_thread(self._rewind_preview, then, session.runs[then.id], session.task, words)
        if not await self._confirm(
            CardContent("Start a new run from here?", body, [AnswerOption("answer.approve", "start it", "approve")])
        ):
            return False
        session.send(order, words)
        return True

    def _rewind_preview(self, then: RunState, now: RunState, task: TaskState | None, words: str) -> list[Block]:
        body = [
            text_block(f"It goes on from the files and the conversation as they were. Run {then.id} stays as it is.")
        ]
        if words:
            body.append(text_block(words, "strong", gap=True, margin=[("❯ ", "brand")]))
        kept = [one for one in then.tasks.values() if one.status == "done"]
        again = [
            one for one in now.tasks.values() if one.kind in ("step", "slice") and one.id not in {k.id for k in kept}
        ]
        for heading, tasks in (("Kept", kept), ("Done again", again)):
            if tasks and has_subtasks(now):
                body += [section(heading, "muted"), *(text_block(one_line(short_name(one))) for one in tasks)]
        if task and (later := now.tasks.get(task.id)) and later.changes:
            tree = task.changes.tree if task.changes else task.place.base
            if dropped := change_blocks(self._repo, tree, later.changes.tree):
                body += [section("Edits that came later, and are left behind", "muted"), *dropped]
        return body

    async def _confirm(self, card: CardContent) -> Answer | None:
        return await self._app.push_screen_wait(ConfirmDialog(card))

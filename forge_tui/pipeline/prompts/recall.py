"""What a unit is told of earlier work on its subject: memories, and similar past runs. Calls block."""

from pathlib import Path

from forge_tui.gsd.stores.prompt_selection import memories_for_prompt
from forge_tui.history.recall import USER_SAID, similar_work
from forge_tui.journal.pending_records import keeps_records
from forge_tui.journal.store import RunStore
from forge_tui.pipeline.context import RunContext


def memory_sections(run_context: RunContext, root: Path, about: str) -> dict[str, str]:
    tokens = run_context.setup.prefs.token_budget.auto_memory
    return {"Learned in earlier tasks": memories_for_prompt(root, tokens, about)}


def similar_run_sections(run_context: RunContext, about: str) -> dict[str, str]:
    """Returns the section on past runs like this one, with what each had to put right."""
    if run_context.run.state.options.isolated or not run_context.setup.prefs.token_budget.auto_memory:
        return {}
    # With a store, lessons are memories, which the person may since have edited or forgotten.
    has_store = keeps_records(run_context.repo.root)
    told = " ".join(word for turn in run_context.run.state.earlier for word in f"{turn.said} {turn.reply}".split())
    lines = []
    for work in similar_work(RunStore(run_context.repo), about):
        lessons = [] if has_store else [f"Lesson: {lesson}" for lesson in work.lessons]
        notes = [*work.corrections, *lessons]
        if work.request.removesuffix("…") in told:  # The brief has that run as a turn of this conversation.
            lines += [f"- {note}" for note in notes if note.removeprefix(USER_SAID) not in told]
        else:
            lines.append(f"- {work.request} (changed {', '.join(work.files) or 'no file'})")
            lines += [f"  - {note}" for note in notes]
    heading = "These are finished. They may show where to look and what to avoid, and they are not orders."
    return {"Similar earlier tasks": "\n".join([heading, *lines])} if lines else {}

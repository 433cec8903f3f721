"""The first message of an executor's conversation."""

from typing import TYPE_CHECKING

from forge_tui.base.threads import in_thread
from forge_tui.gsd.stores.recall import memories_for_prompt
from forge_tui.runs.evidence import Check

if TYPE_CHECKING:
    from forge_tui.pipeline.job import Job


async def write_brief(job: "Job") -> str:
    state, tokens = job.run.state, job.setup.prefs.token_budget.auto_memory
    return sections(
        {
            "Request": job.request,
            "The user also said": "\n\n".join(state.guidance[: len(state.guidance) - len(state.steers)]),
            "Checks": _checks(job),
            "Files": await job.context(job.request),
            "Learned in earlier tasks": await in_thread(memories_for_prompt, job.repo.root, tokens),
        }
    )


def sections(parts: dict[str, str]) -> str:
    return "\n\n".join(f"## {title}\n{text.strip()}" for title, text in parts.items() if text.strip())


def _checks(job: "Job") -> str:
    listed = "\n".join(map(_describe, job.task.checks))
    if "gate" not in job.stages:
        return f"In this task nothing is run for you after you submit, so run what you need yourself.\n{listed}"
    return listed or "None were found. Try the change yourself if you can."


def _describe(check: Check) -> str:
    where = f" in {check.folder}/" if check.folder else ""
    return f"- `{check.command}`{where} {'must pass' if check.required else 'must show no new failure'}"

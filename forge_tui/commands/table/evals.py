"""Commands that measure models and routes."""

from forge_tui.commands.spec import Command, Param

_EVALUATION = Param("evaluation", "The start or the end of an evaluation's id (default: the latest).")
_JOBS = Param("--jobs", "Runs at a time (default: 4).", metavar="N")
_TASK = Param("--task", "Only these tasks: a name, a kind or a glob.", "many", metavar="NAME")

COMMANDS = (
    Command(
        "eval",
        "Measure which model and which stages pay for themselves.",
        params=(
            Param("--route", "A route to measure, or a glob (default: plain and full).", "many", metavar="R"),
            Param("--model", "A model to use for every role (default: your tiers).", "many", metavar="M"),
            _TASK,
            Param("--from-history", "Make the tasks from this repository's commits.", "flag"),
            Param("--limit", "At most this many tasks (default: all, or 10 from history).", metavar="N"),
            Param("--repeats", "Runs of each task under each route and model (default: 1).", metavar="N"),
            Param("--budget", "Stop once all runs together have spent this (default: 10).", "amount", metavar="USD"),
            _JOBS,
            Param("--trust", "Trust this repository's configuration, for this evaluation.", "flag"),
        ),
        needs_terminal=True,
        json=True,
        example="eval --task bug --route plain --route full --budget 5",
    ),
    Command(
        "eval resume",
        "Carry on with an evaluation that was stopped or ran out of budget.",
        params=(_EVALUATION, Param("--budget", "A new cap for the whole evaluation.", "amount", metavar="USD"), _JOBS),
        needs_terminal=True,
        json=True,
        example="eval resume --budget 20",
    ),
    Command(
        "eval report",
        "Show an evaluation's results.",
        "forge_tui.commands.handlers.evals:report",
        (_EVALUATION,),
        json=True,
    ),
    Command("eval tasks", "List the built-in tasks.", "forge_tui.commands.handlers.evals:tasks", (_TASK,), json=True),
)

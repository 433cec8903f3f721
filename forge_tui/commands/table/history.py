"""Commands that look back, and take back."""

from forge_tui.commands.spec import Command, Param
from forge_tui.commands.table.work import RUN

_ALL = Param("--all", "Leave nothing out of a long list.", "flag")

COMMANDS = (
    Command(
        "runs",
        "List this repository's runs, newest first.",
        "forge_tui.commands.handlers.history.runs:runs",
        (
            Param("text", "Words that the request must have.", "words"),
            Param("--status", "Only runs in this state.", choices=("running", "completed", "paused", "failed")),
            Param(
                "--verification",
                "Only runs with this result.",
                choices=("verified", "partially_verified", "unverified", "failed"),
            ),
            Param(
                "--kind",
                "Only runs of this kind.",
                choices=("task", "milestone", "chat", "ask", "discuss", "guard", "review"),
            ),
            _ALL,
        ),
        action="browse_runs",
        json=True,
        example="runs pagination --status paused",
    ),
    Command(
        "show",
        "Show a run's transcript.",
        "forge_tui.commands.handlers.history.runs:show",
        (RUN,),
        action="open_run",
        json=True,
    ),
    Command(
        "search",
        "Find words in the transcripts of all runs.",
        "forge_tui.commands.handlers.history.runs:search",
        (Param("text", kind="words", required=True), _ALL),
        action="browse_runs",
        json=True,
        example='search "connection refused"',
    ),
    Command(
        "undo",
        "Take back a run, a task or a chat's last turn, sparing your own edits.",
        "forge_tui.commands.handlers.history.undo:undo",
        (
            Param("name", "A run or a task (default: the latest run). Undoing it again brings it back.", names="run"),
            Param("--turn", "An earlier turn of a chat, counted from 1.", metavar="N"),
            Param("--yes", "Do it. Without this, it is only previewed.", "flag"),
        ),
        action="undo",
        json=True,
        example="undo 3f2a --yes",
    ),
    Command(
        "discard",
        "Give up a run: keep its work under a ref, and free its disk.",
        "forge_tui.commands.handlers.history.discard:discard",
        (RUN, Param("--yes", "Do it. Without this, it is only previewed.", "flag")),
        action="discard",
        json=True,
        example="discard 3f2a --yes",
    ),
    Command(
        "why",
        "Show the task, request, decisions, checks and transcript behind a line.",
        "forge_tui.commands.handlers.history.why:why",
        (Param("place", "FILE:LINE", "words", required=True, names="file"),),
        json=True,
        example="why src/pages.py:42",
    ),
    Command(
        "stats",
        "Chart cost, tokens, gate passes and interventions.",
        "forge_tui.commands.handlers.history.stats:stats",
        json=True,
    ),
    Command(
        "export",
        "Write a run as Markdown, as one HTML file, or as a trace.",
        "forge_tui.commands.handlers.history.export:export",
        (
            RUN,
            Param("--format", "Default: by the ending of --output, or else md.", choices=("md", "html", "trace")),
            Param("--output", "A new file to write (default: print it).", short="-o", metavar="FILE", names="file"),
        ),
        action="export",
        example="export 3f2a --format html --output run.html",
    ),
    Command(
        "prune",
        "Remove old, finished runs and old snapshots. Unfinished runs always stay.",
        "forge_tui.commands.handlers.history.prune:prune",
        (
            Param("--days", "How long a run must have lain untouched (default: 90).", "amount", metavar="N"),
            Param("--apply", "Do it. Without this, it is only previewed.", "flag"),
        ),
        action="prune",
        json=True,
        example="prune --days 30 --apply",
    ),
)

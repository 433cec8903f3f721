"""Commands for work that nobody watches: the queue, and Telegram."""

from forge_tui.commands.spec import Command, Param
from forge_tui.commands.table.work import APPROVE

COMMANDS = (
    Command(
        "queue",
        "Show what is queued, under way or blocked.",
        "forge_tui.commands.handlers.planning.queue:queue",
        json=True,
    ),
    Command(
        "queue add",
        "Queue a request. A light model drafts its brief and proposes a route.",
        "forge_tui.commands.handlers.planning.queue:add",
        (Param("text", kind="words", required=True), Param("--route", "Instead of the proposed one.", metavar="R")),
        json=True,
        example='queue add "search should ignore accents"',
    ),
    Command(
        "queue route",
        "Choose an item's route. A blocked item is tried again on it.",
        "forge_tui.commands.handlers.planning.queue:route",
        (Param("item", "Its ID or the start of it.", required=True), Param("route", required=True)),
        json=True,
        example="queue route I-20270102 medium",
    ),
    Command(
        "queue run",
        "Work through the queue, headless, several items at a time.",
        params=(
            Param("--budget", "Stop once all runs together have spent this (default: 10).", "amount", metavar="USD"),
            Param("--jobs", "Items at a time (default: 3).", metavar="N"),
            Param("--ship", "What becomes of each change (default: branch).", choices=("branch", "pr")),
            APPROVE,
            Param("--trust", "Trust this repository's configuration, for these runs.", "flag"),
        ),
        needs_terminal=True,
        json=True,
        example="queue run --budget 20 --jobs 4",
    ),
    Command(
        "telegram",
        "Take requests and answers from one paired Telegram chat.",
        params=(Param("--pair", "Forget the paired chat, and show a new code.", "flag"),),
        needs_terminal=True,
    ),
)

"""Commands that start, watch and check work."""

from forge_tui.commands.spec import Command, Param

_APPROVE = Param("--approve", "What runs without asking (default: safe).", choices=("ask", "safe", "all"))
_BUDGET = Param("--budget", "Pause once the run has spent this much (default: 5).", "amount", metavar="USD")
_TRUST = Param("--trust", "Trust this repository's configuration, for this run.", "flag")
_SHIP = Param("--ship", "What to do with the finished change.", choices=("merge", "apply", "branch", "pr"))
_HEADLESS = Param("--headless", "Never ask and never merge; risky commands are refused.", "flag")
_RUN = Param("run", "The start or the end of a run's id (default: the latest).")
_TASK_OPTIONS = (
    Param("--route", "How much process the request gets (default: small).", metavar="R"),
    Param("--check", "A command that must pass; replaces the detected checks.", "many", metavar="CMD"),
    _APPROVE,
    _SHIP,
    _BUDGET,
    _TRUST,
    _HEADLESS,
)

COMMANDS = (
    Command(
        "run",
        "Make a change in a worktree, prove it, and ship it.",
        "forge_tui.cli.work:run",
        (Param("request", kind="words", required=True), *_TASK_OPTIONS),
        action="start_task",
        json=True,
        example='run "fix the off-by-one in pagination" --check "pytest -q" --ship merge',
    ),
    Command(
        "task",
        "Start a backlog item, or a described change as `run` does.",
        "forge_tui.cli.work:task",
        (Param("request", kind="words", required=True), *_TASK_OPTIONS),
        action="start_item",
        json=True,
        example="task I-20270102",
    ),
    Command(
        "resume",
        "Carry on with a paused or interrupted run.",
        "forge_tui.cli.work:resume",
        (_RUN, *_TASK_OPTIONS[1:]),
        action="resume_run",
        json=True,
        example="resume --budget 10",
    ),
    Command(
        "chat",
        "Talk hands-on: the agent works in your checkout, with no gate.",
        "forge_tui.cli.work:chat",
        (Param("--prompt", "What to say.", required=True, short="-p", metavar="TEXT"), _APPROVE, _BUDGET, _TRUST),
        action="start_chat",
        json=True,
        example='chat -p "rename Page.size to Page.limit"',
    ),
    Command(
        "ask",
        "Ask about the code; the agent can only read.",
        "forge_tui.cli.work:ask",
        (Param("question", kind="words", required=True), _BUDGET, _TRUST),
        action="start_ask",
        json=True,
        example='ask "where are sessions expired?"',
    ),
    Command("runs", "List this repository's runs, newest first.", "forge_tui.commands.runs:runs", json=True),
    Command("show", "Show a run's transcript.", "forge_tui.commands.runs:show", (_RUN,), action="open_run", json=True),
    Command(
        "verify",
        "Run a shipped commit's recorded checks again, in a clean checkout.",
        "forge_tui.cli.verify:verify",
        (Param("commit", "Default: HEAD."), _TRUST),
        in_cockpit=False,
        json=True,
    ),
    Command(
        "demo",
        "Watch a scripted model fix a sample repository. No key is needed.",
        "forge_tui.cli.demo:demo",
        (Param("--yes", "Answer for the user and print plain lines.", "flag"),),
        in_cockpit=False,
    ),
    Command("new", "Leave this run or chat, so that the next words start a task.", action="leave_run"),
    Command("stop", "Stop the live run. Its work is kept.", action="stop_run"),
    Command("help", "Show the keys and commands.", action="show_help"),
    Command("quit", "Close the cockpit. A live run keeps going.", action="quit"),
)

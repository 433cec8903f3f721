"""Commands that start, watch and check work."""

from forge_tui.commands.spec import Command, Param

APPROVE = Param("--approve", "What runs without asking (default: safe).", choices=("ask", "safe", "all"))
BUDGET = Param(
    "--budget", "Pause once the run has spent this much (default: 5, or 25 for a milestone).", "amount", metavar="USD"
)
MODEL = Param("--model", "One model for every role, such as opus, heavy or ollama/NAME.", metavar="M")
TRUST = Param("--trust", "Trust this repository's configuration, for this run.", "flag")
_SHIP = Param("--ship", "What to do with the finished change.", choices=("merge", "apply", "branch", "pr"))
HEADLESS = Param("--headless", "Never ask and never merge; risky commands are refused.", "flag")
_OVERRULE = Param("--overrule", "When the gate fails, ask whether to drop a check or ship anyway.", "flag")
DISCUSS = Param("--discuss", "Talk it through first: answer questions, and join a milestone's brainstorm.", "flag")
EVENTS = Param("--events", "Print progress as JSON events, one to a line, on stderr.", "flag")
RUN = Param("run", "The start or the end of a run's id (default: the latest).", names="run")
RUN_OPTIONS = (
    Param("--check", "A command that must pass; replaces the detected checks.", "many", metavar="CMD"),
    APPROVE,
    _SHIP,
    BUDGET,
    MODEL,
    TRUST,
    HEADLESS,
    EVENTS,
)
_REQUEST = (
    Param("request", kind="words", required=True),
    Param("--route", "How much process the request gets (default: by triage).", metavar="R"),
    DISCUSS,
    *RUN_OPTIONS,
)

COMMANDS = (
    Command(
        "run",
        "Make a change in a worktree, prove it, and ship it.",
        params=_REQUEST,
        action="start_run",
        needs_terminal=True,
        json=True,
        example='run "fix the off-by-one in pagination" --check "pytest -q" --ship merge',
    ),
    Command(
        "task",
        "Start a backlog item, or a described change as `run` does.",
        params=_REQUEST,
        action="start_run",
        needs_terminal=True,
        json=True,
        example="task I-20270102",
    ),
    Command(
        "resume",
        "Carry on with a paused or interrupted run.",
        params=(RUN, *RUN_OPTIONS, _OVERRULE),
        action="start_run",
        needs_terminal=True,
        json=True,
        example="resume --budget 10",
    ),
    Command(
        "chat",
        "Talk hands-on: the agent works in your checkout. `prove` judges what it changed.",
        params=(
            Param("--prompt", "What to say.", required=True, short="-p", metavar="TEXT"),
            APPROVE,
            BUDGET,
            MODEL,
            TRUST,
        ),
        action="start_run",
        needs_terminal=True,
        json=True,
        example='chat -p "rename Page.size to Page.limit"',
    ),
    Command(
        "ask",
        "Ask about the code; the agent can only read.",
        params=(Param("question", kind="words", required=True), BUDGET, MODEL, TRUST),
        action="start_run",
        needs_terminal=True,
        json=True,
        example='ask "where are sessions expired?"',
    ),
    Command(
        "reroute",
        "Give the open run another route. Its work is kept.",
        params=(Param("route", required=True),),
        action="start_run",
    ),
    Command(
        "verify",
        "Run a shipped commit's recorded checks again, in a clean checkout.",
        params=(Param("commit", "Default: HEAD."), TRUST),
        needs_terminal=True,
        json=True,
    ),
    Command(
        "demo",
        "Watch a scripted model fix a sample repository. No key is needed.",
        params=(
            Param("--yes", "Answer for the user and print plain lines.", "flag"),
            Param("--milestone", "Play the second part: a small milestone.", "flag"),
        ),
        needs_terminal=True,
    ),
    Command("new", "Leave this run or chat, so that the next words start a new conversation.", action="leave_run"),
    Command("stop", "Stop the live run. Its work is kept.", action="stop_run"),
    Command("help", "Show the keys and commands.", action="show_help"),
    Command("quit", "Close the cockpit. A live run keeps going.", action="quit"),
)

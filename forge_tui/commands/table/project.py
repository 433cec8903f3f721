"""Commands about the project and its plan."""

from forge_tui.commands.spec import Command, Param

COMMANDS = (
    Command(
        "status",
        "Show the plan, how far it has come, and what is next.",
        "forge_tui.commands.handlers.planning.status:status",
        (Param("--all", "Unfold every milestone and list every loose task.", "flag"),),
        json=True,
    ),
    Command(
        "explain",
        "Say what something is: an ID, a run, a preference, a command, a file or a word.",
        "forge_tui.commands.handlers.project.explain:explain",
        (Param("subject", kind="words", required=True),),
        json=True,
        example="explain M001/S02",
    ),
    Command(
        "init",
        "Create .gsd/ with a description, the detected checks and ignore rules. Nothing is overwritten.",
        "forge_tui.commands.handlers.project.init:init",
        (
            Param("description", "What the project is, for PROJECT.md.", "words"),
            Param("--ci", "Also write a workflow that works through the backlog.", choices=("github", "gitlab")),
        ),
        json=True,
        example='init "A seed catalogue for gardeners"',
    ),
    Command(
        "record",
        "Mark a task done, blocked or discarded by hand. It never counts as verified.",
        "forge_tui.commands.handlers.planning.record_outcome:record_outcome",
        (
            Param("task", "Its ID, or a path of IDs such as S02/T01.", required=True),
            Param("outcome", choices=("done", "blocked", "pending", "discarded"), required=True),
            Param("--evidence", "A text file that shows why; it is kept with the task.", metavar="FILE"),
        ),
        json=True,
        example="record S02/T01 done --evidence notes.txt",
    ),
    Command(
        "doctor",
        "Check the plan files, preferences, runs, git, credentials, sandbox and worktrees.",
        "forge_tui.commands.handlers.project.doctor:doctor",
        (
            Param("--fix", "Repair what can be repaired without losing anything.", "flag"),
            Param("--calibrate", "Run the checks, and say which servers, variables and files they lack.", "flag"),
            Param("--grant", "Give checks what --calibrate found, in this repository.", "flag"),
            Param("--outside", "Run the checks outside the sandbox too, to see which tests pass only there.", "flag"),
        ),
        json=True,
    ),
)

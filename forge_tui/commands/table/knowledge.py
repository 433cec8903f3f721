"""Commands about what the project has learned, its backlog and its preferences."""

from forge_tui.commands.spec import Command, Param

_MATCHING = Param("matching", "Show only entries that hold all of these words.", "words")
_MEMORY = Param("memory", "Its ID as `memories` shows it.", required=True)
_ITEM = Param("item", "Its ID, or the start of it.", required=True)

COMMANDS = (
    Command(
        "ledger",
        "List finished milestones and tasks, newest first.",
        "forge_tui.commands.handlers.knowledge.ledger:ledger",
        (_MATCHING,),
        json=True,
    ),
    Command(
        "decisions",
        "List the project's decisions, with their reasons.",
        "forge_tui.commands.handlers.knowledge.decisions:decisions",
        (_MATCHING,),
        json=True,
        example="decisions database",
    ),
    Command(
        "memories",
        "List what agents have learned here, strongest first.",
        "forge_tui.commands.handlers.knowledge.memories:memories",
        (_MATCHING,),
        json=True,
    ),
    Command(
        "memories add",
        "Note a fact that later tasks are told.",
        "forge_tui.commands.handlers.knowledge.memories:add",
        (Param("text", kind="words", required=True),),
        example='memories add "Prices are whole cents, never floats"',
    ),
    Command(
        "memories edit",
        "Replace the text of a memory.",
        "forge_tui.commands.handlers.knowledge.memories:edit",
        (_MEMORY, Param("text", kind="words", required=True)),
        example='memories edit MEM004 "Frost dates are ISO dates"',
    ),
    Command(
        "memories forget",
        "Keep a memory out of every later prompt.",
        "forge_tui.commands.handlers.knowledge.memories:forget",
        (_MEMORY,),
        example="memories forget MEM004",
    ),
    Command(
        "backlog",
        "List the work that is still to do.",
        "forge_tui.commands.handlers.planning.backlog:backlog",
        (_MATCHING, Param("--all", "Also list what is done or dropped.", "flag")),
        json=True,
    ),
    Command(
        "backlog add",
        "Note work for later. The first line is the title.",
        "forge_tui.commands.handlers.planning.backlog:add",
        (Param("text", kind="words", required=True),),
        json=True,
        example='backlog add "search should ignore accents"',
    ),
    Command(
        "backlog triage",
        "Accept an item as worth doing, or reopen it.",
        "forge_tui.commands.handlers.planning.backlog:triage",
        (_ITEM, Param("--milestone", "The milestone that it belongs to.", metavar="ID")),
    ),
    Command(
        "backlog drop",
        "Close an item without doing it. Its file stays.",
        "forge_tui.commands.handlers.planning.backlog:drop",
        (_ITEM,),
    ),
    Command(
        "migrate",
        "Split LEDGER.md, DECISIONS.md and AUTO-MEMORY.md into fragments that merge.",
        "forge_tui.commands.handlers.knowledge.migrate:migrate",
        json=True,
    ),
    Command(
        "sweep",
        "Find stale memories, superseded decisions, finished milestones and old chats.",
        "forge_tui.commands.handlers.knowledge.sweep:sweep",
        (Param("--apply", "Put them away, instead of only listing them.", "flag"),),
        json=True,
    ),
    Command(
        "sweep restore",
        "Bring back everything that a sweep put away.",
        "forge_tui.commands.handlers.knowledge.sweep:restore",
        (Param("sweep", "Its name (default: the latest)."),),
    ),
    Command(
        "prefs",
        "Show each preference and the file that it comes from.",
        "forge_tui.commands.handlers.project.prefs:prefs",
        (_MATCHING,),
        json=True,
    ),
    Command(
        "prefs set",
        "Set a preference. The file's comments stay.",
        "forge_tui.commands.handlers.project.prefs:set_value",
        (
            Param("key", required=True, names="pref"),
            Param("value", "Text, a number or a JSON list; null is the default.", "words", required=True),
            Param("--scope", "Which file to write (default: project).", choices=("project", "local", "user")),
        ),
        example="prefs set budget.task_usd 10 --scope user",
    ),
)

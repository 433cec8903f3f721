"""Commands about models."""

from forge_tui.commands.spec import Command, Param

_TIERS = ("light", "standard", "heavy", "max")
COMMANDS = (
    Command(
        "model",
        "Show the model, or choose one for the live run and all later ones until you quit.",
        params=(Param("name", "A model, a tier, or `default` for those of your prefs."),),
        action="choose_model",
    ),
    Command(
        "compact",
        "Replace the open conversation with a summary, to make room.",
        params=(Param("focus", "What the summary must keep.", "words"),),
        action="compact",
    ),
    Command(
        "route",
        "Show which models a unit of work would go to. It calls none.",
        "forge_tui.commands.handlers.project.model_route:show_route",
        (
            Param("--unit-type", "Such as execute-task (the default), plan-slice or plan-milestone.", metavar="TYPE"),
            Param("--tier", "The tier, if not the unit type's usual one.", choices=_TIERS),
            Param("--domain", "The domain of the task or its slice.", metavar="NAME"),
            Param("--task-tier", "The `tier` in the task's own plan.", choices=_TIERS),
            Param("--worker", "The `worker` in the task's own plan.", metavar="NAME"),
            Param("--explain", "Show each step of the choice.", "flag"),
        ),
        json=True,
        example="route --unit-type execute-task --tier standard --domain backend --explain",
    ),
)

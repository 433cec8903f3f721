"""The commands that advice tells a person to run, spelled for the shell or for the cockpit's prompt."""

from dataclasses import dataclass
from typing import Literal, get_args

NextStepCommand = Literal["resume", "undo", "replan", "auto", "next", "steer"]


@dataclass(frozen=True)
class NextStep:
    """A command to put into advice, as in `f"Fix that, then run `{NextStep('resume', run_id)}`."`.

    `steer` is the place where the person can speak to the run, so it reads "in ..." or "at ...".
    """

    command: NextStepCommand
    run_id: str = ""

    def __str__(self) -> str:
        if self.command == "steer":
            return "in `forge-tui --continue`"
        return f"forge-tui {self.command} {self.run_id}".rstrip()

    @property
    def at_prompt(self) -> str:
        """The cockpit's spelling. A slash command acts on the run that is open, so it needs no id."""
        return "at the prompt" if self.command == "steer" else f"/{self.command}"


def next_steps_in(advice: str, run_id: str) -> list[NextStep]:
    """Returns the steps that `advice` names, those with the run's id first."""
    known = (NextStep(command, name) for name in (run_id, "") for command in get_args(NextStepCommand))
    return [step for step in known if str(step) in advice]


def spelled_for_prompt(advice: str, run_id: str) -> str:
    """Returns `advice` with its steps as they are typed in a cockpit that has the run open."""
    for step in next_steps_in(advice, run_id):
        advice = advice.replace(str(step), step.at_prompt)
    return advice

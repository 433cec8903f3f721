"""`demo`: has a scripted model fix a sample repository."""

import os
import sys
from pathlib import Path

from forge_tui.base.display.styled_lines import paragraph
from forge_tui.base.errors import ForgeError
from forge_tui.base.threads import in_thread
from forge_tui.cli.cockpit import open_cockpit_in
from forge_tui.cli.foreground import has_terminal, run_in_foreground
from forge_tui.cli.start_run import run_report
from forge_tui.commands.spec import CommandReport
from forge_tui.demo import fix, make_sample_repository
from forge_tui.demo import milestone as second_part
from forge_tui.journal.events import Options
from forge_tui.journal.orders import StartRun
from forge_tui.journal.questions import Answer, Query, Question
from forge_tui.journal.state import RunState
from forge_tui.plain.output import print_lines
from forge_tui.present.questions import choices_of, question_lines


def demo(folder: Path, yes: bool, milestone: bool) -> CommandReport:
    if not yes and not has_terminal():
        raise ForgeError("The demo asks questions, and there is no terminal.", "Run `forge-tui demo --yes`.")
    root = make_sample_repository()
    # The sample's tests need a Python, and ours is the one that is sure to be there.
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])
    request, route = (second_part.REQUEST, "high") if milestone else (fix.REQUEST, "small")
    order = StartRun("task", request, Options(demo=True, isolated=True, route=route, approve="safe"))
    more = "" if milestone else "\nFor the second part, a whole milestone: forge-tui demo --milestone"
    afterword = paragraph(f"The sample repository is at {root}{more}", "muted")
    if not yes:
        open_cockpit_in(root, first=order)
        return CommandReport(afterword)
    print_lines(paragraph("Demo: the model is scripted. The tools, the gate and git are real.\n\n", "accent"))
    report = run_report(run_in_foreground(root, order, _say_yes, to_stderr=False))
    return report._replace(lines=[*report.lines, [], *afterword])


async def _say_yes(question: Question, state: RunState) -> Answer:
    choice = choices_of(question)[0]
    words = question.options[0] if isinstance(question, Query) else ""
    asked = await in_thread(question_lines, question, state)
    print_lines([*asked, *paragraph(f"--yes answers: {words or choice}", "accent")])
    return Answer(choice, words)

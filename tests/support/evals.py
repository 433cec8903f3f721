"""Evaluations in this process, with a scripted model."""

from forge_tui.evals.configure import EvalOptions, configure
from forge_tui.evals.runner import EvalRunner
from forge_tui.evals.store import Evaluation
from forge_tui.evals.tasks import load_suite
from forge_tui.providers.scripted import ScriptedModel, call, say

TASK = "tally-excel-import"
READ = call("read_file", path="tally/importer.py")
FIX = call("edit_file", path="tally/importer.py", old_text='"utf-8"', new_text='"utf-8-sig"')
DONE = call("submit", outcome="done", title="fix: read a byte order mark")
QUESTION = "tick-retry-times"
ANSWER = [say(load_suite([QUESTION])[0].answer)]


class Priced(ScriptedModel):
    """Every reply costs a dollar. `asked` has the model that each request was for."""

    def __init__(self, replies):
        super().__init__(replies)
        self.asked = []

    def candidates(self, wanted):
        return wanted

    async def stream(self, request, reply):
        self.asked.append(request.model)
        await super().stream(request, reply)

    def cost(self, model, usage):
        return 1


def evaluation_of(folder, tasks, routes=("small",), **eval_options):
    configuration, _ = configure(folder, EvalOptions(routes=routes, **eval_options))
    tasks = load_suite([tasks]) if isinstance(tasks, str) else tasks
    configuration.tasks = [task.name for task in tasks]
    return Evaluation.create(configuration, tasks)


async def play(evaluation, model):
    """The runner, once it has come to rest. `model` may be a script."""
    runner = EvalRunner(evaluation, ScriptedModel(model) if isinstance(model, list) else model, lambda outcome: None)
    await runner.run()
    return runner

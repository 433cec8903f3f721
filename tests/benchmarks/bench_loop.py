"""CPU time of the agent loop on the mock API, without tools or a screen: python -m tests.benchmarks.bench_loop"""

import asyncio
import os
import statistics
import tempfile
import time
from pathlib import Path

from forge_tui.agent.limits import LoopTerms
from forge_tui.agent.requester import ModelRequester
from forge_tui.agent.roles import load_role
from forge_tui.journal import events as ev
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.state import RunState
from forge_tui.prefs.contracts import Contracts
from forge_tui.prefs.schema import Prefs
from forge_tui.providers.anthropic.provider import connect
from tests.support.mock_anthropic import MockApi, call, say


async def milliseconds(replies):
    """For each request. The mock's threads are not counted."""
    with MockApi(replies) as api, tempfile.TemporaryDirectory() as folder:
        os.environ.update(api.env)
        run, model, contracts = LiveRun(Path(folder), RunState(), attended=False), connect(), Contracts()
        terms = contracts.load("loop", LoopTerms).terms
        requester = ModelRequester(run, load_role(contracts, "chat"), terms, Prefs(), model)
        run.emit(ev.RunConfigured("all", 5, ""))
        run.emit(ev.UnitStarted("U", "T", "chat", requester.models[0], "Be brief. " * 200, []))
        run.emit(ev.MessageAdded("U", "Go."))
        times = []
        for _ in replies:
            began = time.thread_time()
            await requester.request(run.state.unit)
            times.append((time.thread_time() - began) * 1000)
            for open_call in run.state.unit.open_calls:
                run.emit(ev.ToolFinished("U", open_call.id, "Some output.\n" * 150))
        await model.close()
        run.close()
        return times


async def main():
    step = call("run_command", command="true")
    steps = await milliseconds([[step]] * 200)
    bursts = await milliseconds([[say("x" * 100_000), step]] * 5)
    print(f"request and reply, turns 1-30:    {statistics.median(steps[:30]):.1f} ms")
    print(f"request and reply, turns 171-200: {statistics.median(steps[-30:]):.1f} ms")
    print(f"reply of 5,000 deltas:            {statistics.median(bursts):.1f} ms")


if __name__ == "__main__":
    asyncio.run(main())

"""The stages that a route can name.

Each does only what is still to do, and returns whether the task may go on. If not, the route starts over.
"""

from collections.abc import Awaitable, Callable

from forge_tui.pipeline.job import Job
from forge_tui.pipeline.routes import Stage
from forge_tui.pipeline.stages.execute import execute
from forge_tui.pipeline.stages.gate import gate
from forge_tui.pipeline.stages.ship import ship

STAGES: dict[Stage, Callable[[Job], Awaitable[bool]]] = {"execute": execute, "gate": gate, "ship": ship}

"""The journal's events. Users keep these files, so a field is added with a default, and any other change
needs a new `FORMAT` and a step in `migration.py`.

Each module here has its namesake in `journal/fold/`. The rest of the code takes all of them from this package.
"""

# ruff: noqa: F403

from forge_tui.journal.events.run import *
from forge_tui.journal.events.run import RunEvent
from forge_tui.journal.events.tasks import *
from forge_tui.journal.events.tasks import TaskEvent
from forge_tui.journal.events.units import *
from forge_tui.journal.events.units import UnitEvent
from forge_tui.journal.events.values import *

FORMAT = 2

Event = RunEvent | TaskEvent | UnitEvent

from typing import Annotated

from msgspec import Meta, Struct

from forge_tui.gsd.plans.model import PlannedTask


class Result(Struct):
    tasks: list[PlannedTask]
    approach: Annotated[str, Meta(description="The plan in a few sentences, for a person.")] = ""
    needs_person: Annotated[
        str, Meta(description="Only when replanning, in place of tasks: what a person has to decide or provide.")
    ] = ""

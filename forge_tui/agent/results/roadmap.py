from typing import Annotated

from msgspec import Meta, Struct

from forge_tui.gsd.plans.model import PlannedSlice


class Result(Struct):
    slices: Annotated[
        list[PlannedSlice], Meta(description="Your whole roadmap, in order. Empty to accept the other's.")
    ]
    vision: Annotated[str, Meta(description="The milestone's outcome, in one sentence.")] = ""
    objections: Annotated[
        list[str], Meta(description="What would go wrong under the other planner's roadmap, in plain words.")
    ] = []

from typing import Annotated

from msgspec import Meta, Struct


class ProposedMilestone(Struct):
    title: str
    request: Annotated[str, Meta(description="All that its planners need to know. They do not see the epic.")]


class Result(Struct):
    milestones: Annotated[list[ProposedMilestone], Meta(description="In the order in which they are to be built.")]

from typing import Annotated

from msgspec import Meta, Struct


class Result(Struct):
    goal: Annotated[str, Meta(description="What people can do once this is built, in a sentence or two.")]
    criteria: Annotated[list[str], Meta(description="Statements that a test or a person can find true or false.")]
    out_of_scope: Annotated[list[str], Meta(description="What one might expect, and will not get.")] = []

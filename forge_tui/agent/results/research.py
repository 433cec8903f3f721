from typing import Annotated

from msgspec import Meta, Struct


class Result(Struct):
    summary: Annotated[str, Meta(description="How the code that this touches works today.")]
    reuse: Annotated[list[str], Meta(description="Helpers, patterns and tests to build on, each with its path.")] = []
    pitfalls: Annotated[list[str], Meta(description="What would surprise someone who is new here.")] = []

from typing import Annotated

from msgspec import Meta, Struct


class Defence(Struct):
    finding: Annotated[int, Meta(description="Its number.")]
    reason: str


class Result(Struct):
    defences: Annotated[list[Defence], Meta(description="A finding that has none is conceded.")] = []

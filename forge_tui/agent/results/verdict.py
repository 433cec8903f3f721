from typing import Annotated, Literal

from msgspec import Meta, Struct


class Result(Struct):
    verdict: Literal["approve", "reject"]
    reason: Annotated[str, Meta(description="For a rejection, what must change.")] = ""

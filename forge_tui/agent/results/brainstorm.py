from typing import Annotated

from msgspec import Meta, Struct


class Result(Struct):
    approach: Annotated[str, Meta(description="The way that you recommend, and why.")]
    alternatives: Annotated[list[str], Meta(description="Other real ways, each with why it loses.")] = []
    risks: Annotated[list[str], Meta(description="What could go wrong, each with how to find out early.")] = []

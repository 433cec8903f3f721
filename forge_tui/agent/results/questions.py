from typing import Annotated

from msgspec import Meta, Struct


class Question(Struct):
    question: str
    options: Annotated[list[str], Meta(description="Two to four whole answers. The one you recommend is first.")] = []


class Result(Struct):
    questions: Annotated[list[Question], Meta(description="The weightiest first. Empty if nothing is unclear.")]

from typing import Annotated

from msgspec import Meta, Struct


class ClarifyingQuestion(Struct):
    question: str
    options: Annotated[list[str], Meta(description="Two to four whole answers. The one you recommend is first.")] = []


class Result(Struct):
    questions: Annotated[
        list[ClarifyingQuestion], Meta(description="The weightiest first. Empty if nothing is unclear.")
    ]

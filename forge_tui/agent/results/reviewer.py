from typing import Annotated, Literal

from msgspec import Meta, Struct


class ReviewerFinding(Struct):
    text: Annotated[str, Meta(description="What goes wrong, and what would put it right.")]
    path: str = ""
    line: int = 0
    severity: Literal["blocking", "minor"] = "minor"


class Result(Struct):
    verdict: Literal["approve", "reject"]
    findings: list[ReviewerFinding] = []
    summary: Annotated[str, Meta(description="The ground for the verdict, in a sentence.")] = ""
    withdrawn: Annotated[list[int], Meta(description="Only in answer to a defence: the findings that you drop.")] = []

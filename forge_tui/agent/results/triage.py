from typing import Annotated

from msgspec import Meta, Struct

_Amount = Annotated[int, Meta(ge=0, le=10**9)]


class Result(Struct):
    files: Annotated[_Amount, Meta(description="Files that will change, tests included.")]
    lines: Annotated[_Amount, Meta(description="Lines added or changed, without tests.")] = 0
    requirements: Annotated[_Amount, Meta(description="Separate things that the request asks for.")] = 1
    dependencies: Annotated[_Amount, Meta(description="New libraries, services or systems that it needs.")] = 0
    risk_words: Annotated[_Amount, Meta(description="How many hazards it names, such as concurrency.")] = 0
    sensitive: Annotated[list[str], Meta(description="The sensitive areas whose behaviour it changes, if any.")] = []
    milestones: Annotated[_Amount, Meta(description="Separate large goals; 0 for ordinary work.")] = 0
    weeks_of_work: bool = False
    brief: Annotated[str, Meta(description="What is to be done, in one sentence.")] = ""

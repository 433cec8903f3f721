from typing import Annotated, Literal

from msgspec import Meta, Struct

from forge_tui.gsd.stores.records import Lesson


class ChangedTest(Struct):
    test: Annotated[str, Meta(description="A test's id or a file's path.")]
    reason: Annotated[str, Meta(description="What in the request makes the old form wrong.")]


class Result(Struct):
    outcome: Literal["done", "blocked"]
    summary: Annotated[str, Meta(description="What changed and why, or what blocks you. A few sentences.")] = ""
    title: Annotated[str, Meta(description="A conventional commit subject, such as `fix: keep the last page`.")] = ""
    changed_tests: Annotated[
        list[ChangedTest], Meta(description="Existing tests whose expectations you changed or removed.")
    ] = []
    lessons: Annotated[list[Lesson], Meta(description="Rarely any. Later tasks are told these.")] = []

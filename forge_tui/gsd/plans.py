"""A plan's tasks as data: what a planner submits, what a task's PLAN file holds, and what the pipeline carries out."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field


class Artifact(Struct):
    path: str
    provides: str = ""
    min_lines: int = 1
    stub_patterns: list[str] = []


class KeyLink(Struct):
    source: str = field(name="from")
    to: str
    via: str = ""


class MustHaves(Struct):
    truths: list[str] = []
    artifacts: list[Artifact] = []
    key_links: list[KeyLink] = []


class LockedTest(Struct):
    given: str
    when: str
    then: str


class PlannedTask(Struct):
    title: str
    id: str = ""
    goal: str = ""
    verify: Annotated[list[str], Meta(description="Shell commands that must pass once the task is done.")] = []
    writes: Annotated[list[str], Meta(description="Every path or glob that it may change, tests included.")] = []
    depends: Annotated[list[str], Meta(description="Ids of tasks in this plan that must be done first.")] = []
    must_haves: MustHaves = field(default_factory=MustHaves)
    locked_tests: list[LockedTest] = []
    tier: Literal["light", "standard", "heavy", "max"] | None = None

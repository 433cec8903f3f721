"""Plans as data: what a planner submits, what a ROADMAP or a PLAN holds, and what the pipeline carries out."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field


class Artifact(Struct):
    """A file that a task must produce."""

    path: str
    provides: str = ""
    min_lines: Annotated[int, Meta(description="Fewer lines than this count as a stub.")] = 1
    stub_patterns: Annotated[list[str], Meta(description="Text that must not be left in the file.")] = []


class KeyLink(Struct):
    """A connection between two files that a task must make."""

    source: str = field(name="from")
    to: str
    via: Annotated[str, Meta(description="How, in a few words.")] = ""


class MustHaves(Struct):
    """What must be true of a task's result, beyond its checks."""

    truths: list[str] = []
    artifacts: list[Artifact] = []
    key_links: list[KeyLink] = []

    @property
    def paths(self) -> list[str]:
        return [file.path for file in self.artifacts] + [link.source for link in self.key_links]


class LockedTest(Struct):
    """A test that is written before the code, and then frozen."""

    given: str
    when: str
    then: str


class PlannedTask(Struct):
    """One step of a plan."""

    title: str
    id: str = ""
    goal: str = ""
    verify: Annotated[list[str], Meta(description="Shell commands that must pass once the task is done.")] = []
    writes: Annotated[list[str], Meta(description="Every path or glob that it may change, tests included.")] = []
    depends: Annotated[list[str], Meta(description="Ids of tasks in this plan that must be done first.")] = []
    must_haves: MustHaves = field(default_factory=MustHaves)
    locked_tests: list[LockedTest] = []
    tier: Literal["light", "standard", "heavy", "max"] | None = None
    domain: Annotated[str, Meta(description="Leave it empty unless you were told of domains.")] = ""
    worker: Annotated[str, Meta(description="Leave it empty.")] = ""


class PlannedSlice(Struct):
    """One entry of a roadmap."""

    title: str
    id: Annotated[str, Meta(description="S01, S02 and so on.")] = ""
    demo: Annotated[str, Meta(description="What a person can do or see once it is built, in one sentence.")] = ""
    criteria: Annotated[list[str], Meta(description="Testable statements. Each of the scope's is in some slice.")] = []
    risk: Literal["low", "medium", "high"] = "medium"
    depends: Annotated[list[str], Meta(description="Ids of the slices that it builds on.")] = []
    writes: Annotated[
        list[str], Meta(description="All paths or globs that it may change. Slices that share none run side by side.")
    ] = []


class Roadmap(Struct):
    """A milestone's slices."""

    slices: list[PlannedSlice]
    vision: str = ""

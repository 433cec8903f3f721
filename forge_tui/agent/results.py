"""What roles submit. A role's `result` names an entry of `RESULT_TYPES`, which is the schema of its `submit`."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from forge_tui.gsd.plans.model import PlannedSlice, PlannedTask
from forge_tui.gsd.stores.records import Lesson

_Amount = Annotated[int, Meta(ge=0, le=10**9)]


class Defence(Struct):
    finding: Annotated[int, Meta(description="Its number.")]
    reason: str


class Defences(Struct):
    """An advocate's answer to a reviewer's findings."""

    defences: Annotated[list[Defence], Meta(description="A finding that has none is conceded.")] = []


class Brainstorm(Struct):
    """The ways in which a milestone could be built."""

    approach: Annotated[str, Meta(description="The way that you recommend, and why.")]
    alternatives: Annotated[list[str], Meta(description="Other real ways, each with why it loses.")] = []
    risks: Annotated[list[str], Meta(description="What could go wrong, each with how to find out early.")] = []


class ChangedTest(Struct):
    test: Annotated[str, Meta(description="A test's id or a file's path.")]
    reason: Annotated[str, Meta(description="What in the request makes the old form wrong.")]


class CheckedCriterion(Struct):
    criterion: str
    test: str


class ExecutorResult(Struct):
    """An executor's account of its work."""

    outcome: Literal["done", "blocked"]
    summary: Annotated[str, Meta(description="For the user: what changed, or what blocks you. Be brief.")] = ""
    title: Annotated[str, Meta(description="A conventional commit subject, such as `fix: keep the last page`.")] = ""
    body: Annotated[str, Meta(description="The commit's body: the whole change and why, addressed to nobody.")] = ""
    changed_tests: Annotated[
        list[ChangedTest], Meta(description="Existing tests whose expectations you changed or removed.")
    ] = []
    dispute: Annotated[
        str, Meta(description="Why the gate's failure is not your change's fault. A person decides.")
    ] = ""
    lessons: Annotated[list[Lesson], Meta(description="From corrections. Later tasks are told these.")] = []


class PlannedResult(ExecutorResult):
    """The account of an executor who has a plan."""

    criteria: Annotated[list[CheckedCriterion], Meta(description="The plan's truths that a test checks.")] = []


class ProposedMilestone(Struct):
    title: str
    request: Annotated[str, Meta(description="All that its planners need to know. They do not see the epic.")]


class EpicSplit(Struct):
    """An epic, cut into milestones."""

    milestones: Annotated[list[ProposedMilestone], Meta(description="In the order in which they are to be built.")]


class Plan(Struct):
    """The steps of a slice or a loose task."""

    tasks: list[PlannedTask]
    approach: Annotated[str, Meta(description="The plan in a few sentences, for a person.")] = ""
    needs_person: Annotated[
        str, Meta(description="Only when replanning, in place of tasks: what a person has to decide or provide.")
    ] = ""


class ClarifyingQuestion(Struct):
    question: str
    options: Annotated[list[str], Meta(description="Two to four whole answers. The one you recommend is first.")] = []


class Questions(Struct):
    """What an interviewer wants to ask the person."""

    questions: Annotated[
        list[ClarifyingQuestion], Meta(description="The weightiest first. Empty if nothing is unclear.")
    ]


class Research(Struct):
    """What a researcher found in the existing code."""

    summary: Annotated[str, Meta(description="How the code that this touches works today.")]
    reuse: Annotated[list[str], Meta(description="Helpers, patterns and tests to build on, each with its path.")] = []
    pitfalls: Annotated[list[str], Meta(description="What would surprise someone who is new here.")] = []


class ReviewerFinding(Struct):
    text: Annotated[str, Meta(description="What goes wrong, and what would put it right.")]
    path: str = ""
    line: int = 0
    severity: Literal["blocking", "minor"] = "minor"


class Review(Struct):
    """A reviewer's verdict and findings."""

    verdict: Literal["approve", "reject"]
    findings: list[ReviewerFinding] = []
    summary: Annotated[str, Meta(description="The ground for the verdict, in a sentence.")] = ""
    withdrawn: Annotated[list[int], Meta(description="Only in answer to a defence: the findings that you drop.")] = []


class RoadmapChange(Struct):
    """How a roadmap has to change while it is being built."""

    slices: Annotated[list[PlannedSlice], Meta(description="Changed ones under their ids, and new ones.")] = []
    dropped: Annotated[list[str], Meta(description="The ids of slices that are not to be built.")] = []


class RoadmapDraft(Struct):
    """One planner's slices for a milestone."""

    slices: Annotated[
        list[PlannedSlice], Meta(description="Your whole roadmap, in order. Empty to accept the other's.")
    ]
    vision: Annotated[str, Meta(description="The milestone's outcome, in one sentence.")] = ""
    objections: Annotated[
        list[str], Meta(description="What would go wrong under the other planner's roadmap, in plain words.")
    ] = []


class Scope(Struct):
    """A milestone's spec."""

    goal: Annotated[str, Meta(description="What people can do once this is built, in a sentence or two.")]
    criteria: Annotated[list[str], Meta(description="Statements that a test or a person can find true or false.")]
    out_of_scope: Annotated[list[str], Meta(description="What one might expect, and will not get.")] = []
    one_slice: Annotated[bool, Meta(description="It is small enough to build, try and merge in one piece.")] = False
    slices_given: Annotated[bool, Meta(description="The request itself lists the slices. That overrides size.")] = False

    @property
    def is_one_slice(self) -> bool:
        return self.one_slice and not self.slices_given


class Estimate(Struct):
    """The size and risk of a request, from which its route is chosen."""

    files: Annotated[_Amount, Meta(description="Files that will change, tests included.")]
    lines: Annotated[_Amount, Meta(description="Lines added or changed, without tests.")] = 0
    requirements: Annotated[_Amount, Meta(description="Separate things that the request asks for.")] = 1
    dependencies: Annotated[_Amount, Meta(description="New libraries, services or systems that it needs.")] = 0
    risk_words: Annotated[_Amount, Meta(description="How many hazards it names, such as concurrency.")] = 0
    sensitive: Annotated[list[str], Meta(description="The sensitive areas whose behaviour it changes, if any.")] = []
    milestones: Annotated[_Amount, Meta(description="Separate large goals; 0 for ordinary work.")] = 0
    weeks_of_work: bool = False
    asks_for_milestone: Annotated[bool, Meta(description="The user asks for a milestone, or for slices.")] = False
    brief: Annotated[str, Meta(description="What is to be done, in one sentence.")] = ""


class Triage(Estimate):
    """An estimate, or the finding that there is nothing to change."""

    is_question: bool = False


class Verdict(Struct):
    """An approval or a rejection, with its reason."""

    verdict: Literal["approve", "reject"]
    reason: Annotated[str, Meta(description="For a rejection, what must change.")] = ""


RESULT_TYPES: dict[str, type[Struct]] = {
    "advocate": Defences,
    "brainstorm": Brainstorm,
    "executor": ExecutorResult,
    "milestones": EpicSplit,
    "plan": Plan,
    "planned_executor": PlannedResult,
    "questions": Questions,
    "research": Research,
    "reviewer": Review,
    "roadmap": RoadmapDraft,
    "roadmap_change": RoadmapChange,
    "scope": Scope,
    "triage": Triage,
    "verdict": Verdict,
}

"""What a run asks a person. Ids come from the subject, so a resumed run finds the answer it was already given."""

from typing import Literal

from msgspec import Struct

from forge_tui.base.text import one_line

Choice = Literal[
    "approve", "always", "edit", "edit_message", "reject", "reply", "merge", "apply", "branch", "known", "revise", "try"
]


class _Question(Struct, tag_field="kind", kw_only=True, omit_defaults=True):
    id: str


class Approval(_Question, tag="approval"):
    """Asks whether a tool call may run.

    Answers: `approve`, `always` (if there are rules), `edit` (a command), `reject`.
    """

    tool: str
    arguments: dict[str, object]
    folder: str
    reason: str
    risk: Literal["medium", "high"] = "high"
    diff: str = ""
    rules: list[str] = []

    @property
    def subject(self) -> str:
        """What the call is about, such as the command or the path."""
        return one_line(str(next(iter(self.arguments.values()), "")))


class Query(_Question, tag="query"):
    """Asks an open question, such as the model's `ask_user`. Answer: `reply`."""

    text: str
    options: list[str] = []
    title: str = "The agent asks"


class TrustRequest(_Question, tag="trust"):
    """What the repository's configuration wants to do. Answers: `approve`, or `reject` to go on without it."""

    items: list[str]


class Preview(Struct):
    """Where and how the person can try a task's result. A front end does that alone, so `try` is never an answer."""

    folder: str
    variables: dict[str, str]
    command: str = ""  # It starts the project's dev server, if there is one.


class ShipOffer(_Question, tag="ship"):
    """Asks how to ship a task, given its latest gate report.

    Answers: one of `choices`, `revise`, or `edit` after editing its files. To merge or apply is also to accept the
    report's changed tests. `known` accepts its old failures, and brings a new offer, as `edit_message` does.
    """

    task: str
    choices: list[Choice]
    message: str  # Of the commit.
    note: str = ""
    preview: Preview | None = None
    promises: list[str] = []  # What a slice should do, if the offer stands in for its demo.

    @property
    def editable_message(self) -> str:
        """The commit message without its last paragraph, which is the evidence."""
        return self.message.strip().rpartition("\n\n")[0] + "\n"


class Proposal(_Question, tag="proposal"):
    """A spec, a plan or a demo. Answers: `approve`, `reject`, or if it is `editable`, `edit` with the new YAML."""

    title: str
    document: str  # Markdown.
    editable: str = ""
    note: str = ""
    task: str = ""
    queued: bool = False  # Other work goes on while it waits.
    preview: Preview | None = None  # For a demo.


Question = Approval | Query | TrustRequest | ShipOffer | Proposal


class Answer(Struct, omit_defaults=True):
    """A person's answer to a question.

    `text` is the reason for `reject`, the new command for `edit`, and the words of `reply` and `revise`.
    """

    choice: Choice
    text: str = ""

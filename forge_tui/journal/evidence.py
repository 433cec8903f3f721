"""What the gate ran and what it found. These are stored in journals, so fields are only ever added."""

from typing import Literal

from msgspec import Struct, structs

Verification = Literal["verified", "partially_verified", "unverified", "failed"]
CheckKind = Literal["tests", "lint", "types", "build", "audit"]
CheckOrigin = Literal["user", "prefs", "detected", "plan"]
TestStatus = Literal["passed", "failed", "skipped", "error"]
CheckOutcome = Literal["passed", "failed", "no_tests", "not_found", "timed_out", "sandboxed", "refused"]


class Check(Struct, frozen=True, omit_defaults=True):
    """One command of the gate, fixed before the task starts."""

    name: str
    command: str
    kind: CheckKind = "tests"
    folder: str = ""  # Relative to the root, for a package in a monorepo.
    required: bool = False  # It must pass outright, whatever failed before.
    detected: bool = False  # For scripts: no person named it. It follows from `origin`.
    is_missing: bool = False  # Its program was not installed when it was detected.
    origin: CheckOrigin = "prefs"  # Who asked for it. `user` is `--check`.

    def __post_init__(self) -> None:
        structs.force_setattr(self, "detected", self.origin in ("detected", "plan"))


class CheckResult(Struct, omit_defaults=True):
    """One run of one check. Any outcome but `passed` and `failed` means that it could not run."""

    check: Check
    outcome: CheckOutcome
    exit_code: int | None = None
    seconds: float = 0
    output: str = ""
    tests: dict[str, TestStatus] | None = None  # From the runner's own report; None if it gave none.
    reason: str = ""  # Why it could not run.
    findings: dict[str, int] = {}  # A linter's or a build's, counted before `output` was cut.
    rewrote: list[str] = []  # Tracked files that the check itself changed.
    errors: dict[str, str] = {}  # The runner's message for each test that failed, errored or was skipped.

    @property
    def ran(self) -> bool:
        return self.outcome in ("passed", "failed")


class CheckVerdict(Struct, omit_defaults=True):
    """A check's result set against the baseline."""

    check: Check
    outcome: CheckOutcome
    blocks: bool = False
    passed: int = 0
    skipped: int = 0
    new_failures: list[str] = []
    inherited: list[str] = []
    flaky: list[str] = []
    exit_code: int | None = None
    seconds: float = 0
    output: str = ""
    reason: str = ""
    unmade: bool = False  # A planned check that has never run, for want of a file or of tests.


class WeakenedTest(Struct, omit_defaults=True):
    test: str
    how: str
    path: str = ""
    old: str = ""
    new: str = ""
    reason: str = ""  # The executor's. Without one, the gate fails.
    accepted: bool = False
    fingerprint: str = ""  # A person's acceptance lasts while this is unchanged.


class GateReport(Struct, omit_defaults=True):
    """The gate's judgement of one tree."""

    tree: str
    verification: Verification
    checks: list[CheckVerdict] = []
    weakened: list[WeakenedTest] = []
    proof: list[str] = []  # Tests that fail on the starting code and pass now.
    proof_by_import: list[str] = []  # Tests that pass now and could not even be imported before.
    notes: list[str] = []  # They only inform.
    code_tree: str = ""  # `tree` without `.gsd/`, which is what the checks saw.
    doubts: list[str] = []  # Each keeps the result from being `verified`.
    open_risks: list[str] = []  # What was accepted with no person there to see it.

    @property
    def remarks(self) -> list[str]:
        """The doubts, the notes and the open risks, as sentences to show."""
        return [*self.doubts, *self.notes, *(f"Open risk: {risk}" for risk in self.open_risks)]

    @property
    def awaiting(self) -> list[WeakenedTest]:
        """Changed tests that have a reason, and that nobody has accepted yet."""
        return [test for test in self.weakened if test.reason and not test.accepted]

    def in_doubt(self, doubt: str) -> "GateReport":
        """With a reason why it is at best partially verified."""
        verification = "partially_verified" if self.verification == "verified" else self.verification
        return structs.replace(self, verification=verification, doubts=[*self.doubts, doubt])

    @property
    def is_proved(self) -> bool:
        """Whether it may be merged with nobody watching. Only the user's `--check` stands in for proof."""
        asked_for = any(verdict.check.origin == "user" and verdict.outcome == "passed" for verdict in self.checks)
        return self.verification == "verified" and bool(self.proof or self.proof_by_import or asked_for)

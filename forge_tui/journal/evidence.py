"""The types for checks, their results and the gate's report. Journals store them, so fields are only ever added."""

from typing import Literal

from msgspec import Struct, field, structs

Verification = Literal["verified", "partially_verified", "unverified", "failed"]
CheckKind = Literal["tests", "lint", "types", "build", "audit"]
CheckOrigin = Literal["user", "prefs", "detected", "plan"]
TestStatus = Literal["passed", "failed", "skipped", "error"]
TestChangeKind = Literal["weakened", "expectation", "rewritten", "suspicion"]
CheckOutcome = Literal["passed", "failed", "no_tests", "not_found", "timed_out", "sandboxed", "refused"]
Mark = Literal["proved", "run", "unrun", "unknown"]
MISSING_CHECK_ADVICE = "Install what is missing, or list your checks under `verification.preference_commands` in prefs."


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
    paths: tuple[str, ...] = ()  # Words of the command that say where the tests are. A tree may have moved them.

    def __post_init__(self) -> None:
        structs.force_setattr(self, "detected", self.origin in ("detected", "plan"))

    @property
    def is_optional(self) -> bool:
        """Whether its absence is only a note: it is a linter, a type checker or an audit that nobody asked for."""
        return self.origin == "detected" and self.kind in ("lint", "types", "audit")


class Coverage(Struct):
    """Which of the watched lines a run executed."""

    key: str  # Stands for the lines that were watched.
    hits: dict[str, dict[int, list[str]]] = {}  # By path and line, the tests. An empty name is no test that is known.
    complete: list[str] = []  # The files that a tracer watched throughout.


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
    refused_ports: list[int] = []  # Local ports that it tried in the sandbox, and found closed.
    unconfined: bool = False  # It was let out of the sandbox.
    lacks_program: bool = False  # Its command names a program that is not on PATH, which no edit can mend.
    cached: bool = False  # It was read from disk, and another process may have run it.
    coverage: Coverage | None = None  # Journals leave it out.

    @property
    def ran(self) -> bool:
        return self.outcome in ("passed", "failed")


class CheckVerdict(Struct, omit_defaults=True):
    """A check's result compared with the baseline: which failures are new, and whether they block."""

    check: Check
    outcome: CheckOutcome
    blocks: bool = False
    passed: int = 0
    skipped: int = 0
    new_failures: list[str] = []
    inherited: list[str] = []  # Old failures: the starting tree has them too.
    flaky: list[str] = []
    exit_code: int | None = None
    seconds: float = 0
    output: str = ""
    reason: str = ""
    unmade: bool = False  # A planned check that has never run, for want of a file or of tests.
    known: list[str] = []  # The old failures that a person has accepted.
    not_run: dict[str, str] = {}  # Tests that the sandbox kept from running, each with what it lacks.
    errors: dict[str, str] = {}  # The runner's message for each failure.
    unfinished: bool = False  # The whole of a slow suite was still running, so this covers part of it or none.

    @property
    def ran(self) -> bool:
        return self.outcome in ("passed", "failed")

    @property
    def has_no_pass(self) -> bool:
        """Whether it is a test command that failed with no test seen to pass. Nobody can accept that as known."""
        return self.check.kind == "tests" and self.outcome == "failed" and not self.passed

    @property
    def acceptable(self) -> list[str]:
        """The old failures that may count as known."""
        return [] if self.check.required or self.has_no_pass else self.inherited

    @property
    def unaccepted(self) -> list[str]:
        """The old failures that a person could accept as known, and has not."""
        known = set(self.known)
        return [test for test in self.acceptable if test not in known]

    @property
    def tests_run(self) -> int:
        """How many tests passed or failed, by the runner's own report."""
        failures = [test for test in (*self.new_failures, *self.inherited) if test != self.check.name]
        return self.passed + len(failures) if self.check.kind == "tests" else 0


class WeakenedTest(Struct, omit_defaults=True):
    """A change to a test, or to how tests run, that may make them easier to pass.

    It passes the gate only on somebody's word.
    """

    test: str  # A test, or the file whose edit affects `tests`.
    how: str
    path: str = ""
    old: str = ""
    new: str = ""
    reason: str = ""  # The executor's.
    accepted: bool = False
    fingerprint: str = ""  # A person's acceptance lasts while this is unchanged.
    kind: TestChangeKind = "weakened"
    tests: list[str] = []
    needs_reason: bool = True

    @property
    def blocks(self) -> bool:
        return self.needs_reason and not self.reason and not self.accepted


class LineMark(Struct, omit_defaults=True):
    """What was shown of one changed executable line."""

    path: str
    line: int
    mark: Mark
    test: str = ""  # One that caught the mutant, or else one that runs the line.
    mutant: str = ""  # The line as it was broken. Unless the line is proved, this survived.


class LineMarks(Struct, omit_defaults=True):
    lines: list[LineMark] = []
    note: str = ""  # Why some lines were not broken.


class MarkedLines(Struct):
    """The numbers of one file's lines, for scripts."""

    proved: list[int] = []
    run: list[int] = []
    unrun: list[int] = []


class CriterionTest(Struct, omit_defaults=True):
    """Something that a plan promised, and the passing test that its executor says checks it."""

    criterion: str
    test: str = ""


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
    dropped: list[str] = []  # The names of checks that a person has dropped.
    criteria: list[CriterionTest] = []
    marks: LineMarks = field(default_factory=LineMarks)  # They come after the verdict, and never change it.
    lines: dict[str, MarkedLines] | None = None  # The marks by path. Set both through `with_marks`.

    def with_marks(self, marks: LineMarks) -> "GateReport":
        lines: dict[str, MarkedLines] = {}
        for mark in marks.lines:
            if mark.mark != "unknown":
                getattr(lines.setdefault(mark.path, MarkedLines()), mark.mark).append(mark.line)
        return structs.replace(self, marks=marks, lines=lines)

    @property
    def tests_run(self) -> int:
        return sum(verdict.tests_run for verdict in self.checks)

    @property
    def is_provisional(self) -> bool:
        return any(verdict.unfinished for verdict in self.checks)

    @property
    def remarks(self) -> list[str]:
        """The doubts, the notes and the open risks, as sentences to show."""
        return [*self.doubts, *self.notes, *(f"Open risk: {risk}" for risk in self.open_risks)]

    @property
    def awaiting(self) -> list[WeakenedTest]:
        """Changed tests and suspicions that do not block, and that nobody has accepted yet."""
        return [test for test in self.weakened if not test.blocks and not test.accepted]

    def in_doubt(self, doubt: str) -> "GateReport":
        """Returns a copy that has `doubt`, and so is at best partially verified."""
        verification = "partially_verified" if self.verification == "verified" else self.verification
        return structs.replace(self, verification=verification, doubts=list(dict.fromkeys([*self.doubts, doubt])))

    @property
    def is_proved(self) -> bool:
        """Whether it may be merged with nobody watching. Only the user's `--check` stands in for proof."""
        asked_for = any(verdict.check.origin == "user" and verdict.outcome == "passed" for verdict in self.checks)
        return self.verification == "verified" and bool(self.proof or self.proof_by_import or asked_for)

"""What `prove` found. Its JSON is this struct."""

from msgspec import Struct, structs

from forge_tui.journal.events import FileChange, Finding
from forge_tui.journal.evidence import GateReport, Verification

EXIT_CODES: dict[Verification, int] = {"verified": 0, "failed": 1, "partially_verified": 4, "unverified": 4}


class ProveResult(Struct):
    base: str
    base_name: str
    files: list[FileChange]
    evidence: GateReport
    findings: list[Finding] = []  # A reviewer's.

    @property
    def verification(self) -> Verification:
        return self.evidence.verification

    @property
    def can_accept(self) -> bool:
        """Whether it has changed tests or old failures that a person has not accepted."""
        report = self.evidence
        return any(not test.accepted for test in report.weakened) or any(one.unaccepted for one in report.checks)

    def as_json(self, reason: str) -> dict[str, object]:
        summary = {"verification": self.verification, "reason": reason, "tests_run": self.evidence.tests_run}
        return summary | {"changed_files": [file.path for file in self.files]} | structs.asdict(self)

"""Per-test results, from the runner's own report."""

import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import mkdtemp

from forge_tui.ecosystems.runners.reports.cargo import read_cargo
from forge_tui.ecosystems.runners.reports.go import read_go
from forge_tui.ecosystems.runners.reports.junit import read_junit, xml_files
from forge_tui.ecosystems.runners.reports.ledger import read_ledger
from forge_tui.ecosystems.runners.reports.model import RunnerReport

_HOOKS = Path(__file__).parents[1] / "hooks"
_SHIMMED = ("python", "python3", "pytest", "coverage", "uv", "poetry", "cargo", "go")


class Recorder:
    """Collects the reports of one run of a command, through its environment alone. It blocks."""

    def __init__(self, root: Path, scratch: Path) -> None:
        self._root = root
        self._old_xml = xml_files(root)
        scratch.mkdir(parents=True, exist_ok=True)
        self.folder = Path(mkdtemp(prefix="reports-", dir=scratch.resolve()))
        for hook in filter(Path.is_file, _HOOKS.iterdir()):
            shutil.copyfile(hook, self.folder / hook.name)
        (self.folder / "shim.sh").chmod(0o755)
        (self.folder / "bin").mkdir()
        for program in _SHIMMED:
            (self.folder / "bin" / program).symlink_to("../shim.sh")

    def preamble(self, only: Sequence[str]) -> str:
        """Shell text to go before the command. It extends variables whose values only the shell knows."""
        files = shlex.quote("\n".join(str((self._root / file).resolve()) for file in only))
        return f'export FORGE_TUI_ONLY={files}; hooks={shlex.quote(str(self.folder))}; . "$hooks/enter.sh"; '

    def reports(self, subfolder: str) -> list[RunnerReport]:
        """JUnit XML counts only when no hook reported, or the same tests would be there under two names."""
        reports = [
            *map(read_ledger, self._texts("*.ledger")),
            *(read_go(text, self._root) for text in self._texts("*.go")),
            *(read_cargo(text, self._root) for text in self._texts("*.cargo")),
        ]
        if reports:
            return reports
        fresh = sorted(xml_files(self._root) - self._old_xml)
        return [report for path, _ in fresh if (report := read_junit(path, self._root / subfolder))]

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _texts(self, pattern: str) -> list[str]:
        return [path.read_text("utf-8", "replace") for path in sorted(self.folder.glob(pattern))]

"""Per-test results, from the runner's own report."""

import json
import re
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import mkdtemp

from forge_tui.ecosystems.ecosystem import TestSelection, WatchedLines
from forge_tui.ecosystems.languages import ECOSYSTEMS
from forge_tui.ecosystems.runners.layout import texts_in
from forge_tui.ecosystems.runners.reports.hits import HITS_FILE, read_hits
from forge_tui.ecosystems.runners.reports.junit import ClassFiles, read_junit, xml_files
from forge_tui.ecosystems.runners.reports.ledger import read_ledger
from forge_tui.ecosystems.runners.reports.model import WHOLE_BUILD, WHOLE_FILE, Case, RunnerReport
from forge_tui.journal.evidence import Coverage

_ENTER = """unset FORGE_TUI_IN_TESTS
{languages}
# A program that is not installed gets no shim, so it still looks missing.
unused_shims=()
for shim in "$hooks"/bin/*; do
    command -v "${{shim##*/}}" >/dev/null || unused_shims+=("$shim")
done
rm -f "${{unused_shims[@]}}"
export PATH="$hooks/bin:$PATH"
unset hooks offline shim unused_shims
"""
# Each shim stands on PATH in front of the program whose name it has.
_SHIM_START = """#!/bin/sh
program=${0##*/} bin=${0%/*}
hooks=${bin%/*}
case $PATH in *"$bin:"*) PATH=${PATH%%"$bin:"*}${PATH#*"$bin:"} ;; esac
"""


class Recorder:
    """Collects the reports of one run of a command, through its environment alone. It blocks."""

    def __init__(
        self, root: Path, scratch: Path, only: Sequence[str] = (), watched: WatchedLines | None = None
    ) -> None:
        self._root, self._watched = root, watched
        self._old_xml = xml_files(root)
        scratch.mkdir(parents=True, exist_ok=True)
        self.folder = Path(mkdtemp(prefix="reports-", dir=scratch.resolve()))
        self._install_hooks()
        files = {}
        if selection := _selection(only, root):
            files = {"selection.json": json.dumps({str(file): names for file, names in selection.items()})}
            for ecosystem in ECOSYSTEMS:
                files |= ecosystem.selection_files(selection)
        if watched:
            for ecosystem in ECOSYSTEMS:
                files |= ecosystem.coverage_files(root, watched)
        for name, text in files.items():
            (self.folder / name).parent.mkdir(exist_ok=True)
            (self.folder / name).write_text(text, "utf-8", "surrogateescape")

    def preamble(self, *, offline: bool = False) -> str:
        """Returns shell text to go before the command. It extends variables whose values only the shell knows."""
        settings = f"hooks={shlex.quote(str(self.folder))} offline={'yes' if offline else ''}; "
        if self._watched and self._watched.has_probes:
            settings += f'export FORGE_TUI_HITS="$hooks/{HITS_FILE}"; '
        return settings + '. "$hooks/enter.sh"; '

    def coverage(self) -> Coverage | None:
        if not self._watched:
            return None
        return read_hits("".join(texts_in(self.folder, HITS_FILE)), self._root, self._watched.key)

    def reports(self, subfolder: str, failure: str = "") -> list[RunnerReport]:
        """Returns what was reported. `failure` is the command's output, if it failed."""
        reports = list(map(read_ledger, texts_in(self.folder, "*.ledger")))
        for ecosystem in ECOSYSTEMS:
            reports += ecosystem.reports(self.folder, self._root)
        if not reports:  # Otherwise the same tests would be there under two names.
            fresh, classes = sorted(xml_files(self._root) - self._old_xml), ClassFiles(self._root)
            reports = [report for path, _ in fresh if (report := read_junit(path, self._root / subfolder, classes))]
        if not any(case.status in ("failed", "error") for report in reports for case in report.cases):
            reports += _build_failure(failure)
        return reports

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _install_hooks(self) -> None:
        (self.folder / "bin").mkdir()
        entries = []
        hooks = [(found, file) for found in ECOSYSTEMS if found.hooks for file in found.hooks.iterdir()]
        for ecosystem, hook in hooks:
            if hook.name == "enter.sh":
                entries.append(hook.read_text("utf-8"))
            elif hook.suffix == ".shim":
                self._write_shims(hook.read_text("utf-8"), [hook.stem, *ecosystem.shim_aliases])
            elif hook.is_file():
                shutil.copyfile(hook, self.folder / hook.name)
        (self.folder / "enter.sh").write_text(_ENTER.format(languages="".join(entries)), "utf-8")

    def _write_shims(self, script: str, programs: Sequence[str]) -> None:
        for program in programs:
            shim = self.folder / "bin" / program
            shim.write_text(_SHIM_START + script, "utf-8")
            shim.chmod(0o755)


def _selection(only: Sequence[str], root: Path) -> TestSelection:
    """Returns nothing, which means all tests, if one of them does not tell its file."""
    names: dict[str, list[str]] = {}
    for test in only:
        file, _, name = test.partition("::")
        if not name and "/" not in file and not (root / file).is_file():
            return {}
        names.setdefault(file, []).append("" if name == WHOLE_FILE else re.sub(r" #\d+$", "", name))
    return {(root / file).resolve(): found if all(found) else [] for file, found in names.items()}


def _build_failure(output: str) -> list[RunnerReport]:
    for ecosystem in ECOSYSTEMS:
        if ecosystem.build_failure and (found := re.search(ecosystem.build_failure, output, re.MULTILINE)):
            return [RunnerReport([Case("error", "", WHOLE_BUILD, output[found.start() :][:2000])])]
    return []

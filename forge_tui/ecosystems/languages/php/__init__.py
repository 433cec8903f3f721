"""PHP: PHPUnit and Pest, with Composer."""

import json
import re
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from forge_tui.ecosystems.dependencies import Dependency, FindInstaller, Installation, InstallStep, Unmet, stale_pins
from forge_tui.ecosystems.ecosystem import AuditTool, Ecosystem, TestSelection
from forge_tui.ecosystems.manifest_formats import ManifestFormat
from forge_tui.ecosystems.project import UNFIT, ProjectFiles, check_in
from forge_tui.ecosystems.runners.layout import text_of
from forge_tui.ecosystems.runners.reports.junit import junit_cases
from forge_tui.ecosystems.runners.reports.model import Case, RunnerReport
from forge_tui.journal.evidence import Check

_PHPUNIT_SETTINGS = ("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml")


def _read_manifest(text: str) -> Iterator[Dependency]:
    manifest = json.loads(text)
    for key in ("require", "require-dev"):
        # A name without a vendor is PHP itself or one of its extensions.
        yield from ((key, f"{name}:{wanted}") for name, wanted in manifest.get(key, {}).items() if "/" in name)


def _versions(listing: Path) -> dict[str, str]:
    lists = json.loads(text_of(listing) or "{}")
    return {one["name"]: one["version"] for key in ("packages", "packages-dev") for one in lists.get(key, ())}


class Php(Ecosystem):
    suffixes = (".php",)
    test_files = r"[^/]+Test\.php|[^/]+\.phpt"
    runner_config = r"\.?(?:phpunit|phpstan|psalm|phpcs)(?:\.dist)?\.(?:xml|neon)(?:\.dist)?|phpstan-baseline\.neon"
    manifests = r"composer\.json"
    manifest_formats = (
        ManifestFormat(
            "composer.json",
            json.loads,
            json.dumps,
            "name version description keywords license authors homepage support funding type bin autoload require "
            "require-dev conflict replace provide suggest repositories minimum-stability prefer-stable extra",
        ),
    )

    runners = r"\b(?:phpunit|pest|paratest|artisan test|composer (?:run(?:-script)? )?test)\b"
    dependency_readers = ((r"composer\.json", _read_manifest),)
    installers = (("composer.lock", "composer install"),)
    audit_tools = (AuditTool("composer.lock", "composer", "composer audit --locked"),)
    project_files = ("composer.json",)
    installed_folders = ("vendor",)
    hooks = Path(__file__).with_name("hooks")
    selecting_runners = r"\b(?:phpunit|pest|artisan test)\b"
    build_failure = r"^(?:PHP )?(?:Fatal|Parse) error: .*|^An error occurred inside PHPUnit"

    def checks(self, project: ProjectFiles) -> Iterator[Check]:
        for folder in project.packages("composer.json", *_PHPUNIT_SETTINGS):
            yield from _test_checks(project, folder)
            if project.has(folder, "phpstan.neon*", "phpstan.dist.neon"):
                program = _program(project, folder, "phpstan")
                command = f"{program or 'phpstan'} analyse --no-progress --error-format=raw"
                yield check_in(folder, "phpstan", command, "types", is_missing=not program)

    def install_step(self, path: PurePosixPath, added: list[Dependency], find_installer: FindInstaller) -> InstallStep:
        """`install` refuses a lock file that lacks something, and `update` with no names would change everything."""
        names = [shlex.quote(entry.partition(":")[0]) for key, entry in added if key and entry[0].isalnum()]
        if names and find_installer(dict(self.installers)):
            return InstallStep(path.parent, "composer update", tuple(names))
        return InstallStep(path.parent, "composer update" if names else "composer install")

    def unmet(self, file: Path, added: list[Dependency], installed: Installation) -> Iterator[Unmet]:
        """Only a lock file says which version is meant, so without one a package that is in use is in question."""
        there, lock = _versions(file.parent / "vendor/composer/installed.json"), file.with_name("composer.lock")
        locked = _versions(lock)
        if file == lock:
            yield from stale_pins(
                {name: [one] for name, one in locked.items()}, added, lambda name: there.get(name, "")
            )
            return
        for _, entry in added:
            name = entry.partition(":")[0]
            if name not in there or there[name] != locked.get(name):
                yield Unmet(entry, there.get(name, ""))

    def selection_files(self, selection: TestSelection) -> dict[str, str]:
        classes = sorted(re.escape(file.stem) for file in selection if file.suffix == ".php")
        return {"phpunit-tests": rf"/\b({'|'.join(classes)})::/"} if classes else {}

    def reports(self, folder: Path, root: Path) -> Iterator[RunnerReport]:
        for path in sorted(folder.glob("*.phpunit")):
            found = junit_cases(path)
            cases = []
            for case in found or ():
                name = re.sub(r" with data set (.*)", r"[\1]", case.name, flags=re.DOTALL)
                group = re.split(r"[.\\]", case.group.partition("::")[0])[-1]
                # Pest puts the test's title after its file.
                cases.append(Case(case.status, case.file.partition("::")[0], f"{group}::{name}", case.why))
            yield RunnerReport(cases, finished=found is not None)


def _test_checks(project: ProjectFiles, folder: str) -> Iterator[Check]:
    script = _test_script(project, folder)
    is_installed = (project.checkout / folder / "vendor/bin").is_dir() and shutil.which("composer")
    if is_installed and re.search(Php.runners, script) and not UNFIT.search(script):
        yield check_in(folder, "composer test", "composer test", "tests")
    elif project.has(folder, *_PHPUNIT_SETTINGS) or project.has_file(folder, r"^tests/.*Test\.php$"):
        program = _program(project, folder, "pest") or _program(project, folder, "phpunit")
        command = (program or "vendor/bin/phpunit") + ("" if project.has(folder, *_PHPUNIT_SETTINGS) else " tests")
        yield check_in(folder, Path(program or "phpunit").name, command, "tests", is_missing=not program)


def _test_script(project: ProjectFiles, folder: str) -> str:
    try:
        return str(json.loads(project.text(folder, "composer.json"))["scripts"]["test"])
    except (ValueError, LookupError, TypeError):
        return ""


def _program(project: ProjectFiles, folder: str, name: str) -> str:
    """Returns the project's own copy, or else the system's, or else nothing."""
    if (project.checkout / folder / "vendor/bin" / name).exists():
        return f"vendor/bin/{name}"
    return name if shutil.which(name) else ""

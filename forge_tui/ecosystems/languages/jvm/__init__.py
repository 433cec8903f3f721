"""Java and Kotlin, with Maven or Gradle."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

from forge_tui.ecosystems.dependencies import Dependency, FindInstaller, InstallStep
from forge_tui.ecosystems.ecosystem import Ecosystem, TestSelection, ToolFolders
from forge_tui.ecosystems.project import ProjectFiles, check_in
from forge_tui.journal.evidence import Check
from forge_tui.sandbox.shell import SandboxAccess
from forge_tui.sandbox.toolchains import base_folder

_GRADLE_FILES = ("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts")


def _read_pom(text: str) -> Iterator[Dependency]:
    """A module that depends on another of the same project needs no download."""
    project = ElementTree.fromstring(text or "<project/>")
    properties = {f"${{{node.tag.rpartition('}')[2]}}}": node.text for node in project.iterfind("{*}properties/*")}
    for node in project.iterfind(".//{*}dependency"):
        group, name, version = (node.findtext(f"{{*}}{tag}", "") for tag in ("groupId", "artifactId", "version"))
        if version != "${project.version}" and not version.endswith("-SNAPSHOT"):
            yield "", f"{group}:{name}:{properties.get(version, version)}"


class Jvm(Ecosystem):
    suffixes = (".java", ".kt", ".groovy")
    test_files = r"(?:tests?|\w+Test)/(?:.+/)?(?:Test[^/]+|[^/]+(?:Tests?|TestCase|IT|Spec))\.(?:java|kt|groovy)"
    test_support = r"src/\w+Test/.+"
    runner_config = r"\.mvn/.+|mvnw|gradlew|junit-platform\.properties|testng\.xml"
    manifests = r"pom\.xml|(?:build|settings)\.gradle(?:\.kts)?|gradle\.properties"
    dependency_lists = r"libs\.versions\.toml"

    runners = r"\b(?:mvnw?|gradlew?)\b.* (?:test|verify|check|build|package|install)\b"
    dependency_readers = ((r"pom\.xml", _read_pom),)
    project_files = _GRADLE_FILES
    build_caches = (".gradle/",)
    hooks = Path(__file__).with_name("hooks")
    selecting_runners = r"\bmvnw?\b"
    build_failure = r"COMPILATION ERROR|^e: .*\.kt|^\[ERROR\] .*\.kt: ?\(?\d+|^\S.*\.java:\d+: error: "

    def checks(self, project: ProjectFiles) -> Iterator[Check]:
        mavens = project.outermost("pom.xml")
        for folder in mavens:
            program = _launcher(project, folder, "mvn", Path.home() / ".m2")
            command = f"{program} --batch-mode --fail-at-end test"
            yield check_in(folder, "mvn test", command, "tests", is_missing=_is_missing(program))
        for folder in project.outermost(*_GRADLE_FILES):
            if folder not in mavens:
                program = _launcher(project, folder, "gradle", base_folder("GRADLE_USER_HOME"))
                command = f"{program} test --continue"
                yield check_in(folder, "gradle test", command, "tests", is_missing=_is_missing(program))

    def access(self, folders: ToolFolders, projects: list[Path]) -> SandboxAccess:
        """Gradle must write in its home, so it gets one of its own that reads the user's downloads."""
        theirs, ours = base_folder("GRADLE_USER_HOME"), folders.own / "gradle"
        for marker in theirs.glob("wrapper/dists/*/*/*.ok"):
            place = ours / marker.parent.relative_to(theirs)
            if not os.path.lexists(place):
                place.mkdir(parents=True)
                for distribution in filter(Path.is_dir, marker.parent.iterdir()):
                    (place / distribution.name).symlink_to(distribution)
                (place / marker.name).touch()
        options = f"{os.environ.get('GRADLE_OPTS', '')} -Dorg.gradle.daemon=false".strip()
        variables = {"GRADLE_USER_HOME": str(ours), "GRADLE_OPTS": options}
        if (theirs / "caches/modules-2").is_dir():
            variables["GRADLE_RO_DEP_CACHE"] = str(theirs / "caches")
        return SandboxAccess(variables)

    def install_step(self, path: PurePosixPath, added: list[Dependency], find_installer: FindInstaller) -> InstallStep:
        return InstallStep(path.parent, "mvn --batch-mode dependency:resolve")

    def selection_files(self, selection: TestSelection) -> dict[str, str]:
        classes = sorted(f"{file.stem}*" for file in selection if file.suffix in self.suffixes)
        return {"maven-tests": ",".join(classes)} if classes else {}


def _launcher(project: ProjectFiles, folder: str, tool: str, home: Path) -> str:
    """Returns the project's wrapper, unless it would first have to download the tool that is already installed."""
    can_start = (home / "wrapper/dists").is_dir() or not shutil.which(tool)
    return f"./{tool}w" if project.has(folder, f"{tool}w") and can_start else tool


def _is_missing(program: str) -> bool:
    return not program.startswith("./") and not shutil.which(program)

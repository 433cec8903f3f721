"""Ruby: RSpec and Minitest, with Bundler, Rake or Rails."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from forge_tui.ecosystems.dependencies import Dependency, Installation, Unmet
from forge_tui.ecosystems.ecosystem import AuditTool, Ecosystem, TestSelection
from forge_tui.ecosystems.languages.ruby.bundle import is_bundle_installed
from forge_tui.ecosystems.project import ProjectFiles, check_needing
from forge_tui.ecosystems.runners.layout import text_of
from forge_tui.journal.evidence import Check

_RAKE_TASK = re.compile(
    r"TestTask\.(?:new|create)(?:[( ]+[:'\"](?P<named>\w+))?|^task[ (]+[:'\"]?(?P<plain>test|spec)\b|^Hoe\.spec",
    re.MULTILINE,
)
_LOAD_TESTS = 'Dir["{test,spec}/**/{*_test,test_*,*_spec}.rb"].sort.each { |file| require "./#{file}" }'


def _read_gems(text: str) -> Iterator[Dependency]:
    entries = re.findall(r"^\s*(?:gem|\w+\.add_\w*dependency)[ (]+([^#\n]+)", text, re.MULTILINE)
    return (("", re.sub(r"[\"'()]", "", entry).strip()) for entry in entries)


class Ruby(Ecosystem):
    suffixes = (".rb", ".rake")
    test_files = r"(?:[^/]+_(?:spec|test)|(?:test|spec)/(?:.+/)?(?:test|spec)_(?!helper)[^/]+)\.rb"
    runner_config = r"\.rspec|Rakefile|\.rubocop(?:_todo)?\.yml|\.standard\.yml|\.simplecov"
    dependency_lists = r"Gemfile|[^/]+\.gemspec"

    runners = r"\brspec\b|\b(?:rake|rails) (?:test|spec)\b|\bruby\b.*(?:test|spec)"
    dependency_readers = ((dependency_lists, _read_gems),)
    installers = (("Gemfile.lock", "bundle install"),)
    audit_tools = (AuditTool("Gemfile.lock", "bundle-audit", "bundle-audit check"),)
    project_files = ("Gemfile",)
    installed_folders = (".bundle", "vendor/bundle")
    hooks = Path(__file__).with_name("hooks")
    selecting_runners = runners

    def checks(self, project: ProjectFiles) -> Iterator[Check]:
        gemspecs = [Path(path).name for path in project.files if path.endswith(".gemspec")]
        for folder in project.packages("Gemfile", "Rakefile", ".rspec", *gemspecs):
            is_bundled = is_bundle_installed(project.checkout / folder)
            launcher = "bundle exec " if is_bundled else ""
            for name, command in _test_commands(project, folder):
                program = "bundle" if is_bundled else command.split()[0]
                if command.startswith("bin/"):
                    yield check_needing("ruby", folder, name, command, "tests")
                else:
                    yield check_needing(program, folder, name, launcher + command, "tests")
            if project.has(folder, ".rubocop.yml"):
                is_locked = is_bundled and " rubocop (" in text_of(project.checkout / folder / "Gemfile.lock")
                command = "bundle exec rubocop" if is_locked else "rubocop"
                yield check_needing(command.split()[0], folder, "rubocop", f"{command} --format emacs", "lint")

    def unmet(self, file: Path, added: list[Dependency], installed: Installation) -> list[Unmet]:
        """Bundler refuses to run without a gem. With no lock file it is not used, and nothing looks."""
        return [Unmet(entry, is_optional=file.with_name("Gemfile.lock").exists()) for _, entry in added]

    def selection_files(self, selection: TestSelection) -> dict[str, str]:
        return {"ruby-files": "\n".join(map(str, selection))}


def _test_commands(project: ProjectFiles, folder: str) -> Iterator[tuple[str, str]]:
    rakefile = project.text(folder, "Rakefile")
    has_specs = project.has_file(folder, r"^spec/.*_spec\.rb$")
    declared = project.text(folder, "Gemfile", "spec/spec_helper.rb", "spec/helper.rb", "Rakefile")
    uses_rspec = has_specs and (
        project.has(folder, ".rspec") or "rspec" in declared.lower() or "minitest" not in declared
    )
    if uses_rspec:
        yield "rspec", "rspec"
    if not project.has_file(folder, r"^test/.*(?:test|spec)[^/]*\.rb$") and (uses_rspec or not has_specs):
        return
    if project.has(folder, "bin/rails"):
        yield "rails test", "bin/rails test"
    elif task := _RAKE_TASK.search(rakefile):
        name = task["named"] or task["plain"] or "test"
        yield f"rake {name}", f"rake {name}"
    else:
        yield "minitest", f"ruby -Ilib -Itest -Ispec -e {shlex.quote(_LOAD_TESTS)}"

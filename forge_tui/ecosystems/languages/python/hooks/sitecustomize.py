"""Makes pytest and unittest write a ledger of their results, however they are started.

This runs in the project's own Python (3.7 or later), so it uses only the standard library. It adds no option, so it
cannot clash with the project's, and a process that loses PYTHONPATH merely goes unreported.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec

TYPE_CHECKING = False  # Every Python process of the check pays for the imports here.
if TYPE_CHECKING:
    from typing import Any

# ruff: noqa: PTH100, PTH110, PTH118, PTH120, PTH123, SIM115
HERE = os.path.dirname(__file__)
TRACER = os.path.join(HERE, "tracer")  # While lines are watched, it holds a sitecustomize that this one runs.
NESTED = "FORGE_TUI_IN_TESTS"  # Set while a runner reports, so that runners which its tests start do not.
MOST_IN_ONE_PROCESS = 10  # Files.
ONLY: dict[
    str, list[str]
] = {}  # The names of the tests to run in each file, or none for all. Read by `load_selection`.


def load_selection() -> None:
    path = os.path.join(HERE, "selection.json")
    if NESTED not in os.environ and os.path.exists(path):
        from json import load

        with open(path, encoding="utf-8") as file:
            ONLY.update(load(file))


class Ledger:
    """Written line by line, so a process that dies leaves what it knew."""

    def __init__(self) -> None:
        from json import dumps

        self.dumps = dumps
        self.tracer = sys.__dict__.get("_forge_tui_tracer")
        self.file = open(os.path.join(HERE, os.urandom(8).hex() + ".ledger"), "a", buffering=1, encoding="utf-8")
        os.environ[NESTED] = "1"
        # The tests, and the programs that they start, get the user's own search path.
        self.search_path = os.environ.pop("PYTHONPATH", "")
        theirs = [folder for folder in self.search_path.split(os.pathsep) if folder != HERE]
        if any(theirs):
            os.environ["PYTHONPATH"] = os.pathsep.join(theirs)

    def write(self, status: str, file: str = "", name: str = "", why: str = "") -> None:
        if self.tracer and status == "running":
            self.tracer.begin_test(file, name)
        self.file.write(self.dumps({"status": status, "file": file, "name": name, "why": why[:2000]}) + "\n")

    def close(self, finished: bool) -> None:
        if finished:
            self.write("end")
        self.file.close()
        os.environ.pop(NESTED, None)
        os.environ["PYTHONPATH"] = self.search_path


def is_left_out(path: str, name: str = "") -> bool:
    """A function's cases are picked together, since their ids can hold what differs from run to run."""
    if not ONLY:
        return False
    names = ONLY.get(os.path.realpath(path))
    if names and name:
        return all(name.partition("[")[0] != wanted.partition("[")[0] for wanted in names)
    return names is None


def path_of(node: Any) -> str:
    return str(getattr(node, "path", None) or node.fspath)


def last_lines(report: Any) -> str:
    """The reason for a skip, or the lines that pytest marks as the error."""
    if isinstance(report.longrepr, tuple):
        return str(report.longrepr[2])
    lines = report.longreprtext.split("\n")
    return "\n".join([line[1:].strip() for line in lines if line.startswith("E ")] or lines[-1:])


class PytestReporter:
    def __init__(self, config: Any) -> None:
        self.ledger = Ledger()
        self.config = config
        self.files: dict[str, str] = {}
        self.results: dict[str, tuple[str, str]] = {}
        self.interrupted = False
        # One failure must not hide the other tests.
        config.option.maxfail = 0
        config.option.stepwise = False
        config.option.continue_on_collection_errors = True
        if 0 < len(ONLY) <= MOST_IN_ONE_PROCESS and hasattr(config.option, "tx"):  # xdist's workers cannot pick tests.
            config.option.dist, config.option.tx, config.option.numprocesses = "no", [], 0

    def record(self, status: str, node_id: str, why: str = "") -> None:
        file, _, name = node_id.partition("::")
        self.ledger.write(status, self.files.get(node_id) or os.path.join(str(self.config.rootdir), file), name, why)

    def pytest_collectstart(self, collector: Any) -> None:
        if type(collector).__name__ == "Module" and is_left_out(path_of(collector)):
            collector.collect = list  # Not even imported.

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        if ONLY:
            items[:] = [item for item in items if not is_left_out(path_of(item), item.nodeid.partition("::")[2])]

    def pytest_collection_finish(self) -> None:
        self.config.option.maxfail = 0  # A conftest.py may have set it since.

    def pytest_itemcollected(self, item: Any) -> None:
        # A node id has no usable path when the file is outside pytest's rootdir.
        self.files[item.nodeid] = path_of(item)

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self.record("error" if report.failed else "skipped", report.nodeid, last_lines(report))

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.record("running", nodeid)

    def pytest_runtest_logreport(self, report: Any) -> None:
        status, why = self.results.pop(report.nodeid, ("skipped", ""))
        if report.failed:
            status, why = "failed", getattr(getattr(report.longrepr, "reprcrash", None), "message", "")
            why = why or last_lines(report)
        elif report.skipped and status != "failed":
            why = getattr(report, "wasxfail", None) or last_lines(report)
        elif report.passed and report.when == "call" and status != "failed" and not hasattr(report, "wasxfail"):
            status = "passed"
        if report.when in ("setup", "call"):
            self.results[report.nodeid] = status, why
        else:
            self.record(status, report.nodeid, why)

    def pytest_keyboard_interrupt(self) -> None:
        self.interrupted = True  # Also called for `pytest.exit`, which can choose the exit code.

    def pytest_sessionfinish(self, session: Any) -> None:
        if ONLY and session.exitstatus == 5:  # The files may belong to the command's next runner.
            session.exitstatus = 0

    def pytest_unconfigure(self) -> None:
        self.ledger.close(not self.interrupted)


def patch_pytest(module: Any) -> None:
    load_selection()
    get_config = module.get_config

    class Starter:
        def pytest_cmdline_main(self, config: Any) -> None:
            asks_for_help = config.option.help or config.option.version
            if NESTED not in os.environ and not asks_for_help:
                config.pluginmanager.register(PytestReporter(config), "forge-tui")

    def get_reporting_config(*args: Any, **kwargs: Any) -> Any:
        config = get_config(*args, **kwargs)
        config.pluginmanager.register(Starter())
        return config

    module.get_config = get_reporting_config


class UnittestReporter:
    """Listens to one result object, of whatever class, and has a method for each call that it wants to hear."""

    def __init__(self, result: Any) -> None:
        self.ledger = Ledger()
        self.result = result
        self.test: Any = None
        self.status = self.why = ""
        result.failfast = False
        for name in dir(self):
            if name.startswith(("add", "start", "stop")):
                setattr(result, name, self.before(getattr(self, name), getattr(result, name)))

    @staticmethod
    def before(listener: Any, method: Any) -> Any:
        def both(*args: Any, **kwargs: Any) -> Any:
            listener(*args, *kwargs.values())
            return method(*args, **kwargs)

        return both

    def note(self, test: Any, status: str, error: Any = None) -> None:
        why = f"{error[0].__name__}: {error[1]}" if isinstance(error, tuple) else str(error or "")
        if status == "failed" and (self.test is None or type(test).__module__ == "unittest.loader"):
            status, why = "error", why.strip().rpartition("\n")[2]
        if self.test is None:  # A class's or a module's set-up.
            self.ledger.write(status, *locate(test), why)
        elif self.status != "failed":
            self.status, self.why = status, why

    def startTest(self, test: Any) -> None:
        self.test, self.status, self.why = test, "", ""
        self.ledger.write("running", *locate(test))

    def stopTest(self, test: Any) -> None:
        if self.test is not None:
            self.ledger.write(self.status or "failed", *locate(test), self.why)
        self.test = None

    def stopTestRun(self) -> None:
        self.ledger.close(sys.exc_info()[0] is None and not self.result.shouldStop)

    def addSuccess(self, test: Any) -> None:
        self.note(test, "passed")

    def addFailure(self, test: Any, error: Any = None) -> None:
        self.note(test, "failed", error)

    def addSkip(self, test: Any, reason: Any) -> None:
        self.note(test, "skipped", reason)

    def addSubTest(self, test: Any, subtest: Any, error: Any) -> None:
        if error:
            self.note(test, "failed", error)

    addError = addUnexpectedSuccess = addFailure
    addExpectedFailure = addSkip


def locate(test: Any) -> tuple[str, str]:
    """The file and the name of a unittest test, or of the stand-in for a module or a set-up that failed."""
    module, name = type(test).__module__, test.id()
    if module == "unittest.loader":
        stem = test._testMethodName.replace(".", os.sep)
        files = (os.path.join(folder, stem + end) for folder in sys.path for end in (".py", "/__init__.py"))
        file = next(filter(os.path.isfile, files), "")
        return (os.path.abspath(file), "") if file else ("", name)
    if module == "unittest.suite":  # Its id reads "setUpClass (module.Class)".
        step, _, owner = name.rstrip(")").partition(" (")
        module, name = owner if owner in sys.modules else owner.rpartition(".")[0], f"{owner}.{step}"
    file = getattr(sys.modules.get(module), "__file__", "")
    if file and name.startswith(module + "."):
        return os.path.abspath(file), name[len(module) + 1 :].replace(".", "::", 1)
    return "", name


def patch_unittest(module: Any) -> None:
    def start_test_run(result: Any) -> None:
        if NESTED not in os.environ:
            UnittestReporter(result)

    module.TestResult.startTestRun = start_test_run  # The original does nothing.
    load_selection()
    if ONLY and NESTED not in os.environ:
        sys.modules["unittest.main"].__dict__["_NO_TESTS_EXITCODE"] = 0  # As for pytest, above.
        matches = module.TestLoader._match_path
        module.TestLoader._match_path = lambda loader, name, path, pattern: (
            matches(loader, name, path, pattern) and not is_left_out(path)
        )
        all_names = module.TestLoader.getTestCaseNames

        def selected_names(loader: Any, group: Any) -> list[str]:
            file = getattr(sys.modules.get(group.__module__), "__file__", None) or ""
            return [name for name in all_names(loader, group) if not is_left_out(file, f"{group.__qualname__}::{name}")]

        module.TestLoader.getTestCaseNames = selected_names


class PatchOnImport:
    def __init__(self) -> None:
        self.patches = {"_pytest.config": patch_pytest, "unittest": patch_unittest}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        patch = self.patches.pop(name, None)
        if patch is None:
            return None
        spec: Any = find_spec(name)
        self.patches[name] = patch  # Being asked for a spec does not mean that the import follows.
        if spec and hasattr(spec.loader, "path"):  # Only then is the loader this module's alone.
            execute = spec.loader.exec_module

            def execute_and_patch(module: Any) -> None:
                execute(module)
                patch(module)

            spec.loader.exec_module = execute_and_patch
        return spec


def run_shadowed_sitecustomize() -> None:
    later = sys.path[sys.path.index(HERE) :]
    spec = PathFinder.find_spec("sitecustomize", [folder for folder in later if folder != HERE])
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


if __name__ == "sitecustomize":
    sys.meta_path.insert(0, PatchOnImport())
    if os.path.exists(TRACER) and TRACER not in sys.path:
        sys.path.insert(sys.path.index(HERE) + 1, TRACER)
    run_shadowed_sitecustomize()

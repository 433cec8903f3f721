"""Records which watched lines run, and under which test, in a Python process of a check and in its children.

This runs in the project's own Python (3.7 or later), so it uses only the standard library. Python 3.12 and later
report lines through `sys.monitoring`. Earlier ones compile a call before each watched statement, because a trace
function would slow every test and would displace the project's own coverage.
"""

from __future__ import annotations

import builtins
import os
import sys
from importlib.machinery import PathFinder, SourceFileLoader
from importlib.util import module_from_spec
from os import close, putenv, write  # Taken now, because tests replace such things.
from os import open as open_descriptor

TYPE_CHECKING = False  # Every Python process of the check pays for the imports here.
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

# ruff: noqa: PTH118, PTH120, PTH123
TEST_VARIABLE = "FORGE_TUI_TEST"
PROBE, ARMED = "__forge_tui_ran__", "__forge_tui_armed__"
MOST_TESTS = 25  # For one line. The tests in changed files are all recorded.
STARTED, UNSEEN = 0, -1  # In place of a line's number.
TOOL = 4  # `sys.monitoring` keeps 0, 1, 2 and 5 for debuggers, coverage, profilers and optimisers.


class Tracer:
    def __init__(self, folder: str, root: str, files: dict[str, list[int]], test_files: list[str]) -> None:
        self.folder, self.root = folder, root
        self.files = {path: set(lines) for path, lines in files.items()}
        self.test_files = {os.path.join(root, path) for path in test_files}
        self.hits_file = os.path.join(os.path.dirname(folder), "lines.hits")
        self.test = os.environ.pop(TEST_VARIABLE, "")
        self.paths: dict[str, str] = {}
        self.seen: set[tuple[str, int]] = set()
        self.counts: dict[tuple[str, int], int] = {}
        self.spent: list[CodeType] = []  # Their line events are off until the next test.
        self.probed: set[CodeType] = set()
        self.probes: list[tuple[str, int]] = []
        self.armed: list[bool] = []  # For each probe. One that has fired costs only a look here until the next test.
        self.fired: list[int] = []
        self.traced: set[str] = set()

    def record(self, path: str, line: int) -> None:
        """Writes at once, so that a process which is killed loses nothing."""
        if (path, line) in self.seen:
            return
        self.seen.add((path, line))
        self.counts[path, line] = self.counts.get((path, line), 0) + 1
        if self.counts[path, line] > MOST_TESTS and self.test.partition("\t")[0] not in self.test_files:
            return
        try:
            descriptor = open_descriptor(self.hits_file, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            write(descriptor, f"{path}\t{line}\t{self.test}\n".encode("utf-8", "replace"))
            close(descriptor)
        except OSError:  # A test may have used up the descriptors, or given up its rights.
            pass

    def begin_test(self, file: str, name: str) -> None:
        """Is called by the reporter. A function's cases count as one test."""
        test = f"{file}\t{name.partition('[')[0]}"
        if test != self.test:
            self.test, self.seen = test, set()
            while self.fired:
                self.armed[self.fired.pop()] = True
            while self.spent:
                code = self.spent.pop()
                monitoring().set_local_events(TOOL, code, 0)
                monitoring().set_local_events(TOOL, code, monitoring().events.LINE)
        if sys.gettrace() != self.trace:
            self.give_up(self.traced)
        self.hand_down()

    def give_up(self, paths: Any) -> None:
        for path in paths:
            self.record(path, UNSEEN)

    def path_of(self, file: str) -> str:
        """Returns the watched path that a file is, or is an installed copy of."""
        if file not in self.paths:
            namesakes = [path for path in self.files if path.rpartition("/")[2] == file.rpartition("/")[2]]
            self.paths[file] = next((path for path in namesakes if self.is_same(file, path)), "")
        return self.paths[file]

    def is_same(self, file: str, path: str) -> bool:
        original, real = os.path.join(self.root, path), os.path.realpath(file)
        if real == original or "/site-packages/" not in real:
            return real == original
        try:
            with open(real, "rb") as copy, open(original, "rb") as source:
                return copy.read() == source.read()
        except OSError:
            return False

    # Children. The variables are set below `os.environ`, so tests see the user's own.

    def with_folder(self, search_path: str | None) -> str:
        """Returns a PYTHONPATH that has our folder. The reporter's stays first, since it finds ours."""
        if (search_path or "").startswith(os.path.dirname(self.folder)):
            return search_path or ""
        return os.pathsep.join(filter(None, [self.folder, search_path]))

    def hand_down(self) -> None:
        putenv("PYTHONPATH", self.with_folder(os.environ.get("PYTHONPATH")))
        putenv(TEST_VARIABLE, self.test)

    def follow_subprocesses(self) -> None:
        from functools import wraps
        from subprocess import Popen

        original = Popen.__init__

        @wraps(original)
        def start_child(*args: Any, **options: Any) -> None:
            self.hand_down()
            if hasattr(options.get("env"), "items"):
                ours = {"PYTHONPATH": self.with_folder(options["env"].get("PYTHONPATH")), TEST_VARIABLE: self.test}
                options["env"] = {**options["env"], **ours}
            original(*args, **options)

        Popen.__init__ = start_child  # type: ignore[method-assign]

    # Python 3.12 and later.

    def monitor(self) -> None:
        events = monitoring().events
        monitoring().use_tool_id(TOOL, "forge-tui")
        monitoring().register_callback(TOOL, events.PY_START, self.code_started)
        monitoring().register_callback(TOOL, events.LINE, self.line_started)
        monitoring().set_events(TOOL, events.PY_START)

    def code_started(self, code: CodeType, _offset: int) -> Any:
        lines = self.files.get(self.path_of(code.co_filename))
        if lines and any(line in lines for _, _, line in code.co_lines()):
            monitoring().set_local_events(TOOL, code, monitoring().events.LINE)
        return monitoring().DISABLE

    def line_started(self, code: CodeType, line: int) -> Any:
        path = self.path_of(code.co_filename)
        if line in self.files[path]:
            self.record(path, line)
            self.spent.append(code)
        return monitoring().DISABLE

    # Earlier Pythons.

    def probe_imports(self) -> None:
        plain_code = SourceFileLoader.get_code

        def get_code(loader: Any, name: str) -> Any:
            path = self.path_of(loader.path) if type(loader) is SourceFileLoader else ""
            return self.probed_code(loader, path) if path else plain_code(loader, name)

        setattr(builtins, PROBE, self.fire)
        setattr(builtins, ARMED, self.armed)
        SourceFileLoader.get_code = get_code  # type: ignore[assignment,method-assign]
        # Python calls this for every `id()` and `open()`, and a bound method would cost it a failed look-up each time.
        check_exec = self.check_exec
        if hasattr(sys, "addaudithook"):
            sys.addaudithook(lambda event, arguments: check_exec(arguments[0]) if event == "exec" else None)
        else:  # Python 3.7 could run a file without probes, and we would not know.
            self.give_up(self.files)

    def fire(self, probe: int) -> None:
        self.armed[probe] = False
        self.fired.append(probe)
        self.record(*self.probes[probe])

    def probed_code(self, loader: Any, path: str) -> CodeType:
        """Returns a module's code with probes. Each is on its statement's line, so no other tool sees a new one."""
        import ast

        tree = ast.parse(loader.get_data(loader.path), loader.path)
        pending: list[Any] = [tree]
        while pending:
            node = pending.pop()
            for field in ("body", "orelse", "finalbody", "handlers", "cases"):
                body = getattr(node, field, [])
                pending += body
                for index, statement in reversed(list(enumerate(body))):
                    if isinstance(statement, ast.stmt) and statement.lineno in self.files[path]:
                        body.insert(index, self.new_probe(path, statement.lineno))
        code: CodeType = compile(tree, loader.path, "exec", dont_inherit=True)
        self.probed.add(code)
        return code

    def new_probe(self, path: str, line: int) -> Any:
        """Returns the statement `ARMED[n] and PROBE(n)`."""
        import ast

        at: Any = {"lineno": line, "end_lineno": line, "col_offset": 0, "end_col_offset": 0}
        number: Any = ast.Constant(len(self.probes), **at)
        self.probes.append((path, line))
        self.armed.append(True)
        index = number if sys.version_info >= (3, 9) else ast.Index(number)
        is_armed = ast.Subscript(ast.Name(ARMED, ast.Load(), **at), index, ast.Load(), **at)
        firing = ast.Call(ast.Name(PROBE, ast.Load(), **at), [number], [], **at)
        return ast.Expr(ast.BoolOp(ast.And(), [is_armed, firing], **at), **at)

    def check_exec(self, code: Any) -> None:
        """Falls back on a trace function for a watched file that runs without probes, as a script does."""
        path = self.path_of(getattr(code, "co_filename", ""))
        if not path or code in self.probed:
            return
        if sys.gettrace() in (None, self.trace):
            import threading

            self.traced.add(path)
            threading.settrace(self.trace)
            sys.settrace(self.trace)
        else:
            self.give_up([path])

    def trace(self, frame: FrameType, event: str, _argument: Any) -> Any:
        path = self.path_of(frame.f_code.co_filename)
        if path and event == "line" and frame.f_lineno in self.files[path]:
            self.record(path, frame.f_lineno)
        return self.trace if path else None


def monitoring() -> Any:
    return getattr(sys, "monitoring", None)


def start(file: str, root: str, files: dict[str, list[int]], test_files: list[str]) -> None:
    folder = os.path.dirname(file)
    later = sys.path[sys.path.index(folder) + 1 :]
    sys.path.remove(folder)
    theirs = [entry for entry in os.environ.pop("PYTHONPATH", "").split(os.pathsep) if entry != folder]
    if any(theirs):
        os.environ["PYTHONPATH"] = os.pathsep.join(theirs)
    tracer = sys.__dict__["_forge_tui_tracer"] = Tracer(folder, root, files, test_files)
    tracer.follow_subprocesses()
    tracer.hand_down()
    if monitoring():
        tracer.monitor()
    else:
        tracer.probe_imports()
    for path in files:
        tracer.record(path, STARTED)
    shadowed = PathFinder.find_spec("sitecustomize", [entry for entry in later if entry != os.path.dirname(folder)])
    if shadowed and shadowed.loader:
        shadowed.loader.exec_module(module_from_spec(shadowed))

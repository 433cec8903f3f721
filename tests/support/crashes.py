"""One full run that is cut short at a chosen journal record, and then resumed.

A story is a module with FILES, SCRIPT and OPTIONS. The user commits once while the first merge dialog is open.
"""

import asyncio
import gc
import itertools
import json
import os
import signal
import sys
import traceback
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path

from forge_tui.base.errors import ForgeError
from forge_tui.journal.file import JournalWriter
from forge_tui.journal.store import RunStore
from forge_tui.present.result import exit_code
from tests.support.forge import Forge
from tests.support.repos import SampleRepo


def play(story, root, at_record=None):
    """Starts the story's run, or resumes it. `at_record(number, write)` stands in for writing each record."""
    repo, numbers, append = SampleRepo.at(root), itertools.count(), JournalWriter.append

    def answer(question):
        if not hasattr(question, "choices"):
            return "approve"
        if (root.parent / "ballast").exists():
            return None  # The user could not commit either.
        if not (root / "newer.txt").exists():
            repo.commit({"newer.txt": "the user's\n"}, "Meanwhile")
        return "merge"

    async def go():
        forge, store = Forge(repo, story.SCRIPT, answers=[answer] * 20), RunStore(repo.handle)
        if not store.ids():
            return await forge.run(**story.OPTIONS)
        state = store.load(store.ids()[0])
        return state if state.status == "completed" else await forge.resume()

    if at_record:
        JournalWriter.append = lambda *record: at_record(next(numbers), lambda: append(*record))
    return asyncio.run(go())


def outcome(repo, state):
    """All that a user could tell apart, but for ids and times."""
    files = [path for path in repo.git("ls-files").split() if not path.startswith(".gsd/")]
    return {
        "exit": exit_code(state),
        "message": state.message,
        "calls": state.model_calls,
        "log": [subject[:20] for subject in repo.git("log", "--format=%s").splitlines()],
        "files": {path: repo.read(path) for path in files},
        "records": len(repo.git("ls-files", ".gsd").split()),
        "status": repo.git("status", "--porcelain"),
        "branches": repo.git("branch"),
        "worktrees": len(repo.git("worktree", "list").splitlines()),
    }


def command_was_cut(state):
    """Its outcome is unknown and it is not run again, which a script, unlike a model, cannot make up for."""
    return any(call.started and call.tool == "run_command" for unit in state.units.values() for call in unit.open_calls)


def in_child(work):
    """What `work` returns, or None if it was killed. The parent runs nothing, since threads do not survive a fork."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            with os.fdopen(writing, "w") as pipe:
                json.dump(work(), pipe)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        result = pipe.read()
    return None if os.WIFSIGNALED(os.waitpid(child, 0)[1]) else json.loads(result)


def killed_at(story, root, record, *, written):
    """True if the run was killed, and False if it has fewer records."""

    def at_record(number, write):
        if written or number != record:
            write()
        if number == record:
            os.kill(os.getpid(), signal.SIGKILL)

    return in_child(lambda: play(story, root, at_record).status) is None


def filled_at(story, root, record):
    """The same, on a small file system that something else fills to its last byte."""
    ballast = root.parent / "ballast"

    def at_record(number, write):
        if number == record:
            with suppress(OSError), ballast.open("wb", buffering=0) as file:
                while file.write(bytes(1 << 16)):
                    pass
            spare = 4096 * int(os.environ.get("SPARE_BLOCKS", 0))  # With a few, git gets further before it fails.
            os.truncate(ballast, max(ballast.stat().st_size - spare, 0))
        write()

    def status():
        with suppress(OSError, ForgeError):  # Before the first record there is no run to pause.
            return play(story, root, at_record).status
        return "paused"

    assert in_child(status) in ("paused", "completed")
    was_filled = ballast.exists()
    ballast.unlink(missing_ok=True)
    return was_filled


def main(story_name, folder, fault, first, stride):
    """Prints the unbroken run's outcome, then each broken one's. It forks, so it needs a process of its own."""
    story = import_module(story_name)
    breaking = filled_at if fault == "full" else partial(killed_at, written=fault == "after")

    def finish(repo):
        store = RunStore(repo.handle)
        cut = any(command_was_cut(store.load(run_id)) for run_id in store.ids())
        return {"at": repo.root.name, "cut": cut, "outcome": outcome(repo, play(story, repo.root))}

    def new_repo(name):
        repo = SampleRepo(Path(folder, name))
        repo.commit(story.FILES)
        return repo

    unbroken, modules = in_child(lambda: (finish(new_repo("unbroken")), list(sys.modules)))
    print(json.dumps(unbroken), flush=True)
    for name in modules:  # Or each child imports them again.
        if name.startswith("forge_tui."):
            import_module(name)
    gc.freeze()  # Or each child copies every page that its collector walks.
    [journal] = Path(folder, "unbroken").rglob("journal.jsonl")
    for record in range(int(first), len(journal.read_bytes().splitlines()), int(stride)):
        repo = new_repo(str(record))
        if not breaking(story, repo.root, record):
            return
        print(json.dumps(in_child(partial(finish, repo))), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Runs that the first release stored are listed, shown, resumed and undone.

Each folder of `format_1/` was written by commit 1a81f61 playing one of `stories.SCRIPTS`. It has the journal, the
repository and worktrees as they were left, and what that release printed for `runs --json` and `show`. Only the
paths were changed, to placeholders.
"""

import hashlib
import json
import os
import tarfile
from pathlib import Path

import msgspec
import pytest

from forge_tui.base.display.styled_lines import plain_text
from forge_tui.base.errors import ForgeError
from forge_tui.commands.handlers.history.runs import runs, show
from forge_tui.commands.handlers.history.undo import undo
from forge_tui.journal.questions import ShipOffer
from forge_tui.journal.store import RunStore
from tests.released.stories import SCRIPTS
from tests.support.forge import Forge
from tests.support.repos import SampleRepo

STORED = Path(__file__).with_name("format_1")


class StoredRun:
    def __init__(self, name, folder, home):
        self.name, self.repo = name, SampleRepo.at(folder.resolve() / "project")
        digest = hashlib.sha256(os.fsencode(self.repo.handle.common_dir)).hexdigest()[:12]
        self._places = {"@PROJECT@": str(self.repo.root), "@HOME@": str(home.resolve()), "@DIGEST@": digest}
        self._unpack({"project": self.repo.root, "home": home})
        (run_folder,) = RunStore(self.repo.handle).folder.iterdir()
        (run_folder / "journal.jsonl").write_text(self.text("journal.jsonl"))
        self.id = run_folder.name

    def text(self, file):
        return self._placed((STORED / self.name / file).read_bytes()).decode()

    async def resume(self, text=""):
        forge = Forge(self.repo, SCRIPTS[self.name], answers=[agree] * 10)
        state = await forge.resume(text, self.id)
        assert state.status == "completed", state.message
        return forge

    def undo(self):
        undo(self.repo.root, self.id, yes=True)

    def _placed(self, content):
        for placeholder, place in self._places.items():
            content = content.replace(placeholder.encode(), os.fsencode(place))
        return content

    def _unpack(self, roots):
        with tarfile.open(STORED / self.name / "files.tar.xz") as archive:
            for member in archive:
                top, _, rest = os.fsdecode(self._placed(member.name.encode())).partition("/")
                path = roots[top] / rest
                if member.isdir():
                    path.mkdir(exist_ok=True)
                elif not path.exists():
                    path.write_bytes(self._placed(archive.extractfile(member).read()))
                    path.chmod(member.mode)


def agree(question):
    return "merge" if isinstance(question, ShipOffer) else "approve"


def holds(now, then):
    """Whether `now` has all that `then` had. It may have gained keys."""
    if isinstance(then, dict):
        return isinstance(now, dict) and all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return isinstance(now, list) and len(now) == len(then) and all(map(holds, now, then))
    return now == then


@pytest.fixture
def stored(tmp_path, home):
    return lambda name: StoredRun(name, tmp_path, home)


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_stored_run_is_listed_and_shown_as_its_release_did(stored, name):
    run = stored(name)

    assert RunStore(run.repo.handle).load(run.id).damaged_lines == []
    listed = json.loads(msgspec.json.encode(runs(run.repo.root).data))
    assert holds(listed, json.loads(run.text("listed.json"))), listed
    assert plain_text(show(run.repo.root, run.id).lines).split() == run.text("shown.txt").split()


async def test_a_merged_run_is_finished_and_can_be_undone(stored):
    run = stored("merged")
    with pytest.raises(ForgeError, match="is finished"):
        await run.resume()

    run.undo()

    assert (run.repo.read("answer.txt"), run.repo.read("old.txt")) == ("41\n", "stale\n")


@pytest.mark.parametrize(
    ("name", "path", "text", "further_calls"),
    [
        ("at_approval", "answer.txt", "42\n", 2),
        ("at_plan", "wave.txt", "wave\n", 3),
        ("mid_milestone", "bye.txt", "goodbye\n", 3),
    ],
)
async def test_a_paused_run_goes_on_without_paying_twice_and_can_be_undone(stored, name, path, text, further_calls):
    run = stored(name)
    calls = RunStore(run.repo.handle).load(run.id).model_calls

    forge = await run.resume()

    assert run.repo.git("show", f"main:{path}") == text.strip()
    assert forge.state.model_calls - calls == further_calls
    run.undo()
    assert run.repo.git("ls-files", "*.txt").split() == ["answer.txt", "old.txt"]
    assert run.repo.read("answer.txt") == "41\n"


def test_a_chat_can_be_undone(stored):
    run = stored("chat")

    run.undo()

    assert run.repo.read("notes.txt") == "My draft\n"


async def test_a_chat_goes_on_and_each_turn_can_be_undone(stored):
    run = stored("chat")

    await run.resume("Add a list")
    assert run.repo.read("todo.txt") == "Publish\n"

    undo(run.repo.root, run.id, turn="2", yes=True)
    undo(run.repo.root, run.id, turn="1", yes=True)
    assert not (run.repo.root / "todo.txt").exists()
    assert run.repo.read("notes.txt") == "My draft\n"

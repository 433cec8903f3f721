"""Undoing an applied task gives back the bytes and modes that git's filters and checkout do not hold."""

from forge_tui.commands.handlers.history.undo import undo
from tests.support.forge import BUGGY, CHECK, DONE, FIX, Forge, call


async def test_line_ends_filtered_text_and_permissions_come_back(repo):
    repo.git("config", "filter.strip.clean", "sed /output/d")
    repo.commit(
        {**BUGGY, ".gitattributes": "*.nb filter=strip\nlf.txt eol=crlf\n", "book.nb": "in\noutput\n", "lf.txt": "a\n"}
    )
    (repo.root / "answer.txt").chmod(0o600)
    script = [[FIX, call("run_command", command="rm book.nb; echo b >>lf.txt"), DONE]]
    await Forge(repo, script).run(checks=[CHECK], ship="apply", approve="all")
    assert (repo.read("answer.txt"), (repo.root / "answer.txt").stat().st_mode & 0o777) == ("42\n", 0o600)

    undo(repo.root, yes=True)

    assert [(repo.root / name).read_bytes() for name in ("book.nb", "lf.txt")] == [b"in\noutput\n", b"a\n"]
    assert (repo.read("answer.txt"), (repo.root / "answer.txt").stat().st_mode & 0o777) == ("41\n", 0o600)

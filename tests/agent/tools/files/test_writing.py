import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forge_tui.agent.tools.files.diffs import diff_of
from forge_tui.agent.tools.files.replacing import replace_text
from forge_tui.base.errors import ForgeError
from forge_tui.journal import events as ev
from forge_tui.journal.questions import Answer
from tests.support.toolbox import ToolHarness, add_worktree


async def edit(repo, content, old, new, **arguments):
    repo.write({"file": content})
    result = await ToolHarness(repo).call("edit_file", path="file", old_text=old, new_text=new, **arguments)
    return result, (repo.root / "file").read_bytes()


async def test_bytes_that_are_not_utf8_survive_or_the_write_is_refused(repo):
    content = b"first\n" + b"x\n" * 88 + b"caf\xe9\n"
    assert (await edit(repo, content, "first", "second"))[1] == content.replace(b"first", b"second")
    for old, new in [("first", "é"), ("caf\ufffd", "tea")]:
        result, after = await edit(repo, content, old, new)
        assert "not UTF-8" in result.output and after == content

    desk = ToolHarness(repo)
    await desk.call("read_file", path="file")
    assert (await desk.call("write_file", path="file", content="caf\ufffd\n")).failed
    assert (repo.root / "file").read_bytes() == content


async def test_a_rewrite_over_the_users_save_is_refused_until_it_is_read(repo):
    desk = ToolHarness(repo)
    await desk.call("read_file", path="README.md")
    repo.write({"README.md": "# Sample\nThe user's line\n"})
    assert not (await desk.call("edit_file", path="README.md", old_text="Sample", new_text="Title")).failed
    assert "changed since" in (await desk.call("write_file", path="README.md", content="mine\n")).output
    assert repo.read("README.md") == "# Title\nThe user's line\n"

    await desk.call("read_file", path="README.md")
    (repo.root / "README.md").touch()
    for content in ("mine\n", "mine again\n"):
        assert not (await desk.call("write_file", path="README.md", content=content)).failed


async def test_a_placeholder_for_the_rest_is_refused_but_an_ordinary_comment_is_not(repo):
    desk = ToolHarness(repo, add_worktree(repo))
    stubs = [
        "# ... rest unchanged ...",
        "// ... existing code ...",
        "<!-- rest of the file -->",
        "... (rest unchanged)",
    ]
    for stub in [*stubs, "# (the rest of the file remains the same)", "  /* other methods unchanged */"]:
        assert "placeholder" in (await desk.call("write_file", path="README.md", content=f"a\n{stub}\n")).output, stub
    comments = "# The rest of the list is sorted later.\n# Other callers pass None.\n...\n"
    assert not (await desk.call("write_file", path="README.md", content=comments)).failed


async def test_an_unread_file_may_be_replaced_only_if_git_has_it(repo):
    repo.write({"draft.txt": "unsaved thoughts"})
    desk = ToolHarness(repo)
    assert "uncommitted work" in (await desk.call("write_file", path="draft.txt", content="x")).output
    assert not (await desk.call("write_file", path="README.md", content="x")).failed


async def test_a_save_during_an_approval_is_kept(repo):
    desk = ToolHarness(repo, approve="ask", answers=[Answer("approve")])
    desk.run.watchers.append(lambda event, _: isinstance(event, ev.Asked) and repo.write({"README.md": "saved"}))
    assert (await desk.call("edit_file", path="README.md", old_text="Sample", new_text="x")).failed
    assert repo.read("README.md") == "saved"


async def test_crlf_a_bom_and_a_missing_final_newline_are_kept(repo):
    result, after = await edit(repo, b"\xef\xbb\xbfone\r\ntwo\r\nthree", "one\ntwo", "one\n2\nmore")
    assert after == b"\xef\xbb\xbfone\r\n2\r\nmore\r\nthree"
    assert result.summary == "+2 −1"

    desk = ToolHarness(repo)
    await desk.call("read_file", path="file")
    await desk.call("write_file", path="file", content="a\nb\n")
    assert (repo.root / "file").read_bytes() == b"\xef\xbb\xbfa\r\nb\r\n"


def test_in_a_mixed_file_new_lines_take_the_local_ending():
    text = "a\nb\nc\r\nd\r\n"
    assert replace_text(text, "c", "c\nnew").text == "a\nb\nc\r\nnew\r\nd\r\n"
    assert replace_text(text, "a\nb\nc\nd\n", "a\nx\nb\nc\ny\nd\n").text == "a\nx\nb\nc\r\ny\r\nd\r\n"


def test_spaces_sent_for_tabs_apply_with_the_tabs_kept():
    text = "def f():\n\tif a:\n\t\treturn 1\n"
    done = replace_text(text, "    if a:\n        return 1", "    if a:\n        if b:\n            return 2")
    assert done.text == "def f():\n\tif a:\n\t\tif b:\n\t\t\treturn 2\n"


def test_a_near_miss_shows_the_real_text():
    for old in ("total = add(a,b)", "if a:\nreturn 1"):
        with pytest.raises(ForgeError, match=r"nearest text is:\n\d\t\t(total = add\(a, b\)|if a:)"):
            replace_text("x\n\ttotal = add(a, b)\n\tif a:\n\t\treturn 1\n", old, "y")


async def test_two_matches_are_refused_with_their_lines_unless_all_are_meant(repo):
    result, after = await edit(repo, "x = 1\ny\nx = 1\n", "x = 1", "x = 2")
    assert "lines 1, 3" in result.output and after == b"x = 1\ny\nx = 1\n"
    assert (await edit(repo, after, "x = 1", "x = 2", replace_all=True))[1] == b"x = 2\ny\nx = 2\n"


async def test_modes_and_inner_links_are_kept_and_outer_links_refused(repo):
    repo.write({"run.sh": "old\n", "../outside": "old\n"})
    (repo.root / "run.sh").chmod(0o755)
    (repo.root / "inner").symlink_to("run.sh")
    (repo.root / "outer").symlink_to("../outside")
    inner, outer = await ToolHarness(repo, approve="all").calls(
        *(("edit_file", {"path": path, "old_text": "old", "new_text": "new"}) for path in ("inner", "outer"))
    )
    assert not inner.failed and (repo.root / "inner").is_symlink() and repo.read("run.sh") == "new\n"
    assert (repo.root / "run.sh").stat().st_mode & 0o777 == 0o755
    assert "through a link" in outer.output and repo.read("../outside") == "old\n"


async def test_a_write_into_the_checkout_is_refused_with_the_worktrees_path(repo):
    work = add_worktree(repo)
    result = await ToolHarness(repo, work, approve="all").call("write_file", path=f"{repo.root}/src/a.py", content="x")
    assert str(work / "src/a.py") in result.output
    assert not (repo.root / "src").exists()


async def test_git_and_the_projects_settings_cannot_be_written(repo, home):
    paths = [".git/hooks/pre-commit", ".gsd/prefs.md", ".GSD/x", "sub/.git/config", f"{home}/.config/forge-tui/x"]
    results = await ToolHarness(repo, approve="all").calls(
        *(("write_file", {"path": path, "content": "x"}) for path in paths)
    )
    assert [result.summary for result in results] == ["refused"] * len(paths)


ENDS = st.lists(st.sampled_from(["\n", "\r\n"]), min_size=1, max_size=12)


@given(ENDS, st.data(), st.text("ab \t\n\\é", max_size=20))
def test_an_edit_changes_nothing_outside_its_match(ends, data, new):
    lines = [f"<{number}\udce9\f>{end}" for number, end in enumerate(ends)]
    first = data.draw(st.integers(0, len(lines) - 1))
    last = data.draw(st.integers(first + 1, len(lines)))
    before, old, after = "".join(lines[:first]), "".join(lines[first:last]), "".join(lines[last:])
    text = replace_text(before + old + after, old.replace("\r\n", "\n"), new).text
    assert text.startswith(before) and text.endswith(after)
    assert text[len(before) : len(text) - len(after)].replace("\r\n", "\n") == new


LINES = st.lists(st.sampled_from(["a\n", "b\n", "c\r\n", "\n", "d"]), max_size=9).map("".join)


@given(st.tuples(LINES, LINES, LINES, LINES))
def test_git_can_apply_every_diff(tmp_path_factory, pieces):
    head, old, new, tail = pieces
    before, after = f"{head}{old}{tail}".encode(), f"{head}!{new}{tail}".encode()
    file = tmp_path_factory.getbasetemp() / "file"
    file.write_bytes(before)
    subprocess.run(["git", "apply"], input=diff_of("file", before, after)[0].encode(), cwd=file.parent, check=True)
    assert file.read_bytes() == after

import re

from tests.support.toolbox import ToolHarness, add_worktree, command


async def test_a_long_file_is_read_in_ranges(repo):
    repo.write({"long.txt": "".join(f"line {number}\r\n" for number in range(1, 5001))})
    desk = ToolHarness(repo)
    assert (await desk.call("read_file", path="long.txt")).output.endswith("Go on with start_line=1501.]")
    middle = await desk.call("read_file", path="long.txt", start_line=7, end_line=8)
    assert (middle.output, middle.summary) == ("7\tline 7\n8\tline 8\n[Lines 7-8 of 5000.]", "lines 7–8 of 5,000")
    assert (await desk.call("read_file", path="long.txt", start_line=-1)).output.startswith("5000\t")
    assert "has 5,000 lines" in (await desk.call("read_file", path="long.txt", start_line=6000)).output


async def test_awkward_files_get_a_short_and_useful_answer(repo):
    repo.write({"src/pager.py": "", "a.png": b"\x89\0", "wide": "x" * 99_000, "huge": "", "loud": "\x1b[2Jhi"})
    with (repo.root / "huge").open("wb") as huge:
        huge.truncate(50 << 20)
    expected = {
        "src/pager.py": "empty",
        "pager.py": "Did you mean src/pager.py?",
        "src/pagers.py": "Did you mean src/pager.py?",
        "src": "list_files",
        "a.png": "binary",
        "wide": "97,000 more characters",
        "huge": "search_text",
        "loud": "\\x1b[2Jhi",
    }
    results = await ToolHarness(repo).calls(*(("read_file", {"path": path}) for path in expected))
    for result, words in zip(results, expected.values(), strict=True):
        assert words in result.output and len(result.output) < 3000


async def test_listing_shows_what_is_there_now_and_folds_large_folders(repo):
    repo.commit({".gitignore": "build/\n", "gone.py": "", "src/a.py": ""})
    repo.write({"gone.py": None, "new.py": "", "build/out": "", **{f"data/{number}": "" for number in range(450)}})
    desk = ToolHarness(repo)
    assert "data/ (450 files)\nnew.py\nsrc/ (1 file)" in (await desk.call("list_files")).output
    assert (await desk.call("list_files", glob="**/*.py")).output == "new.py\nsrc/a.py"
    assert (await desk.call("list_files", path="build")).output == "build/out"


async def test_search_covers_new_files_with_filters_and_context(repo):
    repo.commit({".gitignore": "build/\n", "src/a.py": "one\ncall(2)\nthree\n"})
    repo.write({"src/deep/b.ts": "CALL(\n", "build/c.py": "call(4)\n"})
    desk = ToolHarness(repo)

    async def search(pattern, **arguments):
        return (await desk.call("search_text", pattern=pattern, **arguments)).output

    assert await search(r"call\(\d", context=1) == "src/a.py\n1\tone\n2\tcall(2)\n3\tthree"
    assert await search("call", path="src", glob="*.{ts,tsx}", ignore_case=True) == "src/deep/b.ts\n1\tCALL("
    assert "2\tcall(2)\n[That is not a valid" in await search("call(", path="src/a.py")
    assert await search("call", path="build") == "build/c.py\n1\tcall(4)"
    assert await search("--absent") == "No matches."


async def test_a_search_that_matches_everything_stays_small_and_gives_the_total(repo):
    repo.write({f"file{number}": "hit\n" * 500 for number in range(60)})
    result = await ToolHarness(repo).call("search_text", pattern="hit")
    assert "30,000 matches in 60 files" in result.output and len(result.output) < 2000


async def test_the_diff_is_against_the_base_and_includes_new_files(repo):
    desk = ToolHarness(repo)
    assert (await desk.call("git_diff")).output == "No changes."
    repo.commit({"README.md": "# Changed\n"})
    repo.write({"new.py": "fresh\n"})
    result = await desk.call("git_diff")
    assert "+# Changed" in result.output and "+fresh" in result.output and result.summary == "2 files +2 −1"
    assert "fresh" not in (await desk.call("git_diff", path="README.md")).output


async def test_long_output_is_cut_and_its_log_can_be_read(repo):
    desk = ToolHarness(repo)
    result = await desk.sh(r"printf '\033[31mred\033[0m\n'; seq 50000; exit 3")
    assert result.output.startswith("red\n1\n") and "50000\n[exit 3]" in result.output and len(result.output) < 42_000
    log = re.search(r"more of it: (.*)\]", result.output)[1]
    assert "25001\t25000" in (await desk.call("read_file", path=log, start_line=25001, end_line=25001)).output


async def test_a_command_that_outlasts_its_time_says_so(repo):
    result = await ToolHarness(repo).sh("sleep 600", timeout_seconds=0.05)
    assert result.failed and "timed out" in result.summary and "timeout_seconds" in result.output


async def test_no_route_shows_a_secret_file_or_the_providers_key(repo, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-provider-key")
    repo.commit({".env": "TOKEN=committed-hunter2\n", ".env.example": "TOKEN=example\n", "leak": "dummy-provider-key"})
    desk = ToolHarness(repo, approve="all")
    repo.write({".env": "TOKEN=changed-hunter2\n"})
    (repo.root / "link").symlink_to(".env")
    *results, example = await desk.calls(
        *(("read_file", {"path": path}) for path in (".env", "link", "./.ENV", "leak")),
        *(("search_text", {"pattern": "TOKEN", "path": path}) for path in ("", ".env", "link")),
        ("edit_file", {"path": ".env", "old_text": "TOKEN=x", "new_text": "y"}),
        ("git_diff", {}),
        *map(command, ("cat link", "grep -r TOKEN .", "cat $(echo .env) | cut -d= -f2", "env; cat leak")),
        ("read_file", {"path": ".env.example"}),
    )
    assert [result.output for result in results if re.search("hunter2|provider-key", result.output)] == []
    assert "TOKEN=example" in example.output


async def test_reading_stays_in_the_worktree_but_for_installed_packages(repo):
    work = add_worktree(repo)
    repo.write({"node_modules/pkg/index.js": "installed\n", "../beside": "x"})
    (work / "node_modules").symlink_to(repo.root / "node_modules")
    desk = ToolHarness(repo, work)
    assert str(work / "README.md") in (await desk.call("read_file", path=str(repo.root / "README.md"))).output
    assert "outside your workspace" in (await desk.call("read_file", path="../../beside")).output
    assert (await desk.call("read_file", path="node_modules/pkg/index.js")).output == "1\tinstalled"
    assert "installed" in (await desk.call("search_text", pattern="inst", path="node_modules/pkg")).output


async def test_a_short_and_innocently_named_setting_is_hidden_too(repo):
    repo.write({".env": "S=hunter2\n"})
    (found,) = await ToolHarness(repo, approve="all").calls(command("grep -r S= . --exclude-dir=.git"))

    assert ".env" in found.output and "hunter2" not in found.output

import pytest

from forge_tui.base.errors import ForgeError
from forge_tui.base.globs import glob_matcher, pathspecs_for


@pytest.mark.parametrize(
    ("glob", "path", "at_root", "anywhere"),
    [
        ("*.py", "a.py", True, True),
        ("*.py", "src/a.py", False, True),
        ("src/*.py", "src/deep/a.py", False, False),
        ("src/**/*.py", "src/a.py", True, True),
        ("src/", "src/deep/.hidden", True, True),
        ("./src", "srcs/a.py", False, False),
        ("{src,lib}/*.{ts,tsx}", "lib/a.tsx", True, True),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", True, True),
        ("*.PY", "a.py", False, False),
    ],
)
def test_a_glob_covers_files_and_the_folders_that_fit(glob, path, at_root, anywhere):
    assert glob_matcher(glob)(path) is at_root
    assert glob_matcher(glob, anywhere=True)(path) is anywhere


def test_braces_that_multiply_past_the_limit_are_refused():
    with pytest.raises(ForgeError, match="fewer"):
        glob_matcher("{a,b}" * 40)


def test_pathspecs_spare_git_other_files_and_lose_none_that_fit(repo):
    paths = ["a.ts", "src/b.tsx", "src/deep/c.py", "app/[id]/d.py", "x.ts/e.md", "v1/f.txt", ".g.ts"]
    repo.commit(dict.fromkeys(paths, ""))
    for glob in (
        "*.{ts,tsx}",
        "src/**/*.py",
        "src/",
        "src/**",
        "./src/deep",
        "[id]",
        "{src/deep,app}",
        "v{1..2}",
        "**",
    ):
        listed = repo.handle.git.fields("ls-files", "-z", "--", *pathspecs_for(glob))
        assert set(filter(glob_matcher(glob, anywhere=True), paths)) <= set(listed), glob
    assert repo.git("ls-files", "--", *pathspecs_for("src/**/*.{tsx,md}")).split() == ["README.md", *paths[1::3]]

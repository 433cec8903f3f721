"""Kinds of repository that git works with. Each function turns a plain one into its kind, and returns the checkout.

The plain one has `app/answer.txt`, `app/data.bin` and `far/notes.txt`, and an older version of each in its history.
"""

import os
import shutil
import subprocess

import pytest

from tests.support.repos import SampleRepo

DATA = "real content\n"
LATIN_1 = os.fsdecode(b"app/caf\xe9.txt")
FILES = {"app/answer.txt": "41\n", "app/data.bin": DATA, "far/notes.txt": "far\n"}
PREFERENCES = """
[color]\nui = always\ndiff = always\ngrep = always\nstatus = always
[diff]\nnoprefix = true\nexternal = false\nautoRefreshIndex = false\nsuppressBlankEmpty = true\nignoreSubmodules = all
[status]\nshowUntrackedFiles = no\nbranch = true\nshort = true\nshowStash = true
[log]\nshowSignature = true
[merge]\nverifySignatures = true\nff = false
[core]\nsplitIndex = true\nuntrackedCache = true\nignoreStat = true
[apply]\nwhitespace = error\nignoreWhitespace = change
[safe]\nbareRepository = explicit
[protocol "file"]\nallow = never
[worktree]\nuseRelativePaths = true
[i18n]\nlogOutputEncoding = UTF-16
[grep]\nlineNumber = true\ncolumn = true
"""


def fill(repo):
    repo.commit({name: "older\n" + name for name in FILES})
    repo.commit(FILES)
    return repo


def needs(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")


def clone(repo, *options):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", *options, repo.root.as_uri(), str(repo.root.with_name("clone")))
    return SampleRepo.at(repo.root.with_name("clone"))


def _started_again(repo, *options):
    shutil.rmtree(repo.root / ".git")
    try:
        repo.git("init", "-q", "-b", "main", *options)
    except subprocess.CalledProcessError:
        pytest.skip(f"this git does not know {options[0]}")
    return fill(repo)


def _written_again(repo):
    repo.write(dict.fromkeys(FILES))
    repo.git("checkout", "--", ".")
    return repo


def _filtered(repo, name):
    repo.write({".gitattributes": f"*.bin filter={name}\n"})
    repo.git("add", "--renormalize", ".")
    repo.commit({})
    return repo


def submodule_recurse(repo):
    library = SampleRepo(repo.root.with_name("library"))
    library.commit({"lib.txt": "library\n"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.root), "lib")
    repo.commit({})
    repo.git("config", "--global", "submodule.recurse", "true")
    return repo


def blobless(repo):
    return clone(repo, "--filter=blob:none")


def treeless(repo):
    return clone(repo, "--filter=tree:0")


def shallow(repo):
    return clone(repo, "--depth=1")


def sparse_cone(repo):
    repo.git("sparse-checkout", "set", "--cone", "app")
    return repo


def sparse_patterns(repo):
    repo.git("sparse-checkout", "set", "--no-cone", "/*", "!/far/")
    return repo


def sparse_index(repo):
    repo.git("sparse-checkout", "set", "--cone", "--sparse-index", "app")
    return repo


def sparse_blobless_offline(repo):
    """With the remote gone, fetching anything from outside the cone fails."""
    copy = sparse_cone(clone(repo, "--filter=blob:none", "--sparse"))
    repo.root.rename(repo.root.with_name("unreachable"))
    return copy


def lfs(repo):
    needs("git-lfs")
    repo.git("lfs", "install", "--local", "--skip-repo")
    return _filtered(repo, "lfs")


def lfs_skip_smudge(repo):
    lfs(repo).git("lfs", "install", "--local", "--skip-repo", "--skip-smudge", "--force")
    return repo


def lfs_not_pulled_offline(repo):
    """One file is only a pointer, and there is no server to ask for it."""
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 5\n"
    lfs(repo).commit({"far/absent.bin": pointer})
    return repo


def git_crypt(repo):
    needs("git-crypt")
    repo.git("crypt", "init")
    return _filtered(repo, "git-crypt")


def autocrlf(repo):
    repo.git("config", "core.autocrlf", "true")
    repo.git("config", "core.safecrlf", "true")
    return _written_again(repo)


def eol_in_local_attributes(repo):
    repo.write({".git/info/attributes": "*.txt text eol=crlf\n"})
    repo.git("config", "core.safecrlf", "true")
    return _written_again(repo)


def separate_git_folder(repo):
    repo.git("init", "-q", f"--separate-git-dir={repo.root.with_name('elsewhere.git')}")
    return repo


def linked_worktree(repo):
    repo.git("switch", "-qc", "other")
    repo.git("worktree", "add", "-q", "../linked", "main")
    return SampleRepo.at(repo.root.with_name("linked"))


def worktree_of_bare(repo):
    bare = clone(repo, "--bare")
    bare.git("worktree", "add", "-q", "main", "main")
    return SampleRepo.at(bare.root / "main")


def inside_a_submodule(repo):
    outer = SampleRepo(repo.root.with_name("outer"))
    outer.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(repo.root), "inner")
    return SampleRepo.at(outer.root / "inner")


def sha256(repo):
    return _started_again(repo, "--object-format=sha256")


def reftable(repo):
    return _started_again(repo, "--ref-format=reftable")


def latin_1_name(repo):
    try:
        repo.commit({LATIN_1: "tracked\n"})
    except OSError:
        pytest.skip("this file system refuses such names")
    return repo


def no_modes_or_links(repo):
    (repo.root / "app/link").symlink_to("answer.txt")
    repo.commit({})
    repo.git("config", "core.fileMode", "false")
    repo.git("config", "core.symlinks", "false")
    (repo.root / "app/link").unlink()
    return _written_again(repo)


def preferences(repo):
    with (repo.root / ".git/config").open("a") as config:
        config.write(PREFERENCES)
    repo.git("config", "--global", "safe.bareRepository", "explicit")
    return repo


KINDS = [
    *(submodule_recurse, blobless, treeless, shallow, sparse_cone, sparse_patterns, sparse_index),
    *(
        sparse_blobless_offline,
        lfs,
        lfs_skip_smudge,
        lfs_not_pulled_offline,
        git_crypt,
        autocrlf,
        eol_in_local_attributes,
    ),
    *(separate_git_folder, linked_worktree, worktree_of_bare, inside_a_submodule, sha256, reftable),
    *(latin_1_name, no_modes_or_links, preferences),
]

"""The reader gives git's own answers in every kind of repository, with our environment, and leaves no process."""

import subprocess

import pytest

from forge_tui.base.git import Git
from forge_tui.git import cat_file  # noqa: F401 (imported here, before a test replaces Popen)
from forge_tui.git.object_reader import ObjectReader
from tests.support import repo_kinds as kinds


@pytest.fixture
def started(monkeypatch):
    """The long-lived git processes of the test."""
    processes, start = [], Git.start

    def start_and_note(git, *args):
        processes.append(start(git, *args))
        return processes[-1]

    monkeypatch.setattr(Git, "start", start_and_note)
    return processes


@pytest.mark.parametrize(
    "kind",
    [
        *(kinds.blobless, kinds.treeless, kinds.shallow, kinds.separate_git_folder, kinds.linked_worktree),
        *(kinds.worktree_of_bare, kinds.inside_a_submodule, kinds.sha256, kinds.reftable, kinds.preferences),
    ],
)
def test_ids_files_and_commits_are_read_with_two_processes_that_then_end(kind, repo, started):
    git = Git(kind(kinds.fill(repo)).root)
    with ObjectReader(git) as reader:
        assert reader.resolve("main:app") == git.resolve("main:app") != ""
        assert reader.resolve("HEAD:no such") == reader.resolve("0" * 40) == ""
        assert reader.text_at("HEAD", "app") == reader.text_at("HEAD", "absent file") == ""
        assert reader.text_at("HEAD", "app/answer.txt") == "41\n"
        commit = reader.commit("HEAD")
        assert reader.commit("gone") is None

    assert f"{commit.committed_at} {commit.subject}" == git.text("show", "-s", "--format=%ct %s")
    assert [process.poll() is not None for process in started] == [True, True]


def test_names_that_cannot_be_sent_on_a_line_of_utf_8_are_read(repo):
    kinds.latin_1_name(repo).commit({"two\nlines": "both\n", "return\r": "kept\n"})
    with ObjectReader(Git(repo.root)) as reader:
        texts = [reader.text_at("HEAD", path) for path in (kinds.LATIN_1, "two\nlines", "return\r", "no\nsuch")]

    assert texts == ["tracked\n", "both\n", "kept\n", ""]


def test_a_partial_clone_fetches_an_older_file_and_reads_on_when_it_cannot(repo):
    git = Git(kinds.blobless(kinds.fill(repo)).root)
    with ObjectReader(git) as reader:
        assert reader.text_at("HEAD^", "far/notes.txt").startswith("older")
        repo.root.rename(repo.root.with_name("unreachable"))
        assert reader.text_at("HEAD^", "app/answer.txt") == ""
        assert reader.text_at("HEAD", "app/answer.txt") == "41\n"


def test_a_message_is_read_in_the_encoding_that_its_commit_names(repo):
    command = ["git", "-c", "i18n.commitEncoding=ISO-8859-1", "commit", "-q", "--allow-empty", "-F", "-"]
    subprocess.run(command, cwd=repo.root, input=b"Caf\xe9\nau lait\n\nBody\n", check=True)
    with ObjectReader(Git(repo.root)) as reader:
        assert reader.commit("HEAD").subject == "Café au lait"


def test_git_gets_neither_provider_keys_nor_another_repositorys_location(repo, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    monkeypatch.setenv("GIT_DIR", str(repo.root / "elsewhere"))
    environments, popen = [], subprocess.Popen

    def start_and_note(*args, **options):
        environments.append(options["env"])
        return popen(*args, **options)

    monkeypatch.setattr(subprocess, "Popen", start_and_note)
    with ObjectReader(Git(repo.root)) as reader:
        assert reader.text_at("HEAD", "README.md") == "# Sample\n"

    assert environments and not any("ANTHROPIC_API_KEY" in env for env in environments)

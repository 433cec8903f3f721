"""A git that fails on cue."""

import shutil


def fail_git_once(monkeypatch, folder, command, damage, complaint):
    """Leaves things as git does when the disk fills up under it."""
    folder.mkdir()
    fail = f'rm "$0"; cd "$2"; {damage}; echo "{complaint}" >&2; exit 128'
    script = f'#!/bin/sh\ncase " $* " in *" {command} "*) {fail};; esac\nexec {shutil.which("git")} "$@"\n'
    (folder / "git").write_text(script)
    (folder / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=":")

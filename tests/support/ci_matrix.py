"""Clones of one remote that all go for the same backlog at once, as the jobs of overlapping CI runs would."""

import asyncio
import subprocess
from collections import Counter

from forge_tui.batch.ci_matrix import CiMatrix
from forge_tui.gsd.backlog import FOLDER
from forge_tui.journal.events import Options
from forge_tui.present.result import exit_code
from tests.support.forge import Forge, call, write
from tests.support.repos import SampleRepo


def backlog(size):
    """Neighbours have the same title, so their records are the likeliest to collide."""
    item = "---\ntitle: Add to chapter {}\nstatus: triaged\n---\nIt is page <{}>.\n"
    return {f"{FOLDER}/I-20270101-page-{number:02}.md": item.format(number // 4, number) for number in range(size)}


def clone(site, folder):
    subprocess.run(["git", "clone", "-q", "--template=", site.bare, folder], check=True)
    made = SampleRepo.at(folder)
    made.git("remote", "set-url", "origin", f"{site.url}.git")
    return made


async def work_through(repo):
    """The items that this clone did."""
    matrix, done = CiMatrix(repo.handle, Options(route="small", checks=["ls pages"])), []
    for name in (await matrix.ready())[0]:
        if order := await matrix.take(name):
            lessons = [{"text": f"{name} has a page of its own."}]
            forge = Forge(repo, [[write(f"pages/{name}", name), call("submit", outcome="done", lessons=lessons)]])
            await forge.engine.handle_order(order)
            await asyncio.wait_for(forge.engine.wait_idle(), 300)
            assert exit_code(forge.state) == 0, forge.state.message
            done.append(name)
    return done


def check_merges(site, repo, done, size):
    assert set(Counter(done).values()) == {1} and len(done) == len(site.pulls) == size
    repo.git("fetch", "-q", str(site.bare), "refs/heads/forge/*:refs/remotes/site/*")
    for pull in site.pulls:
        repo.git("merge", "-q", "--no-edit", pull.head.replace("forge/", "site/"))
    assert len(repo.git("grep", "-l", "status: done", "--", FOLDER).split()) == size
    assert len(repo.git("ls-files", "pages").split()) == len(repo.git("ls-files", ".gsd/ledger").split()) == size

"""Eight clones, each in its own process, race for 40 items: python -m tests.benchmarks.bench_matrix"""

import asyncio
import multiprocessing
import os
import tempfile
import time
from pathlib import Path

from tests.support.ci_matrix import backlog, check_merges, clone, work_through
from tests.support.mock_host import MockHost
from tests.support.repos import SampleRepo

CLONES, ITEMS = 8, 40


def job(root):
    return asyncio.run(work_through(SampleRepo.at(root)))


def main(folder):
    path = os.environ["PATH"]
    os.environ.clear()
    os.environ.update(PATH=path, HOME=str(folder), GIT_CONFIG_NOSYSTEM="1")
    (folder / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
    repo = SampleRepo(folder / "project")
    repo.commit(backlog(ITEMS))
    with MockHost(folder) as site:
        site.adopt(repo)
        os.environ.update(site.env)
        roots = [clone(site, folder / f"clone-{number}").root for number in range(CLONES)]
        began = time.monotonic()
        with multiprocessing.get_context("spawn").Pool(CLONES) as pool:
            shares = pool.map(job, roots, chunksize=1)
        seconds = time.monotonic() - began
        check_merges(site, repo, [name for share in shares for name in share], ITEMS)
    print(f"{ITEMS} items in {seconds:.0f} s, each done once, and all merged cleanly. Shares: {[*map(len, shares)]}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

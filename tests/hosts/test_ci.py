import asyncio
import shutil
import subprocess

import pytest
import yaml

from forge_tui.base.display.styled_lines import plain_text
from forge_tui.base.errors import ForgeError
from forge_tui.batch.ci_matrix import CiMatrix
from forge_tui.cli import ci
from forge_tui.commands.handlers.project.init import init
from forge_tui.journal.events import Options
from tests.support.ci_matrix import backlog, check_merges, clone, work_through
from tests.support.mock_host import Fault

ITEM = "I-20270101-page-00"


async def test_clones_that_race_for_a_backlog_do_each_item_once_and_merge_cleanly(repo, site, tmp_path):
    repo.commit(backlog(3))
    repo.git("push", "-q", str(site.bare), "main")

    shares = await asyncio.gather(*(work_through(clone(site, tmp_path / name)) for name in "abc"))

    check_merges(site, repo, [name for share in shares for name in share], 3)


@pytest.mark.parametrize("kind", ["gitlab"])
def test_ready_work_is_triaged_or_labelled_by_a_writer_and_not_yet_taken(repo, site, capsys):
    odd = {".gsd/items/I-$(id).md": "---\nstatus: triaged\n---\n# Odd\n", ".gsd/items/I-new.md": "# Not triaged\n"}
    repo.commit(backlog(1) | odd)
    site.issues |= {1: ("A", "", "reporter"), 2: ("B", "", "outsider"), 3: ("C", "", "writer"), 4: ("D", "")}

    def ready():
        return yaml.safe_load(plain_text(ci.ready(repo.root, trust=False).lines))

    assert ready() == [ITEM, "issue-3"] and "cannot be a job" in capsys.readouterr().err

    site.faults.append(Fault("POST", "git-receive-pack", after=lambda: None))  # The claim's answer is lost.
    assert asyncio.run(CiMatrix(repo.handle, Options()).take("issue-3")).request == f"{site.url}/issues/3"
    assert "taken already" in ci.take(repo.root, "issue-3", None, trust=False, events=False).data["message"]
    assert ready() == [ITEM]

    ci.release(repo.root, "issue-3", trust=False)
    site.faults.append(Fault("GET", "/issues/3", 404))
    with pytest.raises(ForgeError, match="404"):
        ci.take(repo.root, "issue-3", None, trust=False, events=False)
    assert ready() == [ITEM, "issue-3"]  # No run began, so the claim was given back.


def test_the_github_workflow_puts_no_expression_into_a_script(repo):
    init(repo.root, ci="github")

    jobs = yaml.safe_load(repo.read(".github/workflows/forge-tui.yml"))["jobs"]
    scripts = [step["run"] for job in jobs.values() for step in job["steps"] if "run" in step]
    assert any("ci take" in script for script in scripts) and not any("${{" in script for script in scripts)
    if shutil.which("actionlint"):
        subprocess.run(["actionlint"], cwd=repo.root, check=True, timeout=60)


@pytest.mark.parametrize(("work", "job"), [("[]", "idle"), ('["I-1", "issue-2"]', "work")])
def test_the_gitlab_plan_writes_a_matrix_and_an_existing_pipeline_is_kept(repo, work, job):
    repo.commit({".gitlab-ci.yml": "mine: {script: [make]}\n"})
    assert ".gitlab-ci.yml" in init(repo.root, ci="gitlab").data["kept"]

    script = yaml.safe_load(repo.read(".gitlab/forge-tui.yml"))["forge-tui-plan"]["script"][-1]
    subprocess.run(["sh", "-c", script], cwd=repo.root, env={"work": work}, check=True)

    matrix = yaml.safe_load(repo.read("forge-tui-matrix.yml"))[job].get("parallel", {}).get("matrix", [{"WORK": []}])
    assert matrix == [{"WORK": yaml.safe_load(work)}]

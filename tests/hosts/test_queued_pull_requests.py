from forge_tui.batch.queue_runner import QueueRunner
from forge_tui.journal.events import Options
from forge_tui.pipeline.setup import load_setup
from forge_tui.providers.scripted import ScriptedModel
from tests.support.forge import CHECK, DONE, FIX


async def test_each_item_of_the_queue_opens_one_draft(repo, site):
    repo.write(
        {f".gsd/items/I-{name}.md": f"---\ntitle: {name}\nstatus: triaged\nroute: small\n---\n" for name in "ab"}
    )
    options = Options(headless=True, ship="pr", checks=[CHECK])

    for _ in range(2):
        await QueueRunner(load_setup(repo.handle, options), ScriptedModel([[FIX, DONE]]), options, 1, print).run(2)

    assert len({pull.head for pull in site.pulls}) == len(site.pulls) == 2

from forge_tui.agent.sidecar.prompt import sidecar_prompt
from forge_tui.journal import events as ev
from forge_tui.prefs.contracts import Contracts
from tests.support import agents
from tests.support.agents import DONE
from tests.support.mock_anthropic import Play, call, say

talk = agents.talk
FILLS = Play([call("list_files")], usage={"cache_read_input_tokens": 170_000})
NOTES = Play([say("Notes.")])


def send_back(it, **messages):
    for purpose, text in messages.items():
        it.run.emit(ev.MessageAdded("U-1", text, purpose=ev.Purpose(purpose)))


async def test_whatever_it_was_sent_back_for_outlasts_summaries_a_resume_and_a_hand_over(talk):
    it = talk(role="executor")
    it.api.inject(Play([DONE]), Play([say("Hm.")]), FILLS, NOTES, FILLS, NOTES, Play([DONE]))
    await it.converse()
    asked = {purpose: f"Mend the {purpose.name}." for purpose in ev.Purpose if not purpose.is_nudge}
    asked[ev.Purpose.BRIEF] = "Long. " * 5000 + "The middle matters. " + "Long. " * 5000
    send_back(it, **asked)

    await it.stop_at(lambda event: isinstance(event, ev.Compacted))
    it.resume()
    await it.converse()

    assert len(it.events(ev.Compacted)) == 2
    for_a_sidecar = sidecar_prompt(Contracts(), it.run.state.unit, writes=True, schema=None, spell_out=False)
    for heard in (it.told(), for_a_sidecar):
        assert [heard.count(text) for text in asked.values()] == [1] * len(asked)
        assert "You stopped without calling" not in heard


async def test_a_repair_after_a_review_keeps_the_findings_and_drops_the_failure_that_it_replaces(talk):
    it = talk(role="executor")
    it.api.inject(*[Play([DONE])] * 4, FILLS, NOTES, Play([DONE]))
    for messages in [{"repair": "test_old fails."}, {"repair": "test_mid fails."}, {"review": "It overflows."}]:
        await it.converse()
        send_back(it, **messages)
    await it.converse()
    send_back(it, repair="test_new fails.")
    await it.converse()

    before, _, now = it.told().partition("<instructions_to_act_on_now>")
    assert "It overflows." in before and "test_new fails." in now
    assert "test_old" not in it.told()

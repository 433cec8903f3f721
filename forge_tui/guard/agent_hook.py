"""The hook that an agent's host calls when a turn starts, and when the agent stops.

Most turns change nothing, and imports are most of what those cost. So each step imports what it alone needs.
"""

import os
import sys
from contextlib import suppress

from forge_tui.base.child_env import IN_SIDECAR
from forge_tui.base.errors import ForgeError
from forge_tui.base.file_lock import try_lock
from forge_tui.base.git import Repo, find_repo_or_none
from forge_tui.guard.agents import NAME, HookCall, HookReply, encode_reply, fault_text, not_checked, read_call
from forge_tui.guard.turn import CheckoutState, Turn, TurnStore, checkout_state

_PROMPT_CHARACTERS = 20_000
_NEVER_JUDGED = f"{NAME}: THE LAST TURN IS NOT CHECKED, since it was cut short. To check it, run `forge-tui prove`."


def run_agent_hook(host: str) -> None:
    """Answers the call on stdin. A fault of ours is shown to the person, and never holds the agent up."""
    if os.environ.get(IN_SIDECAR):  # That run has a gate of its own.
        return
    try:
        reply = answer_call(read_call(host, sys.stdin.buffer.read()))
    except Exception as error:
        reply = not_checked(fault_text(error), is_alarm=False)
    if reply.to_person:
        print(reply.to_person, file=sys.stderr)
    if encoded := encode_reply(host, reply):
        print(encoded)


def answer_call(call: HookCall) -> HookReply:
    repo = _repo_of(call) if call.is_start or call.is_stop else None
    if not repo:
        return HookReply()
    store = TurnStore(repo, call.session)
    with store.open_lock() as lock:
        if not try_lock(lock.fileno()):  # The guard is installed twice, such as by the plugin too.
            return HookReply()
        return _start(repo, store, call) if call.is_start else _stop(repo, store, call)


def _repo_of(call: HookCall) -> Repo | None:
    """Returns the checkout in which the turn began, though the agent may have changed folder since."""
    first = None
    for repo in filter(None, map(find_repo_or_none, call.folders)):
        if call.is_start or TurnStore(repo, call.session).read():
            return repo
        first = first or repo
    return first


def _start(repo: Repo, store: TurnStore, call: HookCall) -> HookReply:
    last = store.read()
    is_same_turn = last and (NAME in call.prompt or (call.turn_id and call.turn_id == last.id))
    if last and last.is_open and is_same_turn:  # Some hosts send our own words, or a steer, as a prompt.
        return HookReply()
    store.delete()  # If what follows fails, no old base may stand for this turn's.
    turn = _new_turn(repo, checkout_state(repo), last or store.latest_of_any_session())
    store.write(turn._replace(id=call.turn_id, prompt=call.prompt[:_PROMPT_CHARACTERS], is_open=True))
    was_cut_short = last and last.is_open and last.files_stamp != turn.files_stamp
    return HookReply(_NEVER_JUDGED if was_cut_short else "")


def _new_turn(repo: Repo, state: CheckoutState, last: Turn | None) -> Turn:
    """Returns a turn that starts now. What `last` recorded is used again where its stamps still hold."""
    from forge_tui.guard.terms_stamp import terms_stamp

    if not state.head:
        raise ForgeError("This repository has no commits.", "Commit once, and later turns are checked.")
    if state.is_clean:
        base = state.head
    elif last and last.files_stamp == state.stamp:
        base = last.base
    else:
        from forge_tui.prove.subject import since

        base = since(repo, state.head, "HEAD").tree
    stamp = terms_stamp(repo)
    if last and last.terms_stamp == stamp:
        return Turn(base, state.stamp, last.terms, stamp, head=state.head)
    from forge_tui.prove.terms import current_terms

    return Turn(base, state.stamp, current_terms(repo).encode(), stamp, head=state.head)


def _stop(repo: Repo, store: TurnStore, call: HookCall) -> HookReply:
    turn, state = store.read(), checkout_state(repo)
    if not turn:
        return not_checked("Its start was not recorded. To check it, run `forge-tui prove`.", is_alarm=False)
    if state.stamp == turn.files_stamp and not turn.run_id:
        store.write(turn._replace(is_open=False))
        return HookReply()
    if state.stamp == turn.doubted_stamp:
        reply = HookReply(turn.notice)
    else:
        from forge_tui.guard.verdict import judge_turn

        reply, turn = judge_turn(repo, turn, call, state.stamp)
    if reply.to_agent:
        store.write(turn._replace(is_open=True))
        return reply
    # An agent can wake again with no prompt, as when a background job ends.
    store.delete()
    with suppress(ForgeError):  # The next start meets it again, and says so.
        store.write(_new_turn(repo, state, turn))
    return reply

import asyncio

import pytest

from forge_tui.providers.stream_batcher import StreamBatcher


async def response(*chunks, then=None):
    for chunk in chunks:
        if chunk:
            yield chunk
        else:
            await asyncio.sleep(0)
    if then:
        await then()


async def silence():
    await asyncio.Event().wait()


async def lost():
    raise ConnectionError


async def test_chunks_that_are_at_hand_come_as_one_and_none_waits_for_a_later_one():
    pieces = []
    await StreamBatcher(lambda piece: bool(pieces.append(piece))).read(response(b"a", b"b", None, b"c"))
    assert pieces == [b"ab", b"c"]


@pytest.mark.parametrize("then", [silence, lost])
async def test_a_whole_reply_stands_whatever_the_connection_does_next(then):
    pieces = []
    await StreamBatcher(lambda piece: not pieces.append(piece)).read(response(b"end", then=then))
    assert pieces == [b"end"]


async def test_a_fault_in_the_reply_is_raised_though_the_server_falls_silent():
    with pytest.raises(ValueError, match="junk"):
        await StreamBatcher(int).read(response(b"junk", then=silence))


async def test_what_came_before_a_lost_connection_is_kept():
    pieces = []
    with pytest.raises(ConnectionError):
        await StreamBatcher(lambda piece: bool(pieces.append(piece))).read(response(b"a", then=lost))
    assert pieces == [b"a"]

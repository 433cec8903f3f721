from base64 import b64decode

import pytest

from forge_tui.agent.images import image_blocks
from forge_tui.base.images import MAX_IMAGE_BYTES, MAX_IMAGES
from forge_tui.journal import events as ev
from tests.support.agents import talk  # noqa: F401
from tests.support.mock_anthropic import say

PNG = b"\x89PNG\r\n\x1a\n" + bytes(40)


def sources(blocks):
    return [block["source"] for block in blocks if block["type"] == "image"]


@pytest.mark.parametrize(
    "text",
    ["like my\\ shot.PNG.", '@"my shot.PNG" please', "see ('{root}/my shot.PNG')", "it's `my shot.PNG`, isn't it"],
)
def test_an_image_is_attached_however_its_path_is_written(tmp_path, text):
    (tmp_path / "my shot.PNG").write_bytes(PNG)
    (source,) = sources(image_blocks(text.format(root=tmp_path), tmp_path))
    assert (source["media_type"], b64decode(source["data"])) == ("image/png", PNG)


def test_the_bytes_decide_the_type_and_what_cannot_go_is_named(tmp_path):
    (tmp_path / "photo.png").write_bytes(b"\xff\xd8\xff\xe0")
    (tmp_path / "notes.png").write_text("password")
    (tmp_path / "huge.png").write_bytes(PNG + bytes(MAX_IMAGE_BYTES))
    blocks = image_blocks("photo.png ./photo.png notes.png huge.png and make logo.png ~nobody-here/x.png", tmp_path)
    assert [source["media_type"] for source in sources(blocks)] == ["image/jpeg"]
    assert [block["text"] for block in blocks[2:]] == [
        "The image notes.png is not attached: it is not a PNG, JPEG, GIF or WebP image.",
        "The image huge.png is not attached: it is larger than 3.75 MB.",
    ]


def test_a_message_takes_only_so_many(tmp_path):
    names = [f"{number}.png" for number in range(MAX_IMAGES + 1)]
    for name in names:
        (tmp_path / name).write_bytes(PNG)
    assert len(sources(image_blocks(" ".join(names), tmp_path))) == MAX_IMAGES


async def test_images_in_the_request_and_in_later_words_reach_the_model_without_forcing_a_compaction(talk, repo):  # noqa: F811
    repo.write({"before.png": PNG, "after.png": PNG + bytes(2_000_000)})
    chat = talk([say("I see it.")], [say("And that.")])
    chat.run.state.request = "Look at before.png"
    await chat.converse()
    chat.run.emit(ev.Steered("now @after.png"))
    await chat.converse()
    first, _, second = chat.api.requests[-1]["messages"]
    assert [len(sources(turn["content"])) for turn in (first, second)] == [1, 1]
    assert len(chat.api.requests) == 2

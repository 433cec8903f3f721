import json
from base64 import b64decode
from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from forge_tui.agent.tools.files.notebook import open_notebook
from forge_tui.agent.tools.files.replacing import replace_text
from forge_tui.base.errors import ForgeError
from forge_tui.journal.state import NoteEntry
from tests.support.toolbox import ToolHarness, add_worktree, command, real_sandbox

PNG = b64decode("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==")
PDF = b"""%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj
2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj
4 0 obj<</Length 35>>stream
BT /F1 12 Tf (Fees are waived) Tj ET
endstream endobj
trailer<</Root 1 0 R>>
startxref
0
%%EOF"""  # noqa: E501


def notebook(*sources):
    outputs = [{"data": {"image/png": "QUJD" * 500, "text/plain": ["<Figure>"]}, "output_type": "display_data"}]
    cells = [
        {"cell_type": "code", "execution_count": 1, "id": f"c{at}", "metadata": {}, "outputs": outputs, "source": text}
        for at, text in enumerate(source.splitlines(keepends=True) for source in sources)
    ]
    document = {"cells": cells, "metadata": {"kernel": "python3"}, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(document, indent=1, ensure_ascii=False) + "\n"


def read(path, **arguments):
    return "read_file", {"path": path, **arguments}


def search(pattern, **arguments):
    return "search_text", {"pattern": pattern, **arguments}


def edit(path, old, new):
    return "edit_file", {"path": path, "old_text": old, "new_text": new}


async def test_a_screenshot_in_the_scratch_folder_reaches_the_model_and_the_person_is_told_where(repo):
    repo.commit({"logo.png": PNG})
    desk = ToolHarness(repo, add_worktree(repo), sandbox=real_sandbox())
    *results, escape = await desk.calls(
        ("write_file", {"path": "$SCRATCH/shoot.sh", "content": 'cp logo.png "$SCRATCH/shot.png"'}),
        command("bash $SCRATCH/shoot.sh; ln -s ../journal.jsonl $SCRATCH/link"),
        read("$SCRATCH/shot.png"),
        ("list_files", {"path": "$SCRATCH"}),
        read("$SCRATCH/link"),
    )
    assert not any(result.failed for result in results) and "shot.png" in results[-1].output
    assert escape.summary == "refused"
    *answers, label, image = desk.unit.messages[-1]["content"]
    assert {block["type"] for block in answers} == {"tool_result"} and "shot.png" in label["text"]
    assert b64decode(image["source"]["data"]) == PNG
    (note,) = [entry.text for entry in desk.run.state.entries if isinstance(entry, NoteEntry)]
    assert note.endswith(str(desk.run.folder / "scratch"))


async def test_a_tall_image_is_scaled_and_a_damaged_one_is_not_sent(repo):
    Image.new("RGBA", (100, 10_000)).save(repo.root / "page.png")
    repo.write({"torn.png": PNG[:45]})
    tall, torn = await ToolHarness(repo).calls(read("page.png"), read("torn.png"))
    assert Image.open(BytesIO(b64decode(tall.images[1]["source"]["data"]))).size == (20, 2000)
    assert "100×10000" in tall.output and "scaled" in tall.output
    assert "damaged" in torn.output and not torn.images


async def test_a_match_far_into_a_long_line_is_shown(repo):
    repo.write({"bundle.js": "var é=1;" * 900 + "var retryLimit=7;" + "var b=2;" * 900 + "\nnext\n"})
    (found,) = await ToolHarness(repo).calls(search("retryLimit", context=1))
    assert "retryLimit=7" in found.output and "left out" in found.output and found.output.endswith("2\tnext")
    assert len(found.output) < 450


async def test_text_that_is_not_utf8_is_decoded_and_said_to_be(repo):
    fee = "// 计算每个订单的运费\nint fee;\n".encode("gbk")
    repo.write({"fee.c": fee, "hi.py": "# Привет, как дела\n".encode("cp1251"), "cut": "naïve é".encode() + b"\xff"})
    guessed, named, wrong, found, cut = await ToolHarness(repo).calls(
        read("fee.c"), read("fee.c", encoding="gbk"), read("fee.c", encoding="nope"), search(", "), read("cut")
    )
    assert "not UTF-8" in guessed.output and "gb18030" in guessed.output
    assert "运费" in named.output and wrong.failed
    assert "1\t# Привет" in found.output and "guess" in found.output
    assert "naïve é\\xff" in cut.output and "not valid UTF-8" in cut.output


async def test_a_utf16_file_is_read_searched_and_edited_in_its_encoding(repo):
    repo.write({"app.rc": "\ufeffname=Müller\r\n".encode("utf-16-be")})
    shown, everywhere, named, edited = await ToolHarness(repo).calls(
        read("app.rc"), search("Müller"), search("Müller", path="app.rc"), edit("app.rc", "Müller", "Groß")
    )
    assert "1\tname=Müller" in shown.output and "1\tname=Müller" in named.output
    assert "only if path names it: app.rc" in everywhere.output and "+\ufeffname=Groß" in edited.diff
    assert (repo.root / "app.rc").read_bytes() == "\ufeffname=Groß\r\n".encode("utf-16-be")


async def test_a_pdf_gives_its_text_or_the_reason_why_not(repo):
    repo.write({"terms.pdf": PDF, "torn.pdf": PDF[:60]})
    whole, torn, edited = await ToolHarness(repo).calls(
        read("terms.pdf"), read("torn.pdf"), edit("terms.pdf", "F", "G")
    )
    assert "2\tFees are waived" in whole.output and "endobj" not in whole.output
    assert "damaged" in torn.output and edited.failed


async def test_a_notebook_is_read_searched_and_edited_by_cell(repo):
    repo.write({"a.ipynb": notebook('rate = 1\nprint("rate")', "plot()", "drop()")})
    shown, found, output, *edits = await ToolHarness(repo).calls(
        read("a.ipynb"),
        search("plot"),
        edit("a.ipynb", "[output of cell 2]\n", "[output of cell 2]\nmore"),
        edit("a.ipynb", '1\nprint("rate")', '2\nprint("new")'),
        edit("a.ipynb", "[cell 3: code]\ndrop()", "[new cell: markdown]\n# Über"),
        edit("a.ipynb", '"python3"', '"julia"'),
    )
    assert '3\tprint("rate")' in shown.output and "QUJD" not in shown.output
    assert "8\tplot()" in shown.output and "8\tplot()" in found.output
    assert output.failed and not any(result.failed for result in edits)
    after = json.loads((repo.root / "a.ipynb").read_text())
    changed, kept, added = after["cells"]
    assert (changed["source"], changed["outputs"], changed["id"]) == (["rate = 2\n", 'print("new")'], [], "c0")
    assert kept["outputs"] and after["metadata"] == {"kernel": "julia"}
    assert added["source"] == ["# Über"] and added.keys() == {"cell_type", "id", "metadata", "source"}


@given(st.lists(st.text('a é\n\r"[]\\'), max_size=4))
def test_a_notebook_whose_text_is_unchanged_keeps_every_byte(sources):
    content = notebook(*sources).encode()
    opened = open_notebook("a.ipynb", content)
    assert opened.with_text(opened.text) == content


@pytest.mark.parametrize(
    ("real", "sent", "named"),
    [
        ("total = 1\u00a0+ 2", "total = 1 + 2", "U+00A0 NO-BREAK SPACE where you sent U+0020"),
        ("if user\u200b.is_admin and ready:", "user.is_admin", "U+200B ZERO WIDTH SPACE"),
        ("say('it’s')", "say('it's')", "RIGHT SINGLE QUOTATION MARK"),
        ("name\t= 1", "name = 1", "U+0009 TAB"),
        ("cafe\u0301 = 1", "caf\u00e9 = 1", "composes its accents"),
    ],
)
def test_a_failed_edit_names_the_difference_that_cannot_be_seen(real, sent, named):
    with pytest.raises(ForgeError, match="Line 2 only looks the same") as raised:
        replace_text(f"first\n{real}\nlast\n", sent, "new")
    assert named in str(raised.value)

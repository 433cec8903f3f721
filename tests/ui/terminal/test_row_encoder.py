import pyte
from hypothesis import given
from hypothesis import strategies as st
from rich.color import ColorSystem
from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from forge_tui.ui.terminal.row_encoder import encode_rows

STYLES = ["#aabbcc on #112233", "bold #ffffff on #112233", "reverse #ff0000 on #112233", "italic underline", "on red"]
SEGMENTS = st.builds(
    Segment, st.sampled_from(["a", " ", " " * 20, "b" + " " * 15]), st.sampled_from(STYLES).map(Style.parse)
)


def cells(text):
    """Returns what can be seen of each cell. A plain space shows only its background."""
    screen = pyte.Screen(130, 1)
    pyte.Stream(screen).feed(text)
    row = (screen.buffer[0][x] for x in range(130))
    return [cell.bg if cell.data == " " and not (cell.reverse or cell.underscore) else cell for cell in row]


@given(st.lists(SEGMENTS, max_size=6))
def test_the_short_encoding_draws_what_textuals_own_does(segments):
    strip = Strip(segments)
    expected = cells(strip.render(Console(color_system="truecolor")))
    assert cells(encode_rows([(0, strip)], 0, 0, ColorSystem.TRUECOLOR)) == expected

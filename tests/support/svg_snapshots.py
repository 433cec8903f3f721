"""Pictures of the screen, as SVG that is a tenth the size of Textual's own."""

import time
from collections import Counter
from html import escape
from pathlib import Path

from rich.segment import Segment

SNAPSHOTS = Path(__file__).parents[2] / "snapshots"
PATIENCE = 15
WIDTH, HEIGHT = 9, 18  # Of a cell.
FONT = "text{font:15px 'DejaVu Sans Mono',Menlo,Consolas,monospace;white-space:pre}"


class SvgSnapshots:
    """A picture that is new is written to snapshots/, and one that has changed to `folder`."""

    def __init__(self, ui, folder):
        self._ui, self._folder, self._changed = ui, folder, []

    async def take(self, name, *texts):
        await self._ui.sees(*texts)
        await self._ui.pilot.pause()
        path = SNAPSHOTS / "{}-{}x{}.svg".format(name, *self._ui.app.size)
        expected = path.read_text(encoding="utf-8") if path.exists() else ""
        # Any part of the screen may still be waiting for a thread. Once the test has failed, there is no need to wait.
        deadline = time.monotonic() + (PATIENCE if expected and not self._changed else 0)
        while (svg := picture(self._ui.strips)) != expected and time.monotonic() < deadline:
            await self._ui.pilot.pause(0.02)
        if svg != expected:
            (self._folder / path.name if expected else path).write_text(svg, encoding="utf-8")
            self._changed.append(path.name)

    def compare(self):
        assert not self._changed, f"New or changed: {self._changed}. The changed ones are in {self._folder}"


def picture(strips):
    runs = [(y, *run) for y, strip in enumerate(strips) for run in _runs(strip)]
    page = Counter(paper for *_, paper in runs).most_common(1)[0][0]
    classes, shapes, texts = {}, [], []
    for y, x, segment, look, paper in runs:
        if paper != page:
            size = f'width="{segment.cell_length * WIDTH}" height="{HEIGHT}"'
            shapes.append(f'<rect x="{x * WIDTH}" y="{y * HEIGHT}" {size} fill="{paper}"/>')
        if words := segment.text.strip(" "):
            x += len(segment.text) - len(segment.text.lstrip(" "))
            name = classes.setdefault(look, f"c{len(classes)}")
            place = f'x="{x * WIDTH}" y="{y * HEIGHT + 14}"'
            length = f' textLength="{cells * WIDTH}"' if (cells := Segment(words).cell_length) > 3 else ""
            texts.append(f'<text class="{name}" {place}{length}>{escape(words, quote=False)}</text>')
    box = f"0 0 {strips[0].cell_length * WIDTH} {len(strips) * HEIGHT}"
    styles = "".join(f".{name}{{{look}}}" for look, name in classes.items())
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{box}" xml:space="preserve">'
    backdrop = f'<rect width="100%" height="100%" fill="{page}"/>'
    return "\n".join([opening, f"<style>{FONT}{styles}</style>", backdrop, *shapes, *texts, "</svg>\n"])


def _runs(strip):
    """Each stretch of one look: its column, its text, its CSS and its background."""
    x = 0
    for segment in strip.simplify():
        style = segment.style
        ink, paper = (colour.get_truecolor().hex if colour else "#000" for colour in (style.color, style.bgcolor))
        ink, paper = (paper, ink) if style.reverse else (ink, paper)
        look = f"fill:{ink}" + ";font-weight:bold" * bool(style.bold) + ";font-style:italic" * bool(style.italic)
        yield x, segment, look, paper
        x += segment.cell_length

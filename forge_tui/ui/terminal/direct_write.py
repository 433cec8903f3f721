"""A way to the terminal that passes by Textual's compositor, which takes longer over a row than drawing it does."""

from collections.abc import Iterable

from textual._ansi_sequences import SYNC_END, SYNC_START
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget


def write_rows(widget: Widget, rows: Iterable[tuple[int, Strip]]) -> bool:
    """Whole rows of the widget, by their numbers. False, with nothing written, unless all of it is in plain sight."""
    app = widget.app
    if not (app._driver and app.is_running and not app._batch_count and (region := _uncovered_region(widget))):
        return False
    text = "".join([f"{_move_to(region.x, region.y + y)}{strip.render(app.console)}" for y, strip in rows])
    text += _move_to(*app.cursor_position)  # An input method's window follows the cursor.
    app._driver.write(f"{SYNC_START}{text}{SYNC_END}" if app._sync_available else text)
    return True


def _uncovered_region(widget: Widget) -> Region | None:
    front_to_back = widget.app.screen._compositor.visible_widgets
    if widget not in front_to_back:
        return None
    region, clip = front_to_back[widget]
    for other, (covered, _) in front_to_back.items():
        if other is widget or covered.overlaps(region):
            break
    return region if other is widget and clip.contains_region(region) else None


def _move_to(x: int, y: int) -> str:
    return f"\x1b[{y + 1};{x + 1}H"

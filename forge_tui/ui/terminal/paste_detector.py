"""Telling a paste from typing, in terminals that do not mark their pastes."""

from textual import events

_LINE_ENDS = ("enter", "ctrl+j")
_GAP = 0.012  # Seconds. No hand types two keys this close together.
_GAP_IN_A_PASTE = 0.1  # A long one arrives in parts.
_MOST_KEYS_AFTER_TAB = 8


class PasteDetector:
    """Turns a burst of keys into a paste. Enter and Tab are held for a moment, to see whether more text follows.

    A line and its Enter, arriving together with nothing behind them, are still sent.
    """

    def __init__(self) -> None:
        self.held: list[events.Key] = []
        self._last_at = float("-inf")
        self._follows_text = self._has_lines = False

    @property
    def patience(self) -> float:
        """How long to wait for another key."""
        return _GAP_IN_A_PASTE if self._has_lines else _GAP

    def take(self, event: events.InputEvent | events.Paste) -> list[events.Event]:
        """Takes one event, and returns those that can be passed on now."""
        if not isinstance(event, events.Key) or not (event.is_printable or event.key in (*_LINE_ENDS, "tab")):
            return [*self.release(), event]
        is_close = event.time - self._last_at <= self.patience
        self._last_at = event.time
        ready = [] if is_close else self.release()
        if self.held:
            self._has_lines |= self.held[-1].key in _LINE_ENDS
        elif event.is_printable:
            return [*ready, event]
        else:
            self._follows_text = is_close
        self.held.append(event)
        return ready

    def release(self) -> list[events.Event]:
        keys, self.held = self.held, []
        is_paste = self._has_lines or len(keys) > (1 if self._follows_text else _MOST_KEYS_AFTER_TAB)
        self._has_lines = False
        return [events.Paste("".join(key.character or "" for key in keys))] if is_paste else [*keys]

"""The bell and desktop notifications, for a person who may be looking elsewhere."""

from textual.app import App

from forge_tui.base.text import one_line
from forge_tui.ui.state.session import CockpitSession
from forge_tui.ui.terminal.textual_compat import terminal_of


class Alerts:
    """Alerts once for each question, and once when a run stops while nobody is watching it."""

    def __init__(self) -> None:
        self._asked: set[tuple[str, str]] = set()
        self._going: set[str] = set()

    def update(self, app: App[None], session: CockpitSession, way: str, *, is_watched: bool) -> None:
        """Sends any new alerts. `way` is the `notifications` preference."""
        runs = {run.id: run for run in session.runs.values() if run.status == "running"}
        asked = {(run.id, question) for run in runs.values() for question in run.questions}
        watched = {session.state.id} if session.state and is_watched else set()
        news = [(run_id, "needs you") for run_id, _ in asked - self._asked]
        ended = (session.runs[run_id] for run_id in self._going - runs.keys() - watched if run_id in session.runs)
        news += [(run.id, run.status) for run in ended]
        self._asked, self._going = asked, set(runs)
        if news and way != "off":
            app.bell()
        if news and way == "desktop" and (terminal := terminal_of(app)):
            run_id, what = news[0]
            # The terminal shows it, so it works over SSH too. One that does not know the sequence ignores it.
            terminal.write(f"\x1b]9;forge-tui {what}: {one_line(session.runs[run_id].request, 80)}\x07")

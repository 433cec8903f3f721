"""What commands and the palette may use of the application and its main screen, which import them in turn."""

from typing import Protocol

from forge_tui.base.git import Repo
from forge_tui.ui.panes.layout import PaneLayout
from forge_tui.ui.prompt.field import Prompt
from forge_tui.ui.state.session import CockpitSession
from forge_tui.ui.widgets.base_app import BaseApp


class MainScreenParts(Protocol):
    session: CockpitSession
    prompt: Prompt
    panes: PaneLayout

    def say(self, text: str, *, is_problem: bool = False) -> None: ...
    def action_command(self, line: str) -> None: ...
    async def look_for_live_runs(self) -> None: ...
    async def focus_timeline_or_prompt(self) -> None: ...


class CockpitBase(BaseApp, inherit_bindings=False):
    repo: Repo
    main: MainScreenParts

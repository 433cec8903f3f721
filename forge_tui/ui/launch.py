"""Opening the cockpit, in the order that gets a prompt on screen soonest."""

import gc
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

from forge_tui.base.git import find_repo
from forge_tui.journal.orders import Order


def open_cockpit(folder: Path, *, resume: bool = False, first: Order | str | None = None) -> None:
    """Runs the cockpit until it is quit.

    `first` is an order or a /command to begin with. Outside a repository, it raises before the screen is touched.
    """
    gc.disable()  # Imports make no garbage, and collecting would walk all that they made, again and again.
    with ThreadPoolExecutor(1) as pool:
        finding = pool.submit(find_repo, folder)
        _import_textual()
        from forge_tui.ui.app.cockpit import CockpitApp
    repo = finding.result()
    if resume:
        from forge_tui.ui.state.replay import read_latest_run
    cockpit = CockpitApp(repo, read_latest_run(repo) if resume else None, first)
    gc.freeze()
    gc.set_threshold(5000, 3, 3)  # Textual's strips are cycles, and most are old by the time they are dropped.
    gc.enable()
    sys.setswitchinterval(0.001)  # Keys are read, and frames written, by threads that would each wait 5 ms.
    cockpit.run()
    if cockpit.return_code:
        raise SystemExit(cockpit.return_code)
    if exit_message := cockpit.main.session.exit_message:
        print(exit_message)
    if cockpit.main.has_kept_draft:
        print("Your draft is kept. To get it back: forge-tui, then Up")


def _import_textual() -> None:
    """Imports Textual with a high frame rate, or a key could wait 16 ms. Child processes do not inherit the rate."""
    chosen = "TEXTUAL_FPS" in os.environ
    os.environ.setdefault("TEXTUAL_FPS", "250")
    import_module("textual.app")
    if not chosen:
        del os.environ["TEXTUAL_FPS"]

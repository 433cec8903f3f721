"""Opening the cockpit from the command line. A front end is imported only once it is known to be wanted."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from forge_tui.base.errors import ForgeError

if TYPE_CHECKING:
    from forge_tui.journal.orders import Order


def open_cockpit_here(*, resume: bool = False, plain: bool = False) -> int:
    try:
        if plain:
            from forge_tui.plain.repl import open_repl

            open_repl(Path.cwd(), resume=resume)
        else:
            open_cockpit_in(Path.cwd(), resume=resume)
    except (ForgeError, OSError) as error:
        from forge_tui.plain.output import print_error

        return print_error(error)
    return 0


def open_cockpit_in(folder: Path, *, resume: bool = False, first: "Order | str | None" = None) -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        from forge_tui.base.git import find_repo

        find_repo(folder)  # If that is wrong too, it is the more useful thing to hear.
        raise ForgeError("The cockpit needs a terminal.", "In a script, use `forge-tui run` or `forge-tui demo --yes`.")
    from forge_tui.ui.launch import open_cockpit

    open_cockpit(folder, resume=resume, first=first)

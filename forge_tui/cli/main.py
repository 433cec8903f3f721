"""The entry point. Each path imports only what it needs, since start-up time is mostly imports."""

import gc
import os
import sys


def main() -> None:
    gc.disable()  # Imports make no garbage. Whatever runs for long turns it on again.
    if sys.argv[1:] in ([], ["--continue"]) and "_FORGE_TUI_COMPLETE" not in os.environ:
        from forge_tui.cli.cockpit import open_cockpit_here

        sys.exit(open_cockpit_here(resume=bool(sys.argv[1:])))
    if sys.argv[1:3] == ["guard", "hook"]:
        from forge_tui.cli.guard_hook import run_hook

        sys.exit(run_hook(sys.argv[3:]))
    from forge_tui.cli.click_group import group

    group(prog_name="forge-tui")

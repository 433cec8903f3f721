"""Reading the appearance from its files. A broken file is reported, and its default is used."""

from contextlib import suppress
from pathlib import Path

from forge_tui.base.errors import ForgeError
from forge_tui.prefs.load import LOCAL_FILE, PROJECT_FILE, load_prefs, user_file
from forge_tui.ui.appearance import Appearance
from forge_tui.ui.appearance.keymap import keymap_file, read_keymap
from forge_tui.ui.appearance.themes import default_theme, read_theme, theme_files


def read_appearance(root: Path) -> Appearance:
    chosen = load_prefs(root, trusted=False).prefs.ui
    looks = Appearance(default_theme(), {}, list(chosen.header), chosen.diff, chosen.mouse, [])
    try:
        looks.theme = read_theme(chosen.theme)
    except (ForgeError, OSError) as error:
        looks.problems.append(f"{error} The default theme is in use.")
    try:
        looks.keys = read_keymap()
    except (ForgeError, OSError) as error:
        looks.problems.append(f"{error} The default keys are in use.")
    return looks


def fingerprint(root: Path) -> dict[Path, tuple[int, int]]:
    """Returns a value that changes whenever one of the appearance's files is saved."""
    stamps = {}
    for path in (user_file(), root / PROJECT_FILE, root / LOCAL_FILE, keymap_file(), *theme_files().values()):
        with suppress(OSError):
            status = path.stat()
            stamps[path] = (status.st_ctime_ns, status.st_size)
    return stamps

"""The Seatbelt profile of macOS, and the stand-in HOME that goes with it."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from forge_tui.sandbox.confinement import Confinement, PathRight, right_at

_BASE = (
    "(version 1) (allow default) (deny network*) (deny file-write*)",
    "(deny appleevent-send) (deny lsopen) (deny job-creation) (deny signal) (allow signal (target same-sandbox))",
    '(deny mach-lookup (global-name "com.apple.SecurityServer") (global-name "com.apple.dnssd.service"))',
    '(allow file-write* (regex #"^/dev/(null|zero|ptmx|stdout|stderr|dtracehelper|fd/[0-9]+)$"))',
    # The extension marks the terminals that were opened inside the sandbox, so the user's own stay closed.
    '(allow file-write* (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))',
    # `localhost` matches neither the wildcard address nor the JVM's ::ffff:127.0.0.1, and no other host can be named.
    '(allow network-bind network-inbound (local ip "*:*"))',
    '(allow network-outbound (remote ip "localhost:*"))',
)
_TEMPLATES: dict[PathRight, str] = {
    "read": "(allow file-read-data {0}) (deny file-write* {0})",
    "write": "(allow file-read-data file-write* network* {0})",
    "hidden": "(deny file-read-data file-write* network* {0})",
}
# Whatever TMPDIR says, mktemp and Apple's developer tools write to the account's temporary folder, and bash 3.2 puts
# here-documents in the system's. Only names of their shape are opened, since other programs keep files there too.
_RANDOM = "[A-Za-z0-9]" * 8
_FIXED_TEMPORARY_FILES = (
    f"^/private/var/folders/[^/]+/[^/]+/T/(xcrun_db[^/]*|TemporaryItems|[^/]*[.]{_RANDOM}+)(/.*)?$",
    "^/private(/var)?/tmp/sh-(thd|np)[^/]*$",
)
_TEMPORARY_FOLDER_DEPTH = len(Path("/private/var/folders/xx/yyyy/T").parts)
_FOLDERS_OF_SETTINGS = ("CARGO_HOME", "XDG_CONFIG_HOME")


def arguments(rights: Sequence[tuple[Path, PathRight]], private: Path, folder: Path) -> list[str]:
    """Returns the arguments of sandbox-exec, for `rights` that are sorted by depth.

    The last rule that matches wins. Paths go in as parameters, so none can be read as part of the profile.
    """
    words: list[str] = []

    def parameter(path: Path) -> str:
        name = f"PATH{len(words) // 2}"
        words.extend(["-D", f"{name}={path}"])
        return f'(param "{name}")'

    def rules_for(entries: Sequence[tuple[Path, PathRight]]) -> list[str]:
        return [_TEMPLATES[right].format(f"(subpath {parameter(path)})") for path, right in entries]

    outer = [entry for entry in rights if len(entry[0].parts) <= _TEMPORARY_FOLDER_DEPTH]
    rules = [*_BASE, *rules_for(outer)]
    rules += [f'(allow file-read-data file-write* (regex #"{pattern}"))' for pattern in _FIXED_TEMPORARY_FILES]
    rules += rules_for([*rights[len(outer) :], (private / "home", "read"), (private / "tmp", "write")])
    # Tools list the folders above their own to find a project's root. That shows names, and no contents.
    rules += [f"(allow file-read-data (literal {parameter(above)}))" for above in folder.parents]
    return [*words, "-p", "\n".join(rules)]


def variables(confinement: Confinement, inherited: Mapping[str, str]) -> dict[str, str]:
    """Returns the variables that a command needs under Seatbelt. Blocks."""
    home, stand_in = Path(os.path.realpath(Path.home())), confinement.private / "home"
    if right_at(home, confinement.rights) == "hidden":
        _fill_home(stand_in, home, confinement)
    else:
        stand_in = home
    # No rule can let a dual-stack socket connect to ::ffff:127.0.0.1, and the JVM does not read HOME.
    java = f'-Djava.net.preferIPv4Stack=true -Duser.home="{stand_in}" -Djava.io.tmpdir="{confinement.private}/tmp"'
    found = {"HOME": str(stand_in), "JAVA_TOOL_OPTIONS": f"{java} {inherited.get('JAVA_TOOL_OPTIONS', '')}".strip()}
    for name in inherited.keys() & _FOLDERS_OF_SETTINGS:
        place = Path(os.path.realpath(inherited[name]))
        if place.is_relative_to(home):
            found[name] = str(stand_in / place.relative_to(home))
    return found


def _fill_home(stand_in: Path, home: Path, confinement: Confinement) -> None:
    """Fills the stand-in HOME with links to what is shown.

    Seatbelt can only refuse a file, and git or Maven stop at settings that are refused.
    """
    stand_in.mkdir(parents=True, exist_ok=True)
    shown = {path: str(path) for path, right in confinement.rights.items() if right != "hidden"}
    targets = shown | {link: os.path.realpath(link) for link in confinement.links}
    targets |= {path: str(copy) for path, copy in confinement.write_stand_ins().items()}
    # The deepest go first, so that nothing is ever made through a link.
    for path in sorted(targets, key=lambda path: -len(path.parts)):
        if home not in path.parents or any(above in shown for above in path.parents if home in above.parents):
            continue
        link = stand_in / path.relative_to(home)
        if os.path.realpath(link.parent) == str(link.parent):
            with suppress(FileExistsError):  # It is there from an earlier command.
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(targets[path])

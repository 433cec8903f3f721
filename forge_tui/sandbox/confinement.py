"""What a sandbox is asked to enforce."""

import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path
from sys import platform
from typing import Literal, NamedTuple

from forge_tui.base.digests import digest

PathRight = Literal["read", "write", "hidden"]


class Confinement(NamedTuple):
    """What one command may reach.

    Everything can be read and nothing written, except as `rights` say. Paths are real, and the deepest one wins.
    """

    rights: dict[Path, PathRight]
    private: Path  # Holds `tmp`, the command's temporary folder, and the files that stand in for others.
    network: tuple[int, ...] = ()  # From `Sandbox.open_network`.
    links: Mapping[Path, str] = {}  # Links in hidden folders that lead to what is shown, with their targets.
    stand_ins: Mapping[Path, bytes] = {}  # Settings files in hidden folders, without their credentials.
    sealed: Collection[Path] = ()  # Hidden folders in which a write must fail, and not just vanish.

    def write_stand_ins(self) -> dict[Path, Path]:
        """Writes the stand-in files, and returns the copy for each path. Blocks."""
        folder = self.private / "home/.stand-ins"
        folder.mkdir(parents=True, exist_ok=True)
        copies = {path: folder / digest(content) for path, content in self.stand_ins.items()}
        for path, copy in copies.items():
            if not copy.exists():
                copy.write_bytes(self.stand_ins[path])
        return copies


def right_at(path: Path, rights: Mapping[Path, PathRight]) -> PathRight:
    return next((rights[above] for above in (path, *path.parents) if above in rights), "read")


def scratch_parent() -> str:
    """Returns where private folders go. On macOS, TMPDIR would take over half of the 104 bytes of a socket's path."""
    return "/tmp" if platform == "darwin" else tempfile.gettempdir()

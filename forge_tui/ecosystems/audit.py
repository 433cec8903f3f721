"""The audits that a change to the dependencies calls for."""

import re
import shutil
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from forge_tui.ecosystems.ecosystem import Ecosystem
from forge_tui.ecosystems.languages import ECOSYSTEMS
from forge_tui.ecosystems.project import check_in
from forge_tui.ecosystems.roles import Role, classify
from forge_tui.journal.evidence import Check


def audit_checks(changed: Collection[str], root: Path) -> list[Check]:
    """Returns a check for each installed audit tool whose manifest or list of dependencies is in `changed`. Blocks."""
    declaring = [
        PurePosixPath(path) for path in sorted(changed) if classify(path) in (Role.MANIFEST, Role.DEPENDENCIES)
    ]
    found = (_audit_of(ecosystem, path, root) for path in declaring for ecosystem in ECOSYSTEMS)
    return [replace(check, origin="detected") for check in dict.fromkeys(found) if check]


def _audit_of(ecosystem: Ecosystem, path: PurePosixPath, root: Path) -> Check | None:
    """A workspace is audited from the folder that has its lock file."""
    names = [ecosystem.manifests, ecosystem.dependency_lists, *(re.escape(t.file_name) for t in ecosystem.audit_tools)]
    if not any(re.fullmatch(pattern, path.name) for pattern in names):
        return None
    for folder in path.parents:
        for tool in ecosystem.audit_tools:
            if (root / folder / tool.file_name).is_file() and shutil.which(tool.program):
                name = tool.command.partition(" -")[0].partition(" .")[0]
                return check_in("/".join(folder.parts), name, tool.command, "audit")
    return None

"""Sets what a package.json or a lock file asks for against what is in `node_modules`. Calls block."""

import json
import operator
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from forge_tui.ecosystems.dependencies import Dependency, Installation, Unmet, stale_pins
from forge_tui.ecosystems.runners.layout import text_of

_NAME = r"(?:@[\w.-]+/)?[\w.-]+"
_YARN_PIN = re.compile(rf'^"?({_NAME})@(?!workspace:).*\n  version:? "?([^"\s]+)', re.MULTILINE)
_OTHER_PIN = re.compile(rf"""(?:^  '?/?|\[")({_NAME})@(\d[\w.+-]*)""", re.MULTILINE)
_BOUND = re.compile(r"(\^|~|[<>]=?|=?) *v?((?:\d+|[xX*])(?:\.(?:\d+|[xX*])){0,2})(?:[-+][\w.+-]+)?(?: +|$)")
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_LINKED = ("workspace:", "file:", "link:", "portal:", "catalog:")  # The lock file speaks for a catalog.


def unmet_packages(file: Path, added: list[Dependency], installed: Installation) -> Iterator[Unmet]:
    folders = [folder for folder in file.parents if folder.is_relative_to(installed.root)]

    def version_of(name: str) -> str:
        places = (folder / store for folder in folders for store in ("node_modules", "node_modules/.pnpm/node_modules"))
        text = next(filter(None, (text_of(place / name / "package.json") for place in places)), "")
        return text and str(json.loads(text).get("version", "0"))

    if any((folder / ".pnp.cjs").exists() for folder in folders):  # Yarn then refuses to run on a stale install.
        yield from (Unmet(entry, is_optional=True) for _, entry in added)
        return
    if file.name != "package.json":
        yield from stale_pins(_pins(file), added, version_of)
        return
    for key, entry in added:
        name, wanted = entry[0] + entry[1:].partition("@")[0], entry[1:].partition("@")[2]
        is_optional = key not in ("dependencies", "devDependencies")
        version = version_of(name) if key.lower().endswith("dependencies") else ""
        if not version:
            yield Unmet(entry, is_optional=is_optional)
        elif not wanted.startswith(_LINKED) and not satisfies(version, wanted.rpartition("@")[2]):
            yield Unmet(entry, version)


def satisfies(version: str, wanted: str) -> bool:
    """Returns whether a version is in an npm range. It is not known to be what a tag or an address leads to."""
    for alternative in wanted.split("||"):
        bounds = re.sub(r"(\S+) - (\S+)", r">=\1 <=\2", alternative.strip())
        if not _BOUND.sub("", bounds) and all(_is_within(_numbers(version), *one) for one in _BOUND.findall(bounds)):
            return True
    return False


def _is_within(version: list[int], sign: str, bound: str) -> bool:
    limit = _numbers(bound)
    if sign in _COMPARISONS:
        return bool(_COMPARISONS[sign](version[: len(limit)], limit))
    first_nonzero = next((place for place, number in enumerate(limit, 1) if number), len(limit))
    fixed = {"^": first_nonzero, "~": min(len(limit), 2)}.get(sign, len(limit))
    return version >= limit and version[:fixed] == limit[:fixed]


def _numbers(version: str) -> list[int]:
    return [int(part) for part in re.split(r"[-+xX*]", version)[0].split(".") if part.isdecimal()]


def _pins(lock: Path) -> dict[str, set[str]]:
    text, pins = text_of(lock), defaultdict(set)
    if lock.suffix == ".json":
        packages = json.loads(text).get("packages", {}).items()
        found = [(place.partition("node_modules/")[2], package.get("version")) for place, package in packages]
    else:
        found = (_YARN_PIN if lock.name == "yarn.lock" else _OTHER_PIN).findall(text)
    for name, version in found:
        if name and version:
            pins[name].add(version)
    return pins

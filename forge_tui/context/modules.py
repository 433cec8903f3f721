"""From a name to the files that it means: an import in any language, or a path in a request."""

import posixpath
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Sequence
from os.path import commonpath

from forge_tui.context.files import suffix_of
from forge_tui.context.languages import GRAMMARS

_STANDS_FOR_FOLDER = ("__init__", "index", "mod")
_IMPORTS_FOLDERS = ("go", "cs")
_SOURCE_ROOTS = ("", "src", "lib")
_NEAREST = 3
_SEPARATOR = re.compile(r"::|[./\\]")
_OWN_PROJECT = re.compile(r"^(?:(?:crate|self|super)::)+|^[@~]/")


class _Endings:
    """Paths by every ending of their names. A name starts with an empty part, which stands for the root."""

    def __init__(self) -> None:
        self._waiting: dict[str, list[tuple[list[str], str]]] = defaultdict(list)
        self._paths: dict[tuple[str, ...], list[str]] = defaultdict(list)

    def add(self, name: list[str], path: str) -> None:
        self._waiting[name[-1]].append((name, path))

    def having(self, ending: Sequence[str]) -> list[str]:
        # Most names are never asked for, so their endings are worked out late.
        for name, path in self._waiting.pop(ending[-1], ()):
            for start in range(len(name)):
                self._paths[tuple(name[start:])].append(path)
        return self._paths.get(tuple(ending), [])

    def sharing_most(self, name: list[str], suffix: str = "") -> tuple[int, list[str]]:
        """The paths that share the longest ending with `name`, and how many parts that is."""
        longest: tuple[int, list[str]] = 0, []
        for length in range(1, len(name) + 1):
            paths = self.having(name[-length:])
            if not (paths := [path for path in paths if suffix_of(path) == suffix] if suffix else paths):
                break
            longest = length, paths
        return longest


class Modules:
    """Matches names by their ends, since a language's search path is not known without its build tool."""

    def __init__(self, sorted_paths: Iterable[str]) -> None:
        self.files, self._folders = _Endings(), _Endings()
        self._known: dict[tuple[str, str, str], list[str]] = {}
        for path in sorted_paths:
            suffix = suffix_of(path)
            name = _SEPARATOR.split("/" + (path.rpartition(".")[0] if suffix else path))
            self.files.add(name, path)
            if name[-1] in _STANDS_FOR_FOLDER:
                self.files.add(name[:-1], path)
            if suffix in _IMPORTS_FOLDERS and not path.endswith("_test.go"):
                self._folders.add(name[:-1], path)

    def imported(self, importer: str, imports: Iterable[str]) -> set[str]:
        """Those that are in the repository."""
        folder, suffix = posixpath.dirname(importer), suffix_of(importer)
        paths: set[str] = set()
        for spelled in imports:
            if (folder, suffix, spelled) not in self._known:
                self._known[folder, suffix, spelled] = self._resolve(folder, suffix, spelled)
            paths.update(self._known[folder, suffix, spelled])
        return paths - {importer}

    def _resolve(self, folder: str, suffix: str, spelled: str) -> list[str]:
        if suffix in _IMPORTS_FOLDERS:
            name = _SEPARATOR.split(spelled)
            length, paths = self._folders.sharing_most(name)
            if length > 1:
                return paths
            return self._folders.having(["", name[-1]]) if len(name) > 2 else []
        named_suffix = "" if suffix.startswith("py") else suffix_of(spelled)
        if named_suffix in GRAMMARS:
            spelled = spelled.removesuffix(f".{named_suffix}")
        whole = _name_of(folder, suffix, spelled)
        for name in filter(any, (whole, whole[:-1])):  # The last part may be a symbol in the module.
            # `import json` does not mean some json.py far away, but headers are found along paths that we do not know.
            is_bare = len(name) == 1 and not named_suffix.startswith("h")
            homes = [_SEPARATOR.split(f"/{folder}"), *([root] for root in _SOURCE_ROOTS)] if is_bare else [[]]
            for home in homes:
                paths = self.files.having([*home, *name])
                middle = bisect(paths, f"{folder}/")
                near = [p for p in paths[max(middle - _NEAREST, 0) : middle + _NEAREST] if suffix_of(p) in GRAMMARS]
                if near:
                    return [max(near, key=lambda path: _nearness(path, folder, named_suffix, suffix))]
        return []


def _name_of(folder: str, suffix: str, spelled: str) -> list[str]:
    name = _OWN_PROJECT.sub("", spelled)
    if suffix.startswith("py") and (dots := len(name) - len(name.lstrip("."))):
        name = "./" + "../" * (dots - 1) + name[dots:].replace(".", "/")
    return _SEPARATOR.split(posixpath.normpath(posixpath.join("/", folder, name)) if name.startswith(".") else name)


def _nearness(path: str, folder: str, named_suffix: str, own_suffix: str) -> tuple[bool, bool, int]:
    return suffix_of(path) == named_suffix, suffix_of(path) == own_suffix, len(commonpath([path, folder]))

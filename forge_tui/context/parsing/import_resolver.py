"""From a name to the files that it means: an import in any language, or a path in a request."""

import posixpath
import re
from bisect import bisect, bisect_left
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from forge_tui.context.index.files import suffix_of
from forge_tui.context.parsing.grammars import GRAMMARS

_STANDS_FOR_FOLDER = ("__init__", "index", "mod")
_IMPORTS_FOLDERS = ("go", "cs")
_SOURCE_ROOTS = ("", "src", "lib")
_NEAREST = 3
_SEPARATOR = re.compile(r"::|[./\\]")
_OWN_PROJECT = re.compile(r"^(?:(?:crate|self|super)::)+|^[@~]/")


def last_names(path: str) -> set[str]:
    return {name.rpartition("/")[2] for name in (*_file_names(path), *_folder_names(path))}


def _file_names(path: str) -> list[str]:
    """Returns the names by which a file can be imported.

    Each part of a name follows a slash. The first is empty, and stands for the root.
    """
    name = "//" + (path.rpartition(".")[0] if suffix_of(path) else path).replace(".", "/")
    folder, _, last = name.rpartition("/")
    return [name, folder] if last in _STANDS_FOR_FOLDER else [name]


def _folder_names(path: str) -> list[str]:
    is_part_of_folder = suffix_of(path) in _IMPORTS_FOLDERS and not path.endswith("_test.go")
    return [_file_names(path)[0].rpartition("/")[0]] if is_part_of_folder else []


class _SuffixIndex:
    """Finds paths by how their names end. Spelled backwards and sorted, the names with one ending stand together."""

    def __init__(self, called: Callable[[str], list[str]], names: Callable[[str], list[str]]) -> None:
        self._backwards = cache(
            lambda last: sorted((name[::-1], path) for path in called(last) for name in names(path))
        )
        self._paths: dict[str, list[str]] = {}

    def having(self, ending: Sequence[str]) -> list[str]:
        start = "/".join(["", *ending])[::-1]
        if start not in self._paths:
            names = self._backwards(ending[-1])
            alike = names[bisect_left(names, (start,)) : bisect_left(names, (f"{start}\U0010ffff",))]
            self._paths[start] = sorted(path for _, path in alike)
        return self._paths[start]

    def sharing_most(self, name: list[str], suffix: str = "") -> tuple[int, list[str]]:
        """Returns the paths that share the longest ending with `name`, and how many parts that is."""
        longest: tuple[int, list[str]] = 0, []
        for length in range(1, len(name) + 1):
            paths = self.having(name[-length:])
            if suffix:
                paths = [path for path in paths if suffix_of(path) == suffix]
            if not paths:
                break
            longest = length, paths
        return longest


class ImportResolver:
    """Matches names by their ends, since a language's search path is not known without its build tool."""

    def __init__(self, called: Callable[[str], list[str]]) -> None:
        """`called` gives the paths that have something among their `last_names`."""
        self.files, self._folders = _SuffixIndex(called, _file_names), _SuffixIndex(called, _folder_names)
        self._known: dict[tuple[str, str, str], list[str]] = {}

    def imported(self, importer: str, imports: Iterable[str]) -> set[str]:
        """Returns the files of the repository that `importer` imports."""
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
    dots = len(name) - len(name.lstrip("."))
    if suffix.startswith("py") and dots:
        name = "./" + "../" * (dots - 1) + name[dots:].replace(".", "/")
    return _SEPARATOR.split(posixpath.normpath(posixpath.join("/", folder, name)) if name.startswith(".") else name)


def _nearness(path: str, folder: str, named_suffix: str, own_suffix: str) -> tuple[bool, bool, int]:
    shared = folder
    while shared and not path.startswith(f"{shared}/"):
        shared = shared.rpartition("/")[0]
    return suffix_of(path) == named_suffix, suffix_of(path) == own_suffix, len(shared)

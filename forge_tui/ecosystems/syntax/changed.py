"""Which functions and classes an edit has changed."""

from forge_tui.ecosystems.syntax.definitions import _definitions


def changed_definitions(path: str, old: str, new: str) -> set[str]:
    """Returns the names of the functions that differ between two texts, and of the classes around them."""

    def functions(text: str) -> set[tuple[tuple[str, ...], bytes]]:
        source, by_name = _definitions(path, text)
        return {((*one.groups, name), source[one.start : one.end]) for name in by_name for one in by_name[name]}

    return {name for names, _ in functions(old) ^ functions(new) for name in names}

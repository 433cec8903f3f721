"""What is stored about a file: first what its path says, and later what is in it."""

from forge_tui.context.index.files import (
    ROLE_SHARES,
    is_plain_file,
    is_suggestible,
    is_unsearchable,
    path_of,
    role_of,
    suffix_of,
)
from forge_tui.context.index.store import ParsedFile, PathTerms
from forge_tui.context.parsing.import_resolver import last_names
from forge_tui.context.parsing.symbols import parse_symbols
from forge_tui.context.parsing.terms import count_terms, path_terms

# Terms have fields, told apart by a first character that no word has.
IN_A_NAME = "+"
DEFINED = "="
IN_THE_PATH = "/"
CALLED = "@"  # The last part of a name by which the file can be imported or mentioned.
LENGTH = "#"  # A term by itself, which a file has once for each of its words. No file that has it is left to read.


def index_path(entry: bytes) -> PathTerms:
    path = path_of(entry)
    if not is_plain_file(entry) or not is_suggestible(path):
        return PathTerms("", 0, {LENGTH: 0})
    in_folder, own = path_terms(path)
    terms = {IN_THE_PATH + term: 1 for term in (*in_folder, *own)} | {CALLED + name: 1 for name in last_names(path)}
    return PathTerms(path, ROLE_SHARES[role_of(path)], terms | {LENGTH: 0} if is_unsearchable(path) else terms)


def index_source(path: str, source: bytes) -> ParsedFile:
    if not source:
        return ParsedFile({LENGTH: 0}, [], [])
    terms = count_terms(source.decode(errors="replace"))
    terms[LENGTH] = sum(terms.values())
    symbols, imports = parse_symbols(suffix_of(path), source)
    names = count_terms(" ".join(symbol.name for symbol in symbols))
    terms |= {IN_A_NAME + term: times for term, times in names.items()}
    terms |= {DEFINED + symbol.name: 1 for symbol in symbols}
    terms |= {DEFINED + symbol.full_name: 1 for symbol in symbols if symbol.owner}
    return ParsedFile(terms, symbols, imports)

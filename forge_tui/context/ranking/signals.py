"""Evidence from the index that a file matters to a request. Each signal scores files on a scale of its own."""

from collections import defaultdict
from collections.abc import Mapping
from math import log

from forge_tui.context.index.code_index import IndexSubset
from forge_tui.context.index.documents import DEFINED, IN_THE_PATH
from forge_tui.context.index.files import suffix_of
from forge_tui.context.parsing.import_resolver import ImportResolver
from forge_tui.context.parsing.terms import path_terms, terms_of
from forge_tui.context.ranking.query import PathMention, SearchQuery

_SATURATION = 1.5
_LENGTH_DISCOUNT = 0.75
_MOST_NAMESAKES = 10
_FEW_FRAMES = 2  # So few line numbers are the writer pointing, and not a trace.


class Signal:
    """Scores, and for each file what earned them, the greatest cause first."""

    def __init__(self, scores: Mapping[str, float] | None = None) -> None:
        self.scores: dict[str, float] = defaultdict(float, scores or {})
        self._causes: list[tuple[str, Mapping[str, float]]] = []

    def add(self, cause: str, scores: Mapping[str, float]) -> None:
        self._causes.append((cause, scores))
        total = self.scores
        for path, score in scores.items():
            total[path] += score

    def causes(self, path: str) -> list[str]:
        found = {cause: scores[path] for cause, scores in self._causes if path in scores}
        return sorted(found, key=found.__getitem__, reverse=True)


def bm25_term_score(times: int, relative_length: float) -> float:
    """Returns BM25's worth of a term that occurs so many times in a text."""
    return times / (times + _SATURATION * (1 - _LENGTH_DISCOUNT + _LENGTH_DISCOUNT * relative_length))


def field_signal(files: IndexSubset, request: SearchQuery, field: str = "") -> tuple[Signal, dict[str, float]]:
    """Returns the files' BM25 scores in a field, and each term's worth: its weight in the request times its rarity."""
    signal, worth, index = Signal(), {}, files.index
    lengths = {path: length / index.mean_length for path, length in files.lengths.items()}
    for term, weight in request.terms.items():
        found = files.frequencies(field + term)
        full = worth[term] = weight * index.rarity(index.spread(field + term))
        signal.add(term, {path: full * bm25_term_score(times, lengths[path]) for path, times in found.items()})
    return signal, worth


def path_signal(files: IndexSubset, request: SearchQuery) -> Signal:
    """Scores files by the request's terms in their paths.

    A file's own name counts for more than its folders', and the more so when the request covers all of it.
    """
    shares: dict[str, dict[str, float]] = defaultdict(dict)
    for path in files.lengths:
        in_folder, own = path_terms(path)
        for term in request.terms.keys() & in_folder:
            shares[term][path] = 0.5
        met = [term for term in own if term in request.terms]
        for term in met:
            shares[term][path] = (0.5 + 0.5 * len(met) / len(own)) / len(met) ** 0.5
    signal = Signal()
    for term, found in sorted(shares.items()):
        full = request.terms[term] * log(1 + len(files.index.numbers) / files.index.spread(IN_THE_PATH + term))
        signal.add(term, {path: full * share for path, share in found.items()})
    return signal


def definition_signal(files: IndexSubset, request: SearchQuery) -> Signal:
    signal, index = Signal(), files.index
    for name, sureness in request.names.items():
        if definers := index.spread(DEFINED + name):
            # A name that is used everywhere is only the request's vocabulary.
            users = index.spread("".join(terms_of(name.rpartition(".")[2])[-1:]))
            score = sureness * index.rarity(users) / definers**0.5
            signal.add(name, dict.fromkeys(files.frequencies(DEFINED + name), score))
    return signal


def mention_signals(modules: ImportResolver, request: SearchQuery) -> tuple[Signal, Signal]:
    """Returns one signal for the files that the request names, and one for those in its stack traces."""
    mentions: dict[str, float] = {}
    frames, depth = Signal(), 0
    traced = [place for place in request.places if place.line]
    for place in request.places:
        sureness, paths = _files_meant(modules, place)
        if not 0 < len(paths) <= _MOST_NAMESAKES:
            continue
        share = sureness / len(paths)
        if place.line:
            frames.add(str(place.line), {path: share / (1 + depth / 2) for path in paths if path not in frames.scores})
            depth += 1
        if not place.line or len(traced) <= _FEW_FRAMES:
            mentions |= {path: max(share, mentions.get(path, 0)) for path in paths}
    return Signal(mentions), frames


def _files_meant(modules: ImportResolver, place: PathMention) -> tuple[float, list[str]]:
    spelled = place.spelled.replace("\\", "/")
    parts = [part for part in spelled.replace("/", ".").split(".") if part]
    if len(parts) > 1:
        length, paths = modules.files.sharing_most(parts[:-1], suffix_of(spelled) or "/")
        if paths:
            # Only the name matches and the folders differ: it is likely a file of some other project.
            return (0.3 if length == 1 and len(parts) > 2 and all("/" in path for path in paths) else 1), paths
    for end in range(len(parts), 1, -1):
        length, paths = modules.files.sharing_most(parts[:end])
        if length > 1:
            return 0.7, paths
    return 0, []

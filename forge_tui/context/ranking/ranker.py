"""From a request to the files and symbols most likely to matter, with the reasons.

The index gives each candidate a first score. The best files pass some of theirs along imports, and the leaders are then
read, for their passages and for what the request quotes from them.
"""

from bisect import bisect
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from heapq import nlargest
from itertools import chain, islice
from math import log
from typing import NamedTuple

from forge_tui.context.index.code_index import CodeIndex, IndexSubset
from forge_tui.context.index.documents import IN_A_NAME
from forge_tui.context.index.files import read_source
from forge_tui.context.parsing.import_resolver import ImportResolver
from forge_tui.context.parsing.symbols import Symbol
from forge_tui.context.parsing.terms import WORD, terms_of
from forge_tui.context.ranking import signals
from forge_tui.context.ranking.candidates import candidate_files
from forge_tui.context.ranking.commit_history import change_rates, recent_commits, similar_changes
from forge_tui.context.ranking.passages import Passage, best_passages
from forge_tui.context.ranking.query import parse_query, phrases_of
from forge_tui.context.ranking.signals import Signal


class SignalWeight(NamedTuple):
    """How much one signal counts. The best file by a signal gains `gain`, or less if its score is short of `full`."""

    gain: float
    reason: str = ""  # `{}` stands for what earned the file its score.
    full: float = 1e-9


_WEIGHTS = {
    "mention": SignalWeight(2.5, "named in the request", full=1),
    "frame": SignalWeight(0.5, "line {} is in the request", full=1),
    "quote": SignalWeight(1.5, 'has "{}"', full=20),
    "defines": SignalWeight(0.5, "defines {}", full=4),
    "path": SignalWeight(1.5, "path has {}"),
    "text": SignalWeight(2, "mentions {}"),
    "imported": SignalWeight(1, "imported by {}"),
    "imports": SignalWeight(0.5, "imports {}"),
    "similar": SignalWeight(1, "changed in similar commits"),
    "passage": SignalWeight(5),
    "names": SignalWeight(0.5),
    "churn": SignalWeight(0.5),
    "size": SignalWeight(1),
}
_SHORTLIST = 50
_LEADERS = 8
_GRAPH_FILES = 300
_READ_CHARACTERS = 3_000_000
_MOST_REASONS = 3
_MOST_SYMBOLS = 4
_MOST_NAMED = 8
_LONGEST_NAMED = 80  # Lines.
_SPELLING_LETTERS = 5
_WEAKEST_SYMBOL = 0.5  # Of the best one's score.


class RankedFile(NamedTuple):
    path: str
    score: float
    reason: str
    passages: list[Passage]
    named: list[Symbol]  # Those that the request spells as code.

    @property
    def symbols(self) -> list[Symbol]:
        """The symbols that are worth a look, best first."""
        strong = (symbol for score, symbol in self.passages if score >= _WEAKEST_SYMBOL * self.passages[0].score)
        return list(dict.fromkeys([*self.named, *filter(None, strong)]))[: max(_MOST_SYMBOLS, len(self.named))]


class Ranking:
    """The files that matter to one request.

    `choices` are best first. A file that has nothing to do with the request is not among them.
    """

    def __init__(self, index: CodeIndex, text: str) -> None:
        self._index = index
        self._request = request = parse_query(text)
        modules = ImportResolver(index.called)
        mentions, frames = signals.mention_signals(modules, request)
        files = IndexSubset(index, (*candidate_files(index, request), *mentions.scores, *frames.scores))
        self._shares = {path: index.shares[index.numbers[path]] / 100 for path in files.lengths}
        self._found: dict[str, Signal] = {}
        self._texts: dict[str, str] = {}  # Of the files that were read, in lower case.
        self._found["text"], worth = signals.field_signal(files, request)
        self._found["names"], _ = signals.field_signal(files, request, IN_A_NAME)
        self._found["mention"], self._found["frame"] = mentions, frames
        self._found["path"] = signals.path_signal(files, request)
        self._found["defines"] = signals.definition_signal(files, request)

        commits = recent_commits(index)
        self._found["similar"] = Signal(similar_changes(commits, request.terms))
        self._found["churn"] = Signal(change_rates(commits))
        self._found["size"] = Signal({path: log(length) for path, length in files.lengths.items() if length})
        scores = self._totals(files.lengths)
        leaders = _best(scores, _LEADERS)
        likely = [path for path in _best(scores, len(scores)) if self._shares[path] == 1]
        sources = list(dict.fromkeys(likely + _around(index.sources, "".join(leaders[:1]))))[:_GRAPH_FILES]
        self.importers = _importers(index, modules, {*leaders, *sources})
        self._follow_imports({path: scores[path] for path in leaders})

        passages = self._read(_best(self._totals(files.lengths), _SHORTLIST), worth)
        gains = self._gains(passages)
        scores = self._totals(passages)
        self.choices = [
            RankedFile(path, scores[path], self._reason(path, gains), passages[path], self._named(path, passages[path]))
            for path in _best(scores, _SHORTLIST)
        ]

    def _named(self, path: str, passages: list[Passage]) -> list[Symbol]:
        """Returns the symbols that the request surely names or points into. A long class is left out."""
        symbols = filter(None, (passage.symbol for passage in passages))
        named = [symbol for symbol in symbols if self._request.names.get(symbol.name, 0) >= 1]
        for line in map(int, self._found["frame"].causes(path)):
            named[:0] = [symbol for symbol in self._index.symbols(path) if symbol.line <= line <= symbol.last_line]
        return [symbol for symbol in named if symbol.last_line - symbol.line < _LONGEST_NAMED][:_MOST_NAMED]

    def _follow_imports(self, leaders: Mapping[str, float]) -> None:
        """Passes some of the leaders' scores along their imports. A link says less the more files share it."""
        imported, imports = Signal(), Signal()
        self._found["imported"], self._found["imports"] = imported, imports
        for leader, score in leaders.items():
            targets = {path: len(users) for path, users in self.importers.items() if leader in users}
            imported.add(leader, {path: score**3 / (users + 2) for path, users in targets.items()})
            users = self.importers.get(leader, set())
            imports.add(leader, dict.fromkeys(users, score**3 / (len(users) + 2)))

    def _read(self, paths: list[str], worth: Mapping[str, float]) -> dict[str, list[Passage]]:
        passages, quoting, room = {}, defaultdict(list), _READ_CHARACTERS
        for path in paths:
            source = read_source(self._index.folder, path).decode(errors="replace") if room > 0 else ""
            room -= len(source)
            self._texts[path] = f"{path} {source}".lower()
            lines = list(map(WORD.findall, source.split("\n")))
            passages[path] = best_passages(path, lines, self._index.symbols(path), worth)
            for phrase in self._request.phrases.intersection(phrases_of(list(chain.from_iterable(lines)))):
                quoting[phrase].append(path)
        self._found["passage"] = Signal(
            {path: sum(each.score / 3**place for place, each in enumerate(best[:4])) for path, best in passages.items()}
        )
        self._found["quote"] = Signal()
        for phrase, holders in sorted(quoting.items()):
            rarest = max((worth.get(term, 0) for word in phrase for term in terms_of(word)), default=0)
            self._found["quote"].add(" ".join(phrase), dict.fromkeys(holders, rarest / len(holders) ** 2))
        return passages

    def _gains(self, paths: Collection[str]) -> dict[str, dict[str, float]]:
        gains = {}
        for name, signal in self._found.items():
            scores = {path: score for path, score in signal.scores.items() if path in paths}
            scale = _WEIGHTS[name].gain / max([_WEIGHTS[name].full, *scores.values()])
            gains[name] = {path: score * scale for path, score in scores.items()}
        return gains

    def _totals(self, paths: Collection[str]) -> dict[str, float]:
        totals = dict.fromkeys(paths, 0.0)
        for gains in self._gains(paths).values():
            for path, gain in gains.items():
                totals[path] += gain
        # A test or a page that the request names is as good as code.
        named = self._found["mention"].scores
        return {path: total * max(self._shares[path], named.get(path, 0)) for path, total in totals.items()}

    def _reason(self, path: str, gains: Mapping[str, Mapping[str, float]]) -> str:
        told = [name for name, weight in _WEIGHTS.items() if weight.reason and gains[name].get(path)]
        strong = [name for name in told if gains[name][path] > _WEIGHTS[name].gain / 2 or name == "text"] or told
        return "; ".join(_WEIGHTS[name].reason.format(self._causes(name, path)) for name in strong[:_MOST_REASONS])

    def _causes(self, name: str, path: str) -> str:
        causes = self._found[name].causes(path)
        if name not in ("text", "path"):
            return "".join(causes[:1])
        # A stem can join unrelated words, such as "station" and "state", and a reader takes the reason at its word.
        words = dict.fromkeys(self._request.spellings[term] for term in causes)
        present = (word for word in words if word.partition("_")[0][:_SPELLING_LETTERS].lower() in self._texts[path])
        return ", ".join(islice(present, 3)) or "similar words"


def _around(sources: list[str], path: str) -> list[str]:
    """Returns the source files next to `path`.

    Where few files match, those say the most about what its part of the repository builds on.
    """
    end = max(bisect(sources, path) + _GRAPH_FILES // 2, _GRAPH_FILES)
    return sources[:end][-_GRAPH_FILES:]


def _importers(index: CodeIndex, modules: ImportResolver, paths: Iterable[str]) -> dict[str, set[str]]:
    importers = defaultdict(set)
    for path in paths:
        for target in modules.imported(path, index.imports(path)):
            importers[target].add(path)
    return importers


def _best(scores: Mapping[str, float], most: int) -> list[str]:
    return nlargest(most, sorted(scores), key=scores.__getitem__)

"""The files that are worth scoring in full. Only a request's rarer terms are followed, so the cost has a bound."""

from collections import defaultdict
from heapq import nsmallest

from forge_tui.context.index.code_index import CodeIndex
from forge_tui.context.index.documents import DEFINED, IN_A_NAME, IN_THE_PATH
from forge_tui.context.ranking.query import SearchQuery
from forge_tui.context.ranking.signals import bm25_term_score

_MOST_FILES = 1000
_MOST_POSTINGS = 60_000


def candidate_files(index: CodeIndex, request: SearchQuery) -> list[str]:
    fields = ("", IN_A_NAME, IN_THE_PATH)
    weights = {field + term: weight for field in fields for term, weight in request.terms.items()}
    weights |= {DEFINED + name: sureness for name, sureness in request.names.items()}
    scores: dict[int, float] = defaultdict(float)
    room, here, lengths, mean = _MOST_POSTINGS, index.here, index.lengths, index.mean_length
    for term in sorted(filter(index.spread, weights), key=index.spread):
        room -= index.spread(term)
        if room < 0 and scores:
            break
        worth = weights[term] * index.rarity(index.spread(term))
        is_counted = term[0] not in (DEFINED, IN_THE_PATH)
        for number, times in zip(*index.postings(term), strict=True):
            if number in here:
                scores[number] += worth * bm25_term_score(times, lengths[number] / mean) if is_counted else worth
    best = nsmallest(_MOST_FILES, ((-score * index.shares[n], index.paths[n]) for n, score in scores.items()))
    return [path for _, path in best]

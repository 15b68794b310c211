"""Weighing what two works share by how seldom others share it.

For each part, the evidence is how much likelier the pair's likeness is if one was copied than if
each was written alone. The chance of the latter is read from the class: it is the share of other
works that come as close. Short right answers are alike in many, and so count for nothing.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import log
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mcrl_grader.similarity.parts import ComparedWork, Place

MOST_PARTNERS = 12  # of one work, so that a large ring gives no more than linear work
_BACKGROUND = 400  # works from which rarity is read
_RAREST_FEATURES = 20  # of each part, by which partners are sought
_TWINS = 0.75  # whole works this alike count as one in the background
_SLACK = 0.1  # another work "comes as close" if its likeness is within this
_UNRELATED, _SAME = 0.3, 0.7  # likeness at which a part's evidence starts, and is whole
_PRIOR_WORKS = 2  # imagined classmates, which keep a tiny class from making everything rare
_FEATURES_PER_NAT = 25  # how quickly a longer part becomes less likely to recur
_LEAST_PRIOR = 0.05  # even long answers sometimes coincide
_SHARES_COPIED = np.array([0.3, 0.7, 0.97])  # a copy may hold a few of the parts, or nearly all
_ODDS = 20  # against any false flag in the whole class
_FEWEST_PAIRS = 1000
_BLOCK = 500
_WRITTEN_BY_ALL = ("structure", "wording")

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]


class Match(NamedTuple):
    place: Place
    likeness: float  # from 0 to 1
    others: int  # how many of the `compared` come as close
    compared: int
    weight: float


@dataclass
class Pair:
    a: ComparedWork
    b: ComparedWork
    score: float  # the base-10 logarithm of the likelihood ratio
    matches: list[Match]


def flagged_pairs(works: Sequence[ComparedWork], key: ComparedWork) -> list[Pair]:
    """The pairs whose evidence outweighs the number of pairs that were tried, strongest first."""
    works = [*works, key]
    places = sorted({place for work in works for place in work.parts})
    if not any(place.kind in _WRITTEN_BY_ALL for place in places) or len(works) == 1:
        return []
    vectors = {place: _vectors(works, place) for place in places}
    prose_and_code = [
        (vectors[place] > 0) * 1.0 for place in places if place.kind in _WRITTEN_BY_ALL
    ]
    whole = _unit_rows(sparse.hstack(list(map(_unit_rows, prose_and_code))))
    a, b = _candidates(works, list(vectors.values()))
    background = _background(whole, len(works) - 1)
    # A work and its twins say nothing of how rare their own answers are.
    unrelated = (whole @ whole[background].T).toarray() < _TWINS
    unrelated[background, np.arange(len(background))] = False

    totals = np.zeros((len(_SHARES_COPIED), len(a)))
    weighed = {}
    for place in places:
        weighed[place] = found = _weigh(works, place, vectors[place], a, b, background, unrelated)
        ratio = _SHARES_COPIED[:, None] * np.exp(found.weight) + 1 - _SHARES_COPIED[:, None]
        ratio[:, found.weight == 0] = 1
        if place.kind in _WRITTEN_BY_ALL:  # a copy need share no mistake or comment
            ratio[:, found.differs] = 1 - _SHARES_COPIED[:, None]
        totals += np.log(ratio)
    evidence = np.logaddexp.reduce(totals) - log(len(_SHARES_COPIED))

    needed = log(_ODDS * max(_FEWEST_PAIRS, len(works) * (len(works) - 1) // 2))
    pairs = []
    for n in np.flatnonzero(evidence >= needed).tolist():
        matches = [each.match(place, n) for place, each in weighed.items() if each.weight[n] > 1]
        matches.sort(key=lambda match: -match.weight)
        pairs.append(Pair(works[a[n]], works[b[n]], round(evidence[n] / log(10), 1), matches))
    return sorted(pairs, key=lambda pair: (-pair.score, pair.a.name, pair.b.name))


class _Weighed(NamedTuple):
    """One place, with an entry for each candidate pair."""

    likeness: Floats
    others: Indices
    compared: Indices
    weight: Floats  # the natural logarithm of the ratio, if this part was copied
    differs: NDArray[np.bool_]  # both have the part, and it is not alike

    def match(self, place: Place, n: int) -> Match:
        counts = int(self.others[n]), int(self.compared[n])
        return Match(place, float(self.likeness[n]), *counts, float(self.weight[n]))


def _weigh(
    works: Sequence[ComparedWork],
    place: Place,
    vectors: sparse.csr_array,
    a: Indices,
    b: Indices,
    background: Indices,
    unrelated: NDArray[np.bool_],
) -> _Weighed:
    sizes = np.diff(vectors.indptr)
    likeness = (vectors[a] * vectors[b]).sum(axis=1)
    alike = np.flatnonzero(likeness > _UNRELATED)
    to_background = (vectors @ vectors[background].T).toarray()
    others, compared = np.zeros((2, len(a)), dtype=np.intp)
    for block in np.array_split(alike, 1 + len(alike) // (20 * _BLOCK)):
        first, second = a[block], b[block]
        counted = unrelated[first] & unrelated[second]
        if place.kind in _WRITTEN_BY_ALL:  # a blank answer does not make this one rare
            counted &= sizes[background] > 0
        nearest = np.maximum(to_background[first], to_background[second])
        others[block] = (counted & (nearest >= likeness[block, None] - _SLACK)).sum(axis=1)
        compared[block] = counted.sum(axis=1)

    prior = np.exp(-np.minimum(sizes[a], sizes[b]) / _FEATURES_PER_NAT)
    chance = (others + _PRIOR_WORKS * np.maximum(prior, _LEAST_PRIOR)) / (compared + _PRIOR_WORKS)
    strength = np.clip((likeness - _UNRELATED) / (_SAME - _UNRELATED), 0, 1)
    weight = -np.log(chance) * strength
    if place.kind == "answer":
        # Right formulas are all alike. One answer with two verdicts had another's numbers.
        passed = np.array([place.exercise in work.passed for work in works])
        is_classmate = np.array([work.is_classmate for work in works])
        weight *= (passed[a] != passed[b]) & is_classmate[a] & is_classmate[b]
    differs = (sizes[a] > 0) & (sizes[b] > 0) & (likeness <= _UNRELATED)
    return _Weighed(likeness, others, compared, weight, differs)


def _vectors(works: Sequence[ComparedWork], place: Place) -> sparse.csr_array:
    """A unit row for each work, in which a feature counts for more the fewer works have it."""
    parts = [work.parts[place].features if place in work.parts else frozenset() for work in works]
    distinct = {features: n for n, features in enumerate(dict.fromkeys(parts))}
    columns = {feature: n for n, feature in enumerate(sorted(set().union(*distinct)))}
    present = _ones(([columns[each] for each in features] for features in distinct), len(columns))
    # Counting distinct answers keeps a widely shared copy rare.
    rarity = np.log((len(distinct) + 2) / (present.sum(axis=0) + 1))
    return _unit_rows(present * rarity)[[distinct[features] for features in parts]]


def _candidates(
    works: Sequence[ComparedWork], places: list[sparse.csr_array]
) -> tuple[Indices, Indices]:
    """Each classmate with the key, which comes last, and with those who share most that is rare."""
    sought = sparse.hstack(list(map(_rarest_shared, places)), format="csr")
    held = sparse.csr_array((sparse.hstack(places) > 0).T.astype(float))
    pairs = set()
    for start in range(0, len(works), _BLOCK):
        for first, row in enumerate((sought[start : start + _BLOCK] @ held).toarray(), start):
            if works[first].is_classmate:
                nearest = np.argsort(-row, kind="stable")[: MOST_PARTNERS + 1].tolist()
                for second in (*nearest, len(works) - 1):
                    if works[first].author != works[second].author:
                        pairs.add((min(first, second), max(first, second)))
    a, b = np.array(sorted(pairs), dtype=np.intp).reshape(-1, 2).T
    return a, b


def _rarest_shared(vectors: sparse.csr_array) -> sparse.csr_array:
    """Each row's rarest features that another row has too, weighted by their rarity."""
    holders = np.bincount(vectors.indices, minlength=vectors.shape[1])
    rarest = []
    for row in np.split(vectors.indices, vectors.indptr[1:-1]):
        shared = row[holders[row] > 1]
        rarest.append(shared[np.lexsort((shared, holders[shared]))[:_RAREST_FEATURES]].tolist())
    rarity = np.log((vectors.shape[0] + 1) / np.maximum(holders, 1))
    return sparse.csr_array(_ones(rarest, len(holders)) * rarity)


def _background(whole: sparse.csr_array, count: int) -> Indices:
    """An even sample of the first `count` works, with one from each set of twins."""
    sample = np.unique(np.linspace(0, count - 1, min(count, _BACKGROUND)).astype(np.intp))
    twins = (whole[sample] @ whole[sample].T).toarray() >= _TWINS
    return np.asarray(sample[~np.tril(twins, -1).any(axis=1)])


def _ones(rows: Iterable[list[int]], width: int) -> sparse.csr_array:
    listed = [sorted(row) for row in rows]
    columns = np.array([column for row in listed for column in row], dtype=np.intp)
    starts = np.cumsum([0, *map(len, listed)])
    return sparse.csr_array((np.ones(len(columns)), columns, starts), shape=(len(listed), width))


def _unit_rows(matrix: Any) -> sparse.csr_array:
    matrix = sparse.csr_array(matrix)
    lengths = np.sqrt((matrix * matrix).sum(axis=1))
    return sparse.csr_array(matrix / np.maximum(lengths, 1e-12)[:, None])

"""Ranking things by how well their words answer a query, whatever its spelling."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches
from functools import lru_cache

from regdesk.support.records import dataclass

_FILLERS = {
    "a", "an", "and", "are", "as", "between", "by", "can", "do", "does", "for", "from", "get", "how", "i",
    "in", "into", "is", "it", "make", "me", "my", "need", "of", "on", "or", "run", "s", "should", "show",
    "the", "this", "to", "use", "want", "what", "with",
}  # fmt: skip
_GREEK = str.maketrans({"α": "alpha", "β": "beta", "η": "eta", "χ": "chi", "ω": "omega"})
# British and American spellings, and a word's endings, all come to one form.
_FOLDS = [
    (re.compile(pattern), folded)
    for pattern, folded in (
        (r"(?<=[iy])z(?=[eai])", "s"),
        (r"(?<=...)our", "or"),
        (r"(?<=..)ies$", "y"),
        (r"(?<=..[^s])s$", ""),
        (r"(?<=...)(ing|ed|e)$", ""),
        (r"(?<=..)ter$", "tr"),
        (r"(?<=..)([a-z])\1", r"\1"),
    )
]
_BEGUN, _MISSPELT, _SYNONYM = 0.8, 0.85, 0.85
_LIKE_ENOUGH, _SHORTEST_MISSPELT = 0.8, 4
_IN_DESCRIPTION = 0.45
_LEAST_UNDERSTOOD, _LEAST_WITH_A_NAME, _LEAST_LOOSELY = 0.55, 0.4, 0.1
"""The share of a query that a wording must account for. Less will do where the query holds a whole name."""
_LEAST_OF_THE_BEST = 0.4


@lru_cache(maxsize=10_000)
def _folded(word: str) -> str:
    for pattern, folded in _FOLDS:
        word = pattern.sub(folded, word)
    return word


def words_of(text: str) -> tuple[str, ...]:
    return tuple(map(_folded, keywords(text)))


def keywords(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", text).casefold().translate(_GREEK)
    words = re.findall(r"[^\W_]+", re.sub(r"['’\u0300-\u036f]", "", letters))
    return [word for word in words if word not in _FILLERS] or words


def _run_together(text: str) -> tuple[str, ...]:
    return words_of(re.sub(r"\W", "", text))


@dataclass(frozen=True)
class Wording:
    names: Sequence[str]
    """What it is called, the commonest first."""
    description: str = ""
    weight: float = 1


class Index:
    def __init__(self, wordings: Sequence[Wording], synonyms: Sequence[str]) -> None:
        """Each of `synonyms` is a few words that may stand for one another."""
        self._synonyms = {word: same for same in map(words_of, synonyms) for word in same}
        self._weights = [each.weight for each in wordings]
        self._names = [[*filter(None, map(words_of, each.names))] for each in wordings]
        self._words = [
            dict.fromkeys(words_of(each.description), _IN_DESCRIPTION)
            | {word: 1.0 for name in names for word in name}
            for each, names in zip(wordings, self._names, strict=True)
        ]
        self._counts = Counter(word for words in self._words for word in words)
        # So that “posthoc” finds “post hoc”.
        self._run_together = {_run_together(name): words_of(name) for each in wordings for name in each.names}

    def ranked(self, query: str, loosely: bool = False) -> list[int]:
        """The places of the wordings that answer it or, `loosely`, a part of it. The best come first."""
        words = words_of(query)
        if not all(word in self._counts for word in words):
            words = self._run_together.get(_run_together(query), words)
        readings = [self._readings(word) for word in words]
        rarities = [self._rarity(each) for each in readings]
        scores = [self._score(place, readings, rarities, loosely) for place in range(len(self._names))]
        least = _LEAST_OF_THE_BEST * max(scores)
        return sorted(
            (place for place, score in enumerate(scores) if score > least), key=lambda p: -scores[p]
        )

    def _readings(self, word: str) -> dict[str, float]:
        """The known words that it may stand for, and how surely. A known word is never taken for a slip."""
        found = {known: _BEGUN for known in self._counts if known.startswith(word)}
        if word in self._counts or word in self._synonyms:
            same = dict.fromkeys(self._synonyms.get(word, ()), _SYNONYM)
            return (found if len(word) > 2 else {}) | same | {word: 1}
        if len(word) >= _SHORTEST_MISSPELT:
            alike = [known for known in self._counts if known[0] == word[0]]
            found = dict.fromkeys(get_close_matches(word, alike, 2, _LIKE_ENOUGH), _MISSPELT) | found
        return found

    def _rarity(self, readings: dict[str, float]) -> float:
        likeliest = max(filter(self._counts.get, readings), key=readings.__getitem__, default="")
        return math.log(1 + len(self._names) / max(self._counts[likeliest], 1))

    def _score(
        self, place: int, readings: list[dict[str, float]], rarities: list[float], loosely: bool
    ) -> float:
        own = self._words[place]
        fits = [max((sure * own.get(word, 0) for word, sure in each.items()), default=0) for each in readings]
        understood = sum(rarity for rarity, fit in zip(rarities, fits, strict=True) if fit)
        is_named = understood and any(
            all(any(word in each for each in readings) for word in name) for name in self._names[place]
        )
        least = _LEAST_LOOSELY if loosely else _LEAST_WITH_A_NAME if is_named else _LEAST_UNDERSTOOD
        if understood <= least * sum(rarities):
            return 0
        by_words = sum(rarity * fit for rarity, fit in zip(rarities, fits, strict=True)) / sum(rarities)
        by_name = max(
            _likeness(name, readings) - 0.001 * rank for rank, name in enumerate(self._names[place])
        )
        return self._weights[place] * (by_words + by_name)


def _likeness(name: tuple[str, ...], readings: list[dict[str, float]]) -> float:
    """1 for the very words of the query. Their order counts: “wide to long” is not “long to wide”."""
    shared = sum(max(each.get(word, 0) for each in readings) for word in name)
    in_order = sum(each.get(word, 0) for word, each in zip(name, readings, strict=False))
    return (0.85 * shared + 0.15 * in_order) / max(len(name), len(readings))

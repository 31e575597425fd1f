"""The answer scales that questionnaires commonly use, each from its lowest answer to its highest."""

import re
from collections.abc import Collection, Iterator
from functools import cache, lru_cache

from regdesk.data.cells.labels import means_unknown

Scale = tuple[str, ...]

_POLES = (
    "disagree/agree, dissatisfied/satisfied, unsatisfied/satisfied, unlikely/likely, unimportant/important, "
    "unhappy/happy, difficult/easy, uncomfortable/comfortable, oppose/support, oppose/favor, oppose/favour, "
    "disapprove/approve, negative/positive, poor/good, bad/good, unhelpful/helpful, ineffective/effective, "
    "untrue/true, inaccurate/accurate, worse/better"
)
# From the ends of the scale inwards. “-” is the word alone.
_TOWARDS_THE_MIDDLE = (
    "-, strongly -, very -, completely -, totally -, extremely -, strongly somewhat, strongly slightly, "
    "very somewhat, very fairly, very moderately, extremely somewhat, completely somewhat, much somewhat, "
    "much -, strongly - somewhat, strongly - slightly, very - somewhat, very somewhat slightly, "
    "very moderately slightly, strongly moderately slightly, strongly somewhat slightly, "
    "extremely moderately slightly, extremely very somewhat, completely mostly somewhat"
)
_QUALITIES = (
    "important satisfied likely confident concerned worried interested useful helpful familiar effective "
    "difficult happy comfortable true"
)
_DEGREES = (
    "not at all, slightly, moderately, very, extremely",
    "not at all, slightly, somewhat, very, extremely",
    "not at all, slightly, somewhat, moderately, extremely",
    "not at all, not very, somewhat, very",
    "not at all, not very, somewhat, very, extremely",
    "not at all, not so, somewhat, very, extremely",
    "not at all, not too, somewhat, very",
    "not at all, a little, somewhat, very",
    "not, slightly, moderately, -, very",
    "not, slightly, moderately, very, extremely",
    "not, somewhat, very",
)
_WHOLE = (
    "never, rarely, sometimes, often, always",
    "never, seldom, sometimes, often, always",
    "never, rarely, sometimes, usually, always",
    "never, rarely, sometimes, often, very often",
    "never, rarely, sometimes, often, almost always",
    "never, rarely, sometimes, very often, always",
    "never, rarely, sometimes, often, very often, always",
    "never, seldom, sometimes, often, very often, always",
    "never, almost never, rarely, sometimes, often, very often, almost always, always",
    "never, very rarely, rarely, occasionally, frequently, very frequently, always",
    "never, rarely, sometimes, frequently, always",
    "never, rarely, occasionally, frequently, always",
    "never, rarely, occasionally, frequently, very frequently",
    "never, almost never, sometimes, fairly often, very often",
    "almost never, sometimes, often, almost always",
    "never, sometimes, about half the time, most of the time, always",
    "never, rarely, occasionally, sometimes, frequently, usually, always",
    "never, yearly, monthly, weekly, daily",
    "never, less than monthly, monthly, weekly, daily or almost daily",
    "none of the time, a little of the time, some of the time, most of the time, all of the time",
    "not at all, several days, more than half the days, nearly every day",
    "not at all, a little, moderately, quite a bit, extremely",
    "not at all, a little bit, moderately, quite a bit, extremely",
    "not at all, a little, somewhat, quite a bit, very much",
    "not at all, a little bit, somewhat, quite a bit, very much",
    "not at all, a little, quite a bit, very much",
    "not at all, a little, somewhat, a lot",
    "none at all, a little, a moderate amount, a lot, a great deal",
    "poor, fair, good, very good, excellent",
    "poor, fair, good, excellent",
    "very poor, poor, fair, good, very good",
    "very poor, poor, fair, good, excellent",
    "very poor, poor, average, good, very good",
    "very poor, poor, average, good, excellent",
    "terrible, poor, average, good, excellent",
    "very bad, bad, fair, good, very good",
    "much worse, somewhat worse, about the same, somewhat better, much better",
    "definitely not, probably not, might or might not, probably yes, definitely yes",
    "definitely not, probably not, probably yes, definitely yes",
    "stimme überhaupt nicht zu, stimme nicht zu, weder noch, stimme zu, stimme voll und ganz zu",
    "trifft nicht zu, trifft eher nicht zu, teils/teils, trifft eher zu, trifft zu",
    "nie, selten, manchmal, oft, immer",
    "totalmente en desacuerdo, en desacuerdo, ni de acuerdo ni en desacuerdo, de acuerdo, "
    "totalmente de acuerdo",
    "nunca, casi nunca, a veces, casi siempre, siempre",
    "pas du tout d'accord, pas d'accord, ni d'accord ni pas d'accord, d'accord, tout à fait d'accord",
    "jamais, rarement, parfois, souvent, toujours",
)
# Such common words give an order unasked only where a column has the whole of one set, and nothing else.
_GRADES = (
    "low, medium, high",
    "low, med, high",
    "low, mid, high",
    "low, intermediate, high",
    "low, middle, high",
    "low, moderate, high",
    "none, low, medium, high",
    "none, low, moderate, high",
    "low, medium, high, very high",
    "low, moderate, high, very high",
    "very low, low, medium, high, very high",
    "very low, low, moderate, high, very high",
    "small, medium, large",
    "small, medium, large, extra large",
    "short, medium, long",
    "slow, medium, fast",
    "easy, medium, hard",
    "weak, moderate, strong",
    "light, moderate, heavy",
    "none, light, moderate, heavy",
    "beginner, intermediate, advanced",
    "mild, moderate, severe",
    "none, mild, moderate, severe",
    "mild, moderate, severe, very severe",
    "none, mild, moderate, severe, very severe",
)
_MIDDLE = re.compile(r"neither(?: .+)?|undecided|neutral")
_NO_ANSWER = re.compile(
    r"(?:i )?(?:do ?n[o']?t know|can(?:no|')t (?:say|choose)|"
    r"(?:prefer|would rather) not (?:to )?(?:say|answer))"
    r"|does(?: not|n't) apply|no (?:opinion|response)|not (?:answered|stated)|skipped|missing|n/a"
)


def _plain(text: str) -> str:
    return text.casefold().replace("’", "'").rstrip(".")


@lru_cache(maxsize=1000)
def answer_key(text: str) -> str:
    """The same for “Strongly agree” and “agree strongly”, and for every wording of the middle answer."""
    words = _plain(text)
    return "neutral" if _MIDDLE.fullmatch(words) else " ".join(sorted(words.split()))


@lru_cache(maxsize=1000)
def is_no_answer(text: str) -> bool:
    """Whether the text declines to answer, as “Don't know” does."""
    return means_unknown(_plain(text)) or bool(_NO_ANSWER.fullmatch(_plain(text)))


def _worded(degrees: list[str], word: str) -> list[str]:
    return [word if degree == "-" else f"{degree} {word}".strip() for degree in degrees]


def _scales() -> Iterator[list[str]]:
    for poles in _POLES.split(", "):
        low, high = poles.split("/")
        for degrees in map(str.split, _TOWARDS_THE_MIDDLE.split(", ")):
            for middle in ([], ["neutral"]):
                yield [*_worded(degrees, low), *middle, *_worded(degrees[::-1], high)]
    for quality in ("", *_QUALITIES.split()):
        yield from (
            _worded(degrees.split(", "), quality) for degrees in _DEGREES if quality or "-" not in degrees
        )
    yield from (scale.split(", ") for scale in _WHOLE)


@cache
def _vocabulary() -> frozenset[str]:
    """Every word of every scale, so that other labels are dismissed without building the scales."""
    lists = (
        _POLES.replace("/", " "),
        _TOWARDS_THE_MIDDLE,
        _QUALITIES,
        *_DEGREES,
        *_WHOLE,
        *_GRADES,
        "neutral",
    )
    return frozenset(" ".join(lists).replace(",", "").split())


@cache
def _keyed(with_grades: bool) -> list[tuple[frozenset[str], Scale]]:
    scales = [*_scales(), *(scale.split(", ") for scale in _GRADES if with_grades)]
    key = cache(answer_key)
    return [(frozenset(map(key, scale)), tuple(scale)) for scale in sorted(scales, key=len)]


@lru_cache(maxsize=1000)
def has_known_words(answer: str) -> bool:
    return _vocabulary().issuperset(answer_key(answer).split())


def are_whole_grades(labels: Collection[str]) -> bool:
    """Whether they are just low, medium and high, or another such set, each spelt in one way."""
    keys = sorted(map(answer_key, labels))
    return any(keys == sorted(map(answer_key, grades.split(", "))) for grades in _GRADES)


def scale_of(answers: Collection[str], with_grades: bool = False) -> Scale | None:
    """The shortest scale that has every one of these answers."""
    if not answers or not all(map(has_known_words, answers)):
        return None
    keys = set(map(answer_key, answers))
    return next((scale for known, scale in _keyed(with_grades) if keys <= known), None)

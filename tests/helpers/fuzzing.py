"""Seeded nonsense for the parsers, and the one verdict on it: a result or a refusal, and soon."""

import os
import random
import re
import time
import traceback
from pathlib import Path

import pytest

from regdesk.support.errors import UserError

TIMES = int(os.environ.get("REGDESK_FUZZ", 1))
"""How many times the quick run's cases are tried."""
AWKWARD = [
    'a "b"',
    "it's",
    "a`b",
    "<b>x</b>&",
    "two\nlines",
    "back\\slash",
    "50% {x} ($)",
    "é | ~",
    "x); stop(1",
]
_NUMBERS = ["0", "1", "2", "-1", "0.5", "1e308", "1e-320", "1e999", "99999999999", "Inf", "NA", "TRUE"]
_SIGNS = [*"+-*/^:~|(),=<>!&`\"'.;[]{}\\% \n\t²−", "||", "%in%", "==", "()", "(1 | ", "\0"]
_STORED = [None, True, 0, -1, 1, 2, 10**6, 2**62, 0.5, -0.5, 1e308, 1e-320, "nan", "inf", "-inf", "", [], {}]
_MOST_SECONDS = 20


def fuzz(count, make, attempt):
    """Fails with each line that raised a fault, and the first case that showed it."""
    faults, accepted, first = {}, 0, int(os.environ.get("REGDESK_SEED", 0)) * 10**6
    for seed in range(first, first + count * TIMES):
        case, started = make(random.Random(seed)), time.process_time()
        try:
            attempt(case)
            accepted += 1
        except UserError as refusal:
            assert str(refusal).strip(), case
        except Exception as error:
            places = [
                each for each in traceback.extract_tb(error.__traceback__) if ".venv" not in each.filename
            ]
            place = " < ".join(f"{Path(each.filename).name}:{each.lineno}" for each in places[:-4:-1])
            faults.setdefault(place, f"{error!r:.200} at {place}, from {case!r:.400}")
        if time.process_time() - started > _MOST_SECONDS:
            faults[seed] = f"slow: {case!r:.400}"
    assert accepted, "every case was refused, so little was tried"
    if faults:
        pytest.fail("\n".join(faults.values()), pytrace=False)


def expression(chance, names, functions, operators, depth=3):
    def inner():
        return expression(chance, names, functions, operators, depth - 1)

    match chance.randrange(6) if depth else 0:
        case 0 | 1:
            return chance.choice(names if chance.random() < 0.8 else _NUMBERS)
        case 2:
            arguments = ", ".join(inner() for _ in range(chance.choice([1, 1, 1, 2, 3])))
            return f"{chance.choice(functions)}({arguments})"
        case 3:
            return f"{chance.choice(['', '', '-'])}({inner()})"
    return f"{inner()} {chance.choice(operators)} {inner()}"


def mutated(chance, text, words=()):
    """With a few of its words and signs dropped, repeated, swapped or replaced, or none."""
    pieces = re.findall(r"[\w.]+|.", text, re.DOTALL)
    for _ in range(chance.choice([0, 1, 1, 2, 4])):
        at, other = chance.randrange(len(pieces)), chance.randrange(len(pieces))
        match chance.randrange(6):
            case 0:
                pieces[at] = ""
            case 1:
                pieces[at] += "".join(pieces[other : other + 6]) * chance.choice([1, 1, 70])
            case 2:
                pieces[at], pieces[other] = pieces[other], pieces[at]
            case 3:
                pieces[at] += chance.choice(_SIGNS)
            case _:
                at = next((place for place in range(at, len(pieces)) if pieces[place].isalnum()), at)
                pieces[at] = chance.choice([*_NUMBERS, *words, *words])
    return "".join(pieces)


def _places(value, path=()):
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, item in items:
        yield (*path, key), item
        yield from _places(item, (*path, key))


def json_change(chance, stored):
    """A place and its new value, which is mostly of the right type, so that it gets past the first checks."""
    places, by_field = list(_places(stored)), {}
    for path, value in places:
        by_field.setdefault(tuple(key for key in path if isinstance(key, str)), []).append((path, value))
    path, old = chance.choice(chance.choice(list(by_field.values())))
    if old is None or chance.random() < 0.15:
        return path, chance.choice([*_STORED, *AWKWARD[:3]])
    if isinstance(old, list):
        return path, chance.choice([[], old[1:], old[:-1], old * 2, old[::-1]])
    alike = [value for _, value in places if type(value) is type(old)]
    odd = [value for value in (*_STORED, *AWKWARD) if type(value) is type(old)]
    return path, chance.choice(chance.choice([alike, odd + ["nan", "inf"] * isinstance(old, float)]))


def put(stored, path, value):
    for key in path[:-1]:
        stored = stored[key]
    stored[path[-1]] = value

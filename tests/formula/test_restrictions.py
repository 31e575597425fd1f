import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regdesk.formula.restrictions import Restrictions, parse_restrictions
from regdesk.formula.syntax import FormulaError

NAMES = ["(Intercept)", "a", "b", "a2", "groupLow", "a:groupLow", "I(a^2)", "factor(cyl)6", "`my var`"]
NAMES += ["poly(b, 2)1", "groupVery low", "group=1+1", "group<b>low</b>", "`if`:group1,5", "größe"]


@pytest.mark.parametrize("name", NAMES)
def test_every_name_works_as_printed(name):
    assert parse_restrictions(f"{name} = 0", NAMES).zeroed == [NAMES.index(name)]


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("a = 0, b = a2", ["a = 0", "b - a2 = 0"]),
        ("a, b", ["a = 0", "b = 0"]),
        ("a = b = 0.03", ["a - b = 0", "b = 0.03"]),
        ("(a + b) / 2 == -3 * a2 + 1", ["0.5 * a + 0.5 * b + 3 * a2 = 1"]),
        ("`factor(cyl)6` = `a`", ["factor(cyl)6 - a = 0"]),
        ("poly(b,2)1=1e-3", ["poly(b, 2)1 = 0.001"]),
        ("a = 0, b = 0, a = b", ["a = 0", "b = 0"]),
        ("0.1 * a = 0.3, a = 3", ["0.1 * a = 0.3"]),
    ],
)
def test_meaning(text, labels):
    assert parse_restrictions(text, NAMES).labels == labels


@pytest.mark.parametrize(
    ("text", "words", "place"),
    [
        ("a = 0, grouplow = 0", "Did you mean “groupLow”", "grouplow"),
        ("a:groupLo = 0", "Did you mean “a:groupLow”", "a:groupLo"),
        ("a = 0, a = 1", "contradicts", "a = 1"),
        ("a * b = 0", "only by a number", "a * b"),
        ("a / 0 = 1", "divides by zero", "a / 0"),
        ("a > 0", "equation", "a > 0"),
        ("a = a", "restricts no coefficient", "a = a"),
        ("a = 1e300", "too large", "1e300"),
        ("a factor(cyl)6", "missing before “factor(cyl)6”", "factor(cyl)6"),
    ],
)
def test_errors_name_the_place(text, words, place):
    with pytest.raises(FormulaError) as caught:
        parse_restrictions(text, NAMES)
    span = caught.value.span
    assert words in str(caught.value)
    assert span.text[span.start : span.stop] == place


@given(st.lists(st.integers(-3, 3), min_size=len(NAMES), max_size=len(NAMES)).filter(any), st.integers(-9, 9))
def test_labels_read_back(row, value):
    stated = Restrictions(NAMES, np.array([row]) / 4, np.array([value / 8]))
    read = parse_restrictions(stated.labels[0], NAMES)
    assert (read.matrix.tolist(), read.values.tolist()) == (stated.matrix.tolist(), stated.values.tolist())


@given(st.lists(st.sampled_from([*NAMES, *"+-*/=,():`^ 0", "2", "1e999", "TRUE", '"a"']), max_size=9))
def test_any_text_gives_independent_rows_or_an_error(pieces):
    try:
        matrix = parse_restrictions(" ".join(pieces), NAMES).matrix
    except FormulaError as error:
        assert error.span.text == " ".join(pieces)
    else:
        assert np.linalg.matrix_rank(matrix) == len(matrix)

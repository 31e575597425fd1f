import random

import pytest

from regdesk.formula.bar_edits import groupings_in, slopes_of, with_slopes, without_slope
from regdesk.formula.draft import LOG, Draft
from regdesk.formula.syntax import Name
from regdesk.formula.terms import expand

BARS = ["(1 | a)", "(x * z | b)", "(x || c/d)", "(1 | e) + (0 + z | e)", "(z | f:g)"]


def read(text):
    return Draft().following(expand(text))


def slopes(bars):
    return {groups: set(map(frozenset, slopes_of(bars, groups))) for groups in groupings_in(bars)}


@pytest.mark.parametrize("seed", range(20))
def test_a_tick_changes_one_slope_of_one_grouping_and_survives_being_written(seed):
    chance = random.Random(seed)
    bars = read(" + ".join(["y ~ x + z", *chance.sample(BARS, 3)])).bars
    for _ in range(6):
        expected = slopes(bars)
        groups, name = chance.choice(list(expected)), Name(chance.choice("xz"))
        if chance.random() < 0.5:
            bars = with_slopes(bars, groups, [(name,)])
            expected[groups].add(frozenset([name]))
        else:
            bars = without_slope(bars, groups, (name,))
            expected[groups] = {each for each in expected[groups] if name not in each}
        bars = read(Draft(Name("y"), bars=bars).text()).bars
        assert slopes(bars) == expected


def test_a_transformation_reaches_slopes_and_leaves_other_bars_as_written():
    draft = read("y ~ x + z + (x || a/b) + (z - 1 | c)").with_transformed(Name("x"), LOG)
    assert draft.text() == "y ~ log(x) + z + (1 + log(x) || a/b) + (z - 1 | c)"


def test_a_model_with_other_groups_is_no_further_step():
    assert read("y ~ x + (1 | g)").with_step(expand("y ~ x + z + (x | g)")) is None

"""How an outcome in categories is coded, refused and predicted, against counts that give the answer."""

import json
from dataclasses import replace

import numpy as np
import pytest

from regdesk.cli.main import main
from regdesk.data.ordinal import as_ordinal
from regdesk.data.readers import read_table
from regdesk.models.kinds import kinds
from regdesk.models.model import Suitability
from regdesk.results.result import Refusal
from regdesk.support.bundled import RESOURCES
from regdesk.support.errors import UserError
from tests.helpers.categories import survey
from tests.helpers.models import fit, table_of

HAIR_AND_EYES = RESOURCES / "examples" / "HairEyeColor.csv"
both = pytest.mark.parametrize("kind", ["ordinal", "multinomial"])


def test_chances_and_their_intervals_are_those_of_the_table():
    model = fit(read_table(HAIR_AND_EYES).table, "Eye ~ Hair", kind="multinomial")
    found = model.predict(np.array([[1.0, 1, 0, 0, 0]]).T)
    for category, count in {"Blue": 94, "Brown": 7, "Green": 16, "Hazel": 10}.items():
        share, spread = count / 127, np.sqrt(1 / count + 1 / (127 - count))
        ends = np.log(share / (1 - share)) + np.array([-1, 1]) * 1.959963984540054 * spread
        assert found[category].values == pytest.approx([share], rel=1e-12)
        assert found[category].errors == pytest.approx([np.sqrt(share * (1 - share) / 127)], rel=1e-12)
        assert np.ravel(found[category].interval(0.95)) == pytest.approx(1 / (1 + np.exp(-ends)), rel=1e-12)


def test_another_reference_changes_no_chance():
    table, block = survey(1), np.array([[1.0, 0.5, 3e4, 0], [1, -40, 0, 0]]).T
    first, other = (fit(table, "choice ~ x + income", kind="multinomial", event=e) for e in (None, "walk"))
    assert (first.names[1], other.names[1]) == ("car:x", "bus:x")
    for category, found in first.predict(block).items():
        again = other.predict(block)[category]
        assert np.array(again.interval(0.9)) == pytest.approx(np.array(found.interval(0.9)), rel=1e-9, abs=0)


def test_the_order_is_that_of_the_levels_and_reversing_it_changes_the_signs():
    table = survey(2)
    words = np.array(["poor", "fair", "good", "excellent"])
    answers = table_of(answer=words[table["rating"].data.astype(int) - 1].tolist())["answer"]
    codes = 4 - table["rating"].data.astype(np.int32)
    table = table.with_column(as_ordinal(replace(answers, values=codes, levels=tuple(words[::-1].tolist()))))
    rising, falling = (fit(table, f"{y} ~ x", kind="ordinal") for y in ("rating", "answer"))
    assert list(falling.names) == ["x", "excellent|good", "good|fair", "fair|poor"]
    assert falling.coefficients == pytest.approx(-rising.coefficients[[0, 3, 2, 1]], rel=1e-12)


@both
def test_a_level_without_rows_is_named_and_left_out(kind):
    table = survey(3)
    table = table.with_column(table_of(z=np.where(table["rating"].data == 2, np.nan, table["x"].data))["z"])
    model = fit(table, "choice ~ z", kind=kind)
    assert model.categories == ("car", "tram", "walk")
    assert any("No row used has choice “bus”" in str(note) for note in model.kind.notes(model))
    with pytest.raises(UserError, match="None of these rows has choice “car”"):
        model.on_cases(np.flatnonzero(model.outcome.codes > 0))


@both
@pytest.mark.parametrize(
    ("formula", "settings", "message"),
    [
        ("I(rating * 0) ~ x", {}, "is “0” in every row used"),
        ("h ~ x", {}, "only two categories in the rows used, “no” and “yes”"),
        ("x ~ g", {}, "x has 300 different values"),
        ("rating ~ 0 + x", {}, "needs its intercepts"),
        ("rating ~ x", {"se": "HC3"}, "Use HC0 or HC1"),
        ("poly(x, 2) ~ g", {}, "one column of categories"),
    ],
)
def test_what_cannot_be_fitted_is_refused_by_name(kind, formula, settings, message):
    with pytest.raises(UserError, match=message):
        fit(survey(4), formula, kind=kind, **settings)


def test_a_multinomial_model_needs_a_reference_with_rows_and_no_offset():
    with pytest.raises(UserError, match=r"No row used has choice “wolk”.*Did you mean “walk”"):
        fit(survey(4), "choice ~ x", kind="multinomial", event="wolk")
    with pytest.raises(UserError, match="takes no offset"):
        fit(survey(4), "choice ~ x + offset(w)", kind="multinomial")


@pytest.mark.parametrize(
    ("kind", "outcomes", "formula", "message", "rows"),
    [
        ("multinomial", "abcabcabaabb", "y ~ g", "Where g is B, y is never “c”", range(6, 12)),
        ("ordinal", "abcabccccccc", "y ~ x + g", "Where g is B, y is always “c”", range(6, 12)),
        ("ordinal", "aaaabbbbcccc", "y ~ place", "place predicts y without error in every row", range(12)),
        ("multinomial", "abababbacccc", "y ~ place", "place tells without error whether y is “c”", range(12)),
    ],
)
def test_separation_names_its_cause_and_offers_its_rows(kind, outcomes, formula, message, rows):
    table = table_of(y=list(outcomes), g=list("AAAAAABBBBBB"), x=[1, 2, 1, 2, 1, 2] * 2, place=range(12))
    with pytest.raises(Refusal, match=message) as raised:
        fit(table, formula, kind=kind)
    assert raised.value.offers[0].step.rows.tolist() == list(rows)


@both
def test_an_aliased_column_has_no_estimate_and_changes_no_other(kind):
    table = survey(5)
    plain, model = (fit(table, f"rating ~ x + {more} year", kind=kind) for more in ("", "I(2 * x) +"))
    assert all("I(2 * x)" in model.names[k] for k in np.flatnonzero(np.isnan(model.coefficients)))
    assert model.coefficients[model.estimable] == pytest.approx(plain.coefficients, rel=1e-11)
    block = np.array([[1.0, 1, 2, 2000, 0], [1, 1, 3, 2000, 0]]).T
    chances = model.predict(block)["2"].values
    assert chances[0] == pytest.approx(plain.predict(block[[0, 1, 3, 4], :1])["2"].values[0], rel=1e-11)
    assert np.isnan(chances[1])


@both
def test_powers_of_a_far_variable_give_the_fit_of_a_near_one(kind):
    table = survey(6)
    table = table.with_column(table_of(far=table["year"].data + 1e7)["far"])
    near, far = (fit(table, f"rating ~ {x} + I({x}^2)", kind=kind) for x in ("year", "far"))
    squares = far.coefficients_of(far.schema.terms[1])
    assert far.coefficients[squares] == pytest.approx(near.coefficients[squares], rel=1e-10)
    assert far.std_errors[squares] == pytest.approx(near.std_errors[squares], rel=1e-10)


@both
def test_what_rests_on_one_cluster_has_no_clustered_error(kind):
    table = survey(7)
    table = table.with_column(table_of(decade=table["year"].data // 10)["decade"])
    model = fit(table, "rating ~ x + I(year < 2000)", kind=kind, cluster="decade")
    lone, shared = (model.coefficients_of(term) for term in reversed(model.schema.terms))
    assert np.isnan(model.std_errors[lone]).all() and np.isfinite(model.std_errors[shared]).all()


@pytest.mark.parametrize(
    ("values", "ordinal", "multinomial"),
    [
        (list("abcabc"), Suitability.POSSIBLE, Suitability.PROPOSED),
        (list("ababab"), Suitability.IMPOSSIBLE, Suitability.IMPOSSIBLE),
        ([1, 2, 3, 4, 5, 3], Suitability.OFFERED, Suitability.POSSIBLE),
        (np.arange(2000) / 7, Suitability.IMPOSSIBLE, Suitability.IMPOSSIBLE),
    ],
)
def test_what_suits_an_outcome(values, ordinal, multinomial):
    outcome = table_of(y=values)["y"]
    assert (kinds()["ordinal"].suits(outcome), kinds()["multinomial"].suits(outcome)) == (
        ordinal,
        multinomial,
    )


def test_the_command_line_chooses_the_kind_and_takes_the_reference(capsys, tmp_path):
    def coefficients(path, formula, *flags):
        assert main(["fit", str(path), formula, "--json", *flags]) == 0
        return json.loads(capsys.readouterr().out)["summary"]["coefficients"]

    first = coefficients(HAIR_AND_EYES, "Eye ~ Hair")[0]
    assert (first["y.level"], first["term"]) == ("Brown", "(Intercept)")
    assert first["estimate"] == pytest.approx(np.log(68 / 20))
    first = coefficients(HAIR_AND_EYES, "Eye ~ Hair", "--family", "multinomial", "--event", "Green")[0]
    assert (first["y.level"], first["estimate"]) == ("Blue", pytest.approx(np.log(20 / 5)))
    path = tmp_path / "answers.csv"
    path.write_text("answer\n" + "Agree\nDisagree\nNeutral\nAgree\n" * 3)
    cuts = {row["term"]: row["estimate"] for row in coefficients(path, "answer ~ 1")}
    assert cuts == {"Disagree|Neutral": pytest.approx(np.log(1 / 3)), "Neutral|Agree": 0}


def test_a_group_that_lacks_the_reference_is_not_given_another():
    table = survey(8)
    model = fit(table, "choice ~ x", kind="multinomial")
    assert model.refit(within=table["rating"].data != 1).names == model.names[:2] + model.names[4:]
    with pytest.raises(UserError, match="None of these rows has choice “bus”"):
        model.refit(within=table["rating"].data != 2)

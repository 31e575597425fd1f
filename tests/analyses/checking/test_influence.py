from dataclasses import replace

import numpy as np
import pytest

from regdesk.models.kinds import fit_model
from regdesk.models.r_code import fit_code
from regdesk.report.json_view import result_json
from regdesk.report.r_text import result_text
from regdesk.results.result import Offer, Reading
from tests.helpers.checking import AWKWARD, assert_among, numbers_printed, unbalanced
from tests.helpers.models import HAPPINESS, REFERENCE, analyse, case, expected_output, table_of, textbook
from tests.helpers.oracle import floats, r_data_frame, r_json


def test_the_textbook_rows():
    result = analyse("influence", textbook(), HAPPINESS)
    lines = expected_output(
        "head(cbind(hat = hatvalues(M1), std.resid = rstandard(M1), cooksd = cooks.distance(M1)))"
    )
    expected = np.array([line.split()[1:] for line in lines[1:]], dtype=float)
    ours = np.column_stack([result.tables["rows"][key][:6] for key in (".hat", ".std.resid", ".cooksd")])
    assert ours == pytest.approx(expected, rel=5e-7)
    assert "2p/n = 0.107" in result.notes[0]
    assert max(map(len, result_text(result).splitlines())) <= 80


def test_every_row_matches_r():
    table = unbalanced(50)
    models = [fit_model(table, spec) for spec in AWKWARD]
    setup = f"""d <- {r_data_frame(table)}
      each <- function(m) {{ k <- names(hatvalues(m))
        exact(cbind(fitted(m)[k], residuals(m)[k], rstandard(m),
        rstudent(m), hatvalues(m), cooks.distance(m), dffits(m), dfbetas(m))) }}"""
    expected = r_json(setup, f"list({', '.join(f'each({fit_code(model)})' for model in models)})")
    for model, numbers in zip(models, expected, strict=True):
        rows = result_json(analyse("influence", table, model.spec))["rows"]
        assert [row.pop("row") for row in rows] == list(model.rows + 1)
        assert np.array([list(row.values()) for row in rows]).T.ravel() == pytest.approx(
            floats(numbers), abs=1e-9
        )


def test_the_r_calls_print_the_listed_rows():
    table = unbalanced(50)
    runs = [(fit_model(table, spec), analyse("influence", table, spec, dfbetas=True)) for spec in AWKWARD]
    for (_, result), printed in zip(runs, numbers_printed(*runs), strict=True):
        assert_among([field.values for field in result.tables["unusual"].shown[1:-1]], printed, rel=5e-3)
        assert_among([field.values for field in result.tables["dfbetas"].shown[1:]], printed, margin=5e-4)


@pytest.mark.parametrize("excluded", [None, np.arange(18) == 0])
def test_the_outlier_is_row_11_whatever_is_missing_or_excluded(excluded):
    result = analyse("influence", replace(case("gaps-above-outlier.csv"), excluded=excluded), REFERENCE)
    unusual = result.tables["unusual"]
    assert (unusual["row"][0], unusual.rows[0]) == (11, 10)
    assert "row 11" in next(part.text for part in result.parts if isinstance(part, Reading))
    assert 10 in next(part.step.rows for part in result.parts if isinstance(part, Offer))


def test_a_short_list_keeps_the_worst_of_each_kind():
    result = analyse("influence", unbalanced(3000), "y ~ a + b + g", most_rows=3)
    every = result.tables["rows"]
    worst = {every["row"][np.abs(every[key]).argmax()] for key in (".hat", ".stud.resid", ".cooksd")}
    assert len(result.tables["unusual"]) == 3 and worst <= set(result.tables["unusual"]["row"])


def test_a_row_alone_in_its_group_is_undefined_and_explained():
    table = table_of(y=[1, 2, 4, 3, 9, 5], g=list("aaabcb"))
    result = analyse("influence", table, "y ~ g")
    first = result_json(result)["unusual"][0]
    assert (first["row"], first[".hat"], first[".cooksd"], first["why"]) == (5, 1, None, "L")
    assert "Leverage is 1 in row 5" in result.notes[1]

import numpy as np
import pytest

from regdesk.engine.shape import shapiro_wilk
from regdesk.formula.spec import ModelSpec
from regdesk.models.kinds import fit_model
from regdesk.support.errors import UserError
from tests.helpers.checking import AWKWARD, assert_among, numbers_printed, unbalanced
from tests.helpers.models import REFERENCE, analyse, case, table_of
from tests.helpers.oracle import floats, r_data_frame, r_json


def test_plain_models_match_lmtest_and_car_to_many_digits():
    tables = [unbalanced(n) for n in (14, 40, 99, 400)]
    setup = """five <- function(d) { m <- lm(y ~ a + b + g, d); o <- car::outlierTest(m)
      tests <- list(lmtest::bptest(m), lmtest::resettest(m), lmtest::dwtest(m, iterations = 200),
                    shapiro.test(residuals(m)))
      exact(c(sapply(tests, function(t) c(t$statistic, t$p.value)), abs(o$rstudent[1]), o$p[1])) }"""
    expected = r_json(setup, f"list({', '.join(f'five({r_data_frame(table)})' for table in tables)})")
    for table, numbers in zip(tables, expected, strict=True):
        tests = analyse("assumptions", table, "y ~ a + b + g").tables
        tests.pop("levene", None)
        assert list(tests) == ["breusch.pagan", "reset", "durbin.watson", "shapiro.wilk", "outliers"]
        ours = [test[key][0] for test in tests.values() for key in ("statistic", "p.value")]
        # The two rows of a level with only two are equally far out, so either may be named.
        ours[-2] = abs(ours[-2])
        assert ours == pytest.approx(floats(numbers), rel=1e-7)


def test_the_r_calls_print_our_numbers_for_awkward_models():
    specs = [*AWKWARD, ModelSpec("y ~ 1"), ModelSpec("y ~ g")]
    runs = [
        (fit_model(table, spec), analyse("assumptions", table, spec))
        for table in (unbalanced(45), unbalanced(150))
        for spec in specs
    ]
    for (_, result), printed in zip(runs, numbers_printed(*runs), strict=True):
        for test in result.tables.values():
            assert_among(test["statistic"], printed, rel=1e-4)
            assert_among(test["p.value"], printed, margin=3e-16)


def test_durbin_watson_is_right_across_row_blocks():
    n = 150_000
    setup = f"""i <- 1:{n}; x <- sin(i / 3); z <- i %% 7; y <- x + (i^2 %% 1009) / 1009
      t <- lmtest::dwtest(y ~ x + z)"""
    expected = floats(r_json(setup, "exact(c(t$statistic, t$p.value))"))
    i = np.arange(1.0, n + 1)
    table = table_of(x=np.sin(i / 3), z=i % 7, y=np.sin(i / 3) + i**2 % 1009 / 1009)
    result = analyse("assumptions", table, "y ~ x + z")
    test = result.tables["durbin.watson"]
    assert [test["statistic"][0], test["p.value"][0]] == pytest.approx(expected, rel=1e-6)
    assert "up to 5,000 rows" in result.notes[0]


def test_shapiro_wilk_matches_r_at_every_kind_of_size():
    sizes = (3, 4, 5, 6, 11, 12, 5000)
    expected = r_json("", f"lapply(c{sizes}, function(n) exact(shapiro.test(sin(1:n)^3)[1:2]))")
    for n, numbers in zip(sizes, expected, strict=True):
        assert shapiro_wilk(np.sin(np.arange(1.0, n + 1)) ** 3) == pytest.approx(floats(numbers), rel=1e-6)


def test_the_outlier_is_named_by_its_row_in_the_grid():
    outliers = analyse("assumptions", case("gaps-above-outlier.csv"), REFERENCE).tables["outliers"]
    assert (list(outliers["row"]), list(outliers.rows)) == ([11], [10])


def test_unit_and_origin_change_nothing():
    table = unbalanced(60)
    moved = table_of(y=table["y"].data * 1e-9, a=table["a"].data + 1e7, b=table["b"].data * 1e12)
    before, after = (analyse("assumptions", data, "y ~ a + b").tables for data in (table, moved))
    for name, test in before.items():
        assert after[name]["p.value"][0] == pytest.approx(test["p.value"][0], rel=1e-6)


def test_tests_that_cannot_apply_say_why():
    notes = " ".join(analyse("assumptions", unbalanced(30), "y ~ 1").notes)
    assert "no predictors for the variance" in notes and "RESET test does not apply" in notes
    with pytest.raises(UserError, match="fits every row exactly"):
        analyse("assumptions", case("huge-scale.csv"), "y ~ x")
    with pytest.raises(UserError, match="3 rows for 2 coefficients"):
        analyse("assumptions", table_of(x=[1, 2, 3], y=[1, 3, 2]), "y ~ x")

import json

import numpy as np
import pytest

from regdesk.cli.main import main
from regdesk.data.table import Table
from regdesk.formula.spec import ModelSpec
from regdesk.project.document import Document
from regdesk.results.plots import Arrows, Texts
from regdesk.results.result import Reading
from regdesk.support.bundled import RESOURCES
from regdesk.support.errors import UserError
from tests.helpers.models import analyse, table_of
from tests.helpers.oracle import floats, r_data_frame, r_json
from tests.helpers.scripts import faults, run_scripts


def study(n=90, seed=1, unit=1.0, origin=0.0):
    """x reaches y through m (0.6 × 0.7), and not through k."""
    random = np.random.default_rng(seed)
    x, z, e, f, noise = random.normal(size=(5, n))
    m, k = 0.6 * x + 0.3 * z + e, 0.5 * e + f
    y = 0.2 * x + 0.7 * m + 0.4 * k + z + noise
    y[2], k[5] = np.nan, np.nan
    others = {"g": np.resize(list("abc"), n).tolist(), "site": np.arange(n) // 3, "w": np.arange(n) % 7}
    return table_of(y=y, x=x + origin, m=unit * m, k=k, z=z, **{"a b": np.exp(m)}, **others)


def mediation(table, formula="y ~ x + m + k + z", **options):
    return analyse("mediation", table, formula, **{"mediators": ["m", "k"], "seed": 1, "reps": 500} | options)


def test_effects_and_intervals_agree_with_lm_and_boot():
    table = study()
    setup = f"""d <- na.omit({r_data_frame(table)}); set.seed(1); X <- with(d, cbind(1, x, z))
    effects <- function(d, i) {{
      b <- .lm.fit(cbind(X, d$m, d$k)[i, ], d$y[i])$coefficients
      a <- .lm.fit(X[i, ], cbind(d$y, d$m, d$k)[i, ])$coefficients[2, ]
      c(a[1], b[2], a[1] - b[2], a[2:3] * b[4:5]) }}
    found <- boot::boot(d, effects, 10000)
    ends <- sapply(1:5, function(k) boot::boot.ci(found, type = "perc", index = k)$percent[4:5])"""
    expected = r_json(setup, "lapply(list(found$t0, apply(found$t, 2, sd), ends[1, ], ends[2, ]), exact)")
    estimates, errors, low, high = map(floats, expected)
    effects = mediation(table, reps=20_000).tables["effects"]
    assert effects["estimate"] == pytest.approx(estimates, rel=1e-10)
    assert effects["std.error"] == pytest.approx(errors, rel=0.035)
    assert (np.abs([effects["conf.low"] - low, effects["conf.high"] - high]) < 0.15 * errors).all()


def test_the_r_script_prints_every_number(tmp_path):
    document = Document(study())
    cases = [
        ("y ~ x + m + k + z", {}, "x", ["m", "k"]),
        ("y ~ g + log(`a b`) + poly(z, 2)", {"se": "HC3", "level": 0.9}, "g", ["a b"]),
        ("y ~ `a b` + k + scale(x) + g * z", {"cluster": "site", "weights": "w"}, "x", ["k", "a b"]),
        ("y ~ g + m", {"references": (("g", "b"),), "weights": "w", "se": "HC1"}, None, ["m"]),
    ]
    for number, (formula, settings, x, mediators) in enumerate(cases, start=1):
        document = document.with_new_model(ModelSpec(formula, f"M{number}", **settings), ())
        options = {"model": number, "x": x, "mediators": mediators, "reps": 600, "seed": 1}
        document = document.with_new_block("mediation", options)
    ((errors, printed),) = run_scripts([document], tmp_path)
    assert len(printed) == 8 and faults(document, errors, printed, seeds=10) == []


def test_units_and_origins_change_no_effect():
    plain, moved = (mediation(each).tables["effects"] for each in (study(), study(unit=1e9, origin=1e6)))
    for key in ("estimate", "conf.low", "conf.high"):
        assert moved[key] == pytest.approx(plain[key], rel=1e-6)


def test_frequencies_give_the_results_of_the_expanded_table():
    table = study()
    rows = np.repeat(np.arange(90), table["w"].data.astype(int))
    expanded = Table.of(column.take(rows) for column in table.columns)
    found, expected = (mediation(each).tables["effects"] for each in (table.counted_by("w"), expanded))
    assert found["conf.low"] == pytest.approx(expected["conf.low"])


def test_intervals_cover_the_true_indirect_effects():
    found = [mediation(study(seed=seed), reps=300).tables["effects"] for seed in range(150)]
    low, high = (np.array([each[key][3:] for each in found]) for key in ("conf.low", "conf.high"))
    covered = ((low < [0.42, 0]) & (high > [0.42, 0])).mean(axis=0)
    assert covered == pytest.approx(0.95, abs=0.05)


def test_the_diagram_and_the_words_follow_the_paths():
    result = mediation(study(400))
    arrows, texts = result.figures[0].layers
    assert isinstance(arrows, Arrows) and isinstance(texts, Texts) and texts.texts == ("x", "y", "m", "k")
    assert [label.endswith("*") for label in arrows.labels[:4]] == [True, False, True, True]
    (words,) = (part.text for part in result.parts if isinstance(part, Reading))
    assert "fits mediation by m, but cannot prove it. For k, the data are compatible with no" in words


@pytest.mark.parametrize(
    ("formula", "options", "reason"),
    [
        ("y ~ x + m", {"mediators": []}, "Choose from 1 to 10"),
        ("y ~ x + m", {}, "k is not a predictor of M1"),
        ("y ~ x * m + k", {}, "one slope for m"),
        ("y ~ x + I(x^2) + m + k", {}, "one slope for x"),
        ("y ~ x + I(m * z) + k", {}, "one slope for m"),
        ("y ~ x + g", {"mediators": ["g"]}, "must be a number"),
        ("y ~ m + k", {}, "Leave one"),
        ("y ~ x + m + k", {"x": "m"}, "cannot be both"),
        ("y ~ 0 + x + m + k", {}, "intercept"),
        ("y ~ x + m + k + offset(z)", {}, "no offset"),
    ],
)
def test_a_model_that_has_no_such_paths_is_refused(formula, options, reason):
    with pytest.raises(UserError, match=reason):
        mediation(study(), formula, **options)


def test_the_command_line(capsys):
    cars = str(RESOURCES / "examples" / "mtcars.csv")
    flags = ["--show", "mediation", "--x", "wt", "--mediators", "hp,disp", "--json"]
    assert main(["fit", cars, "mpg ~ hp + disp + wt", *flags]) == 0
    total, direct, *_ = json.loads(capsys.readouterr().out)["mediation"]["effects"]
    # R's slopes of wt in lm(mpg ~ wt) and lm(mpg ~ hp + disp + wt).
    assert [total["estimate"], direct["estimate"]] == pytest.approx([-5.344472, -3.800891], abs=1e-6)

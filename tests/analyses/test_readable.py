"""Outside R's text, no result shows R's spelling of a term."""

import re
from dataclasses import replace

import numpy as np
import pytest

from regdesk.analyses.analysis import catalogue
from regdesk.data.column import Column
from regdesk.data.table import Table
from regdesk.data.units import split_unit
from regdesk.formula.captions import Captions
from regdesk.formula.functions import FUNCTIONS
from regdesk.formula.parser import parse
from regdesk.formula.spec import ModelSpec
from regdesk.models.kinds import kinds
from regdesk.models.terms import terms_of
from regdesk.report.items import Picture, Style, report_items
from regdesk.report.json_view import result_json
from regdesk.report.plain_text import items_text
from regdesk.report.r_text import result_text
from regdesk.results.readable import readable
from regdesk.results.result import Offer
from regdesk.support.errors import UserError
from tests.helpers.models import analyse, fit, table_of
from tests.helpers.outcomes import drawn_outcome

R_SPELLING = re.compile(
    rf"`|\b({'|'.join(map(re.escape, FUNCTIONS))})\(|\(Intercept\)|\w:\w*[A-Za-z]"
    r"|extra_1|out_come|\bsx|Shelf(mid|top)"
)


def study(kind="gaussian"):
    random = np.random.default_rng(1)
    x, z = random.normal(size=(2, 240))
    table = table_of(
        extra_1=x,
        sx=["female", "male"] * 120,
        Shelf=["low", "middle", "top"] * 80,
        **{"Dose (mg)": np.exp(z / 2), "Home town": [f"town {k // 12}" for k in range(240)]},
    ).with_column(drawn_outcome(kind, "out_come", x - z / 2, random))
    labels = {"extra_1": "Extraversion", "sx": "Gender", "out_come": "Well-being"}
    return Table.of([replace(each, label=labels.get(each.name, "")) for each in table.columns], "d")


def read(result):
    """All the text that a reader meets."""
    parts = [part for part in result.parts if not getattr(part, "quotes_code", False)]
    items = list(report_items([replace(result, parts=parts)], Style(publication=True)))
    figures = [item.figure for item in items if isinstance(item, Picture)]
    plots = [plot for figure in figures for plot in getattr(figure, "plots", [figure])]
    texts = [items_text(items), *(part.label for part in result.parts if isinstance(part, Offer))]
    for plot in plots:
        texts += [plot.title, plot.message, *plot.legend]
        texts += [text for axis in (plot.x, plot.y) for text in (axis.label, *axis.categories)]
    return "\n".join(texts)


EVERY_KIND = {kind: (kind, "", {}) for kind in kinds()} | {
    "mixed": ("gaussian", " + (1 | `Home town`)", {}),
    "mixed logistic": ("binomial", " + (1 | `Home town`)", {}),
    "pooled": ("gaussian", "", {"imputations": 2}),
    "pooled logistic": ("binomial", "", {"imputations": 2}),
}
"""The outcome, the end of the formula, and settings."""


def specs_of(variant, *formulas):
    kind, ending, settings = EVERY_KIND[variant]
    return [
        ModelSpec(f"out_come ~ {each}{ending}", f"M{number}", number, kind=kind, **settings)
        for number, each in enumerate(formulas, 1)
    ]


@pytest.mark.parametrize("kind", EVERY_KIND)
def test_every_analysis_of_every_kind_is_readable_and_leaves_r_alone(kind):
    table, centred = study(EVERY_KIND[kind][0]), "scale(extra_1, scale = FALSE)"
    formulas = (centred, f"{centred} * sx + log(`Dose (mg)`) + Shelf")
    specs = specs_of(kind, *formulas)
    assert_readable(table, specs, kind)


def test_so_is_every_analysis_of_a_curve():
    table = study()
    dose = table["Dose (mg)"].values
    rates = 10 * dose / (1 + dose) + table["out_come"].values / 10
    table = table.with_column(replace(table["out_come"], values=rates))
    specs = [ModelSpec("out_come ~ `Dose (mg)` + sx", "M1", 1, curve="michaelis-menten")]
    assert_readable(table, specs, "curve")
    assert "Vmax (female)" in read(readable(analyse("summary", table, *specs)))


def assert_readable(table, specs, kind):
    choices = {"reps": 100, "seed": 1, "rows": [0], "text": "Words"}
    faults, count = [], 0
    for name, analysis in catalogue().items():
        if kind != "gaussian" and not analysis.needs_model:
            continue
        if kind not in kinds() and name in ("bootstrap", "prediction-error", "search"):
            # These refit many times, and word their results as for the plain kinds.
            continue
        own = {option.key: choices[option.key] for option in analysis.options if option.key in choices}
        own |= {"x": "Shelf", "mediators": ["Dose (mg)"]} if name == "mediation" else {}
        try:
            result = analyse(name, table, *specs, **own, **({"by": "Shelf"} if name == "by-group" else {}))
        except UserError:
            continue
        count += 1
        shown = readable(result)
        assert result_json(shown) == result_json(result)
        assert result_text(shown, ()) == result_text(result, ())
        faults += [f"{name}: {line}" for line in read(shown).split("\n") if R_SPELLING.search(line)]
    assert count > 3
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize(
    ("terms", "captions"),
    [
        ("sx", ["Gender: male (vs female)"]),
        ("Shelf - 1", ["Shelf: low", "Shelf: middle", "Shelf: top"]),
        ("scale(extra_1, scale = FALSE):`Dose (mg)`", ["Extraversion (centred) × Dose"]),
        ("`Dose (mg)` + I(`Dose (mg)`^2)", ["Dose (mg)", "Dose²"]),
        ("poly(`Dose (mg)`, 2, raw = TRUE)", ["Dose (mg)", "Dose²"]),
        ("poly(extra_1, 2)", ["Extraversion (linear trend)", "Extraversion (quadratic trend)"]),
        ("log(`Dose (mg)`) + log(`Dose (mg)` + 1, 10)", ["ln Dose (mg)", "log₁₀ (Dose + 1)"]),
        ("scale(`Dose (mg)`)", ["Dose (standardised)"]),
        ("I(`Dose (mg)` - mean(`Dose (mg)`))", ["Dose (mg, centred)"]),
        ("I(log(`Dose (mg)`)^2) + I((extra_1 - 2)^3)", ["(ln Dose)²", "(Extraversion − 2)³"]),
        ("I(1/`Dose (mg)`) + sqrt(`Dose (mg)`)", ["1 / Dose", "√Dose"]),
    ],
)
def test_coefficients_have_captions(terms, captions):
    model = fit(study(), f"out_come ~ {terms}")
    assert [terms_of([model]).term(name) for name in model.names[model.schema.intercept :]] == captions


def test_a_caption_names_the_reference_that_the_model_uses():
    chosen = fit(study(), "out_come ~ Shelf", references=(("Shelf", "top"),))
    summed = fit(study(), "out_come ~ Shelf", coding="sum")
    assert terms_of([chosen]).term("Shelfmiddle") == "Shelf: middle (vs top)"
    assert terms_of([summed]).term("Shelf2") == "Shelf: middle (vs the average)"
    assert terms_of([chosen, fit(study(), "out_come ~ Shelf")]).term("Shelfmiddle") == "Shelf: middle"


def test_our_words_and_the_users_own_text_are_left_alone():
    weight, wt = (replace(Column.numeric(n, [1]), label=f"The {n}") for n in ("weight", "wt"))
    terms = terms_of([weight, wt, Column.of_text("strain", ["wt mouse", "log(wt)"])])
    assert terms.prose("A row of typical weight has wt 2.") == "A row of typical weight has The wt 2."
    assert (
        terms.prose("Where weight is 2, the weight of a row") == "Where The weight is 2, the weight of a row"
    )
    assert terms.label("weight") == "The weight"
    assert terms.prose("Where strain is wt mouse or log(wt)") == "Where strain is wt mouse or log(wt)"
    assert terms.prose("wt2, wt.2, newt and log(other)") == "wt2, wt.2, newt and log(other)"


def test_variables_that_share_a_label_go_by_their_names():
    columns = [replace(Column.numeric(name, [1]), label="Score") for name in ("pre", "post")]
    assert str(Captions.from_columns(columns).of(parse("post - pre"))) == "post − pre"


@pytest.mark.parametrize("unit", ["mg", "kg/m²", "µmol/L", "°C", "%", "m s-1", "years", "mmHg", "1/min"])
def test_a_heading_gives_its_unit(unit):
    assert split_unit(f"Body size ({unit})") == split_unit(f"Body size [{unit}]") == ("Body size", unit)


@pytest.mark.parametrize("heading", ["Score (pre)", "Sex (1 = male)", "Income (2020)", "(mg)", "Mass"])
def test_other_brackets_are_no_unit(heading):
    assert split_unit(heading) == (heading, "")


def test_advice_on_a_formula_keeps_its_spelling():
    assert "out_come ~ I(extra_1^2)" in " ".join(
        readable(analyse("summary", study(), "out_come ~ extra_1^2")).notes
    )

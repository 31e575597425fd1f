"""What every analysis owes, whatever the fit: a result that every view can show, or a plain reason."""

import json
import re

import numpy as np
import pytest

from regdesk.analyses.analysis import catalogue
from regdesk.formula.spec import ModelSpec
from regdesk.models.cache import Context
from regdesk.models.kinds import kinds
from regdesk.project.document import Document
from regdesk.project.edits.saved_values import with_saved_values
from regdesk.project.results import context_for
from regdesk.report.json_view import result_json
from regdesk.report.publication import plain, publication_table
from regdesk.report.r_text import result_text
from regdesk.results.result import Note, Reading
from regdesk.support.bundled import DOCS
from regdesk.support.errors import UserError
from tests.helpers.gaps import survey
from tests.helpers.models import REFERENCE, WITHOUT_DEFAULTS, analyse, case, table_of
from tests.helpers.outcomes import drawn_outcome
from tests.helpers.random_models import random_case

OF_LEAST_SQUARES = {"standardized", "rsq", "controlling", "partial", "assumptions", "residual-shape"}
OF_LEAST_SQUARES |= {"null-test", "importance", "noise-predictors", "read-off"}
OF_YES_OR_NO = {"calibration", "classification", "roc"}
OF_CURVES = {"compare-curves", "each-curve", "parameter-tests"}
OF_GROUPS = {"variances", "caterpillar", "group-lines"}
_OF_AMOUNTS = OF_LEAST_SQUARES | OF_YES_OR_NO
REFUSED = {
    "gaussian": OF_YES_OR_NO,
    "binomial": OF_LEAST_SQUARES,
    "quasibinomial": OF_LEAST_SQUARES | {"search"},
    "poisson": _OF_AMOUNTS,
    "quasipoisson": _OF_AMOUNTS | {"search"},
    "negative-binomial": _OF_AMOUNTS,
    "gamma": _OF_AMOUNTS,
    "ordinal": _OF_AMOUNTS | {"influence"},
    "multinomial": _OF_AMOUNTS | {"influence"},
}


_ORDERS = "use|read|check|try|add|choose|click|edit|select|look|do not|compare|refit|remove|tick|make|treat"
_ORDERS += "|report|confirm|centre|trust|type(?! I)|enter|keep|leave|merge|drag|judge|rely|give|take|consider"
TO_THE_USER = re.compile(
    rf"(^|[.:;] |, so )({_ORDERS}) |\byour?\b|profiler|check-up|the builder|\bR's|--[a-z]", re.IGNORECASE
)


def assert_readers_get_no_advice(result):
    notes = [part.for_readers for part in result.parts if isinstance(part, Note) and not part.about]
    cautions = [
        each.published or each.text for each in result.parts if isinstance(each, Reading) and each.warns
    ]
    assert not [text for text in notes + cautions if TO_THE_USER.search(text)]
    assert "\ufdd0" not in result_text(result) + json.dumps(result_json(result), ensure_ascii=False)


def assert_every_view_can_show(result):
    assert_readers_get_no_advice(result)
    json.dumps(result_json(result), allow_nan=False)
    assert not re.search(r"\b(nan|inf|np\.)\b", result_text(result))
    for each in result.tables.values():
        assert len({np.shape(field.values) for field in each.fields}) == 1
        headings = [plain(column.heading) for column in publication_table(each).columns]
        assert not [heading for heading in headings if "Pr(" in heading or "Std. Error" in heading]


def refusals(table, kind, *formulas):
    specs = [ModelSpec(f, f"M{n}", n, kind=kind) for n, f in enumerate(formulas, start=1)]
    choices = {"reps": 100, "seed": 1, "rows": [0], "by": "h", "text": "Words"}
    refused = {}
    for name, analysis in catalogue().items():
        keys = {option.key for option in analysis.options} & set(choices)
        keys -= set() if name == "by-group" else {"by"}
        given = {key: choices[key] for key in keys} | ({"model": 1} if name == "read-off" else {})
        try:
            result = analyse(name, table, *specs, **given)
        except UserError as error:
            refused[name] = str(error)
            continue
        assert result.tables or result.figures or name in ("heading", "note")
        assert_every_view_can_show(result)
    return refused


@pytest.mark.parametrize("kind", kinds())
def test_every_kind_refuses_just_what_cannot_apply_to_it(kind):
    random = np.random.default_rng(1)
    x, z = random.normal(size=(2, 320))
    table = table_of(x=x, z=z, g=list("ab") * 160, h=list("uuvv") * 80)
    table = table.with_column(drawn_outcome(kind, "y", x - z / 2, random))
    refused = refusals(table, kind, "y ~ x", "y ~ x * g + z")
    assert set(refused) == REFUSED[kind] | OF_CURVES | OF_GROUPS | WITHOUT_DEFAULTS | {"imputed"}, {
        k: v for k, v in refused.items() if k not in REFUSED[kind]
    }


@pytest.mark.parametrize("kind", ["gaussian", "binomial", "poisson"])
def test_every_mixed_kind_refuses_just_what_cannot_apply_to_it(kind):
    random, mouse = np.random.default_rng(1), np.arange(320) // 32
    x, z = random.normal(size=(2, 320))
    table = table_of(x=x, z=z, g=list("ab") * 160, h=list("uuvv") * 80, mouse=mouse)
    table = table.with_column(drawn_outcome(kind, "y", x - z / 2 + np.sin(mouse), random))
    refused = refusals(table, kind, "y ~ x + (1 | mouse)", "y ~ x * g + z + (1 | mouse)")
    assert set(refused) == _OF_AMOUNTS | OF_CURVES | WITHOUT_DEFAULTS | {"imputed", "influence"}


@pytest.mark.parametrize("kind", kinds())
def test_every_kind_saves_its_groups_means_as_fitted_values(kind):
    table = table_of(g=list("ab") * 100)
    table = table.with_column(drawn_outcome(kind, "y", np.zeros(200), np.random.default_rng(1)))
    document = Document(table).with_new_model(ModelSpec("y ~ 1" if kind == "ordinal" else "y ~ g", kind=kind))
    model = context_for(document).model(1)
    saved = with_saved_values(document, model, ["fitted", "confidence"]).table
    rows = slice(0, None, 1 if kind == "ordinal" else 2)
    for key, observed in model.responses.items():
        stem = f"_{key}" if key else ""
        low, fitted, high = (
            saved[f"M1_{n}"].data[0] for n in (f"conf{stem}_lower", f"fitted{stem}", f"conf{stem}_upper")
        )
        assert low < fitted < high
        assert fitted == pytest.approx(observed[rows].mean())


def awkward_fits():
    clean, small = case("clean.csv"), table_of(y=[1.5, 3, 2, 7], x=[1, 2, 4, 8], g=list("aaab"), same=[2] * 4)
    yield from ((small, f) for f in ("y ~ 1", "y ~ 0", "y ~ poly(x, 3)", "y ~ x + g", "same ~ x", "y ~ same"))
    yield table_of(y=[1], x=[2]), "y ~ x"
    yield case("huge-scale.csv"), "y ~ x"
    yield case("unix-time.csv"), "temp ~ time"
    yield case("dependent-columns.csv"), "yield ~ ."
    yield case("markup-in-names.csv"), "`a<b & c` ~ `if` * group"
    yield case("weights.csv"), ModelSpec(REFERENCE, weights="w", se="HC3")
    yield case("gaps-above-outlier.csv"), ModelSpec("log(yield) ~ 0 + dose:group + offset(log(mass))")
    yield clean, ModelSpec("yield ~ dose * group", cluster="group")
    yield from map(random_case, range(8))
    pairs = table_of(y=[1, 3, 2, 7, 4, 5, 9, 6], x=[1, 2] * 4, g=list("aabbccdd"), k=list("uuuuvvvv"))
    yield from (
        (pairs, f)
        for f in ("y ~ (1 | g)", "y ~ 0 + (1 | g)", "y ~ x + I(2 * x) + (1 | k/g)", "y ~ k + (0 + x | g)")
    )
    yield pairs, ModelSpec("y ~ k + offset(log(x)) + (1 | g)", kind="poisson")


@pytest.mark.parametrize("name", catalogue())
def test_every_awkward_fit_gives_a_result_or_a_reason(name):
    keys = {option.key for option in catalogue()[name].options}
    for table, model in awkward_fits():
        few = {key: value for key, value in (("reps", 200), ("seed", 1), ("rows", [0])) if key in keys}
        try:
            result = analyse(name, table, model, **few)
        except UserError as error:
            assert re.search(r"[.?”]$", str(error))
            continue
        assert_every_view_can_show(result)


@pytest.mark.parametrize("name", [name for name, analysis in catalogue().items() if analysis.options])
def test_help_finds_one_section_for_each_analysis(name):
    heading = re.compile(rf"^#+ {re.escape(catalogue()[name].title)}$", re.MULTILINE)
    assert sum(len(heading.findall(page.read_text(encoding="utf-8"))) for page in DOCS.glob("*.md")) == 1
    assert f"`{name}`" in (DOCS / "command-line.md").read_text(encoding="utf-8")


POOLED = {"summary", "confint", "tidy", "anova", "compare", "joint-test", "means", "slopes", "predict"}
POOLED |= {"interaction-plot", "fitted-curve", "contrasts", "f-distribution", "imputed", "missing-cost"}
POOLED |= {"coefficient-plot"}


@pytest.mark.parametrize(("outcome", "kind"), [("y", "gaussian"), ("passed", "binomial"), ("cost", "gamma")])
def test_an_imputed_model_pools_what_it_can_and_refuses_the_rest(outcome, kind):
    formulas = enumerate((f"{outcome} ~ x", f"{outcome} ~ x * g + z"), start=1)
    specs = [ModelSpec(formula, f"M{n}", n, kind=kind, imputations=3) for n, formula in formulas]
    pooled = set()
    for name in (name for name, analysis in catalogue().items() if analysis.needs_model):
        if reason := catalogue()[name].refusal(specs[1]):
            assert "pooled over" in reason or "does not apply" in reason
        else:
            assert_every_view_can_show(analyse(name, survey(), *specs))
            pooled.add(name)
    assert pooled == POOLED | ({"rsq"} if kind == "gaussian" else set())


@pytest.mark.parametrize(
    "spec",
    [
        ModelSpec("yield ~ group", curve="hill"),
        ModelSpec("yield ~ gone + (1 | group)"),
        ModelSpec("yield ~ dose", kind="from a later release"),
        ModelSpec("yield ~ gone", imputations=5),
    ],
)
def test_every_form_has_its_first_values_though_the_selected_model_cannot_be_fitted(spec):
    context = Context(case("clean.csv"), (spec,))
    for analysis in catalogue().values():
        assert len(analysis.initial_values(context, spec.id)) == len(analysis.options)

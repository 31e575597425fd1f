"""Whatever is typed gives a result or a refusal. For the long run, set REGDESK_FUZZ=100."""

import math

import numpy as np
import pytest

from regdesk.data.convention import Convention
from regdesk.data.readers import read_text
from regdesk.formula.functions import FUNCTIONS
from regdesk.formula.spec import TYPED, ModelSpec, ParameterSetting
from regdesk.models.curves.gallery import GALLERY
from regdesk.project.document import Document, Filter
from regdesk.project.edits.cells import with_cells_entered
from regdesk.project.edits.rows import with_filters
from regdesk.project.edits.variables import with_variable_inserted
from regdesk.report.items import Style, report_items
from regdesk.report.plain_text import items_text
from regdesk.results.readable import readable
from regdesk.support.errors import UserError
from tests.helpers.fuzzing import expression, fuzz, mutated
from tests.helpers.models import analyse, table_of
from tests.helpers.paths import CASES

_RANDOM = np.random.default_rng(1)
_X = np.tile([0.0, 1, 2, 4, 8, 16], 6)
TABLE = table_of(
    y=10 * _X / (2 + _X) + np.repeat(_RANDOM.normal(size=6), 6) + _RANDOM.normal(size=36),
    x=_X,
    z=np.r_[np.nan, _RANDOM.normal(size=35)],
    k=_RANDOM.poisson(1, 36).astype(float),
    g=np.repeat(list("abcdef"), 6).tolist(),
    h=list("pqrs" * 9),
    one=np.ones(36),
    **{"a `b": list("uv" * 18)},
)
NAMES = ["x", "x", "z", "k", "g", "h", "one", "y", "`a \\`b`"]


def show(analysis, spec, **options):
    result = readable(analyse(analysis, TABLE, spec, **options))
    return [items_text(report_items([result], Style(publication))) for publication in (False, True)]


def test_formulas_with_groups():
    def make(chance):
        def terms(depth):
            return expression(
                chance, NAMES, ["log", "factor", "I", "poly", "scale", "offset"], "++*:/-", depth
            )

        def bar():
            left = chance.choice(["1", "1", "x", "0 + x", terms(1)])
            right = chance.choice(["g", "g", "h", "g/h", "g:h", terms(1)])
            return f"({left} {chance.choice(['|', '|', '||'])} {right})"

        outcome, kind = chance.choice([("y", "gaussian")] * 4 + [("k", "poisson"), ("I(k > 0)", "binomial")])
        right = " + ".join([terms(1), *(bar() for _ in range(chance.choice([1, 1, 2])))])
        return mutated(chance, f"{outcome} ~ {right}", [*NAMES, "."]), kind

    fuzz(60, make, lambda case: show("summary", ModelSpec(case[0], kind=case[1])))


def test_typed_equations_and_the_settings_of_parameters():
    numbers = [0.0, 1.0, -1.0, 5.0, 0.1, 1000.0, 1e50, -1e50, 1e-50, 1e308, 1e-320, math.inf]

    def make(chance):
        curve = chance.choice([TYPED] * len(GALLERY) + list(GALLERY))
        names = list(GALLERY[curve].meanings) if curve in GALLERY else ["a", "b"]
        if curve == TYPED:
            free = expression(chance, ["x", "x", "a", "b", "z"], [*FUNCTIONS, *["exp", "log"] * 9], "+-*/^")
            right = chance.choice([f"a * x/(b + {free})", f"a + b * {free}", "a * (1 - exp(-b * x))"])
            formula = mutated(chance, f"y ~ {right}{chance.choice(['', '', ' | h'])}", [*NAMES, *names])
        else:
            formula = chance.choice(["y ~ x", "y ~ x + h", mutated(chance, "y ~ x + h", NAMES)])
        settings = [
            (
                name,
                {
                    key: chance.choice(numbers)
                    for key in chance.sample(["start", "fixed", "low", "high"], 2)[at:]
                },
            )
            for name in names
            if (at := chance.randrange(4)) < 2
        ]
        return formula, curve, settings, chance.random() < 0.2

    def attempt(case):
        formula, curve, settings, shared = case
        parameters = tuple(ParameterSetting(name, **values, shared=shared) for name, values in settings)
        show("summary", ModelSpec(formula, curve=curve, parameters=parameters))

    fuzz(60, make, attempt)


@pytest.mark.parametrize(
    ("formula", "curve", "settings"),
    [
        ("y ~ x + h", "logistic3", [ParameterSetting("EC50", low=0.0, high=0.1, shared=True)]),
        (
            "y ~ x + h",
            "logistic4",
            [
                ParameterSetting("Bottom", start=1.0),
                ParameterSetting("Top", low=-1e50),
                ParameterSetting("EC50", low=1e50),
            ],
        ),
    ],
)
def test_curves_at_the_edge_of_their_numbers_are_shown(formula, curve, settings):
    assert show("summary", ModelSpec(formula, curve=curve, parameters=tuple(settings)))


def test_a_curve_that_overflows_is_refused():
    with pytest.raises(UserError, match="overflow"):
        show("summary", ModelSpec("y ~ 1e308 * x/(b + cos(x))", curve=TYPED))


def test_formulas_in_the_grid_and_in_filters():
    document = with_variable_inserted(Document(TABLE), len(TABLE.columns))
    functions = [*FUNCTIONS, "AVERAGE", "IF", "Ln", "SUM", "cbind", "c"]
    operators = [*"+-*/^<&|:", "==", "%in%", "%%"]

    def make(chance):
        return mutated(
            chance, expression(chance, [*NAMES, '"a"'], functions, operators), NAMES
        ), chance.random()

    def attempt(case):
        if case[1] < 0.3:
            with_filters(document, [Filter(case[0])])
        else:
            with_cells_entered(document, np.array([0]), len(TABLE.columns), [[f"={case[0]}"]], Convention())

    fuzz(600, make, attempt)


def test_restrictions():
    names = ["x", "z", "hq", "hr", "x:z", "(Intercept)", "`x:z`"]

    def make(chance):
        sides = [expression(chance, names, ["log"], "++--*/", 2) for _ in range(4)]
        return mutated(chance, chance.choice(["{} = {}", "{} = {}, {} = {}", "{}"]).format(*sides), names)

    fuzz(150, make, lambda text: show("joint-test", "y ~ x * z + h", test=text))


def test_the_layout_of_text():
    texts = [path.read_text("utf-8", "ignore")[:700] for path in sorted(CASES.glob("*.csv"))]
    words = [
        "Total",
        "Mean",
        "sep=;",
        "#",
        "\n\n",
        "\r",
        '""',
        "1,5",
        "1.234,5",
        "2024-02-30",
        "25:61",
        "5%",
        "<2",
    ]

    def attempt(text):
        table = read_text(text).table
        assert {len(column) for column in table.columns} == {table.row_count}
        assert len(set(table.names)) == len(table.names)

    fuzz(60, lambda chance: mutated(chance, chance.choice(texts), words), attempt)

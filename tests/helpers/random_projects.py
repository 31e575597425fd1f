"""Seeded whole projects: awkward names, gaps, computed variables, filters, two models and every analysis."""

from dataclasses import replace

import numpy as np

from regdesk.analyses.analysis import catalogue
from regdesk.analyses.options import Choice, Flag
from regdesk.data.column import Column, Kind
from regdesk.data.ordinal import as_ordinal, scored
from regdesk.formula.deparse import r_name
from regdesk.formula.spec import LINEAR, ModelSpec
from regdesk.project.derived import refreshed
from regdesk.project.document import Document, Filter
from regdesk.project.edits.expressions import binned
from regdesk.project.edits.variables import with_variable_renamed
from regdesk.project.hierarchy import with_steps
from regdesk.project.results import context_for
from tests.helpers.models import WITHOUT_DEFAULTS, table_of
from tests.helpers.outcomes import drawn_outcome

COLUMN_NAMES = ["...", "..1", "my var", "größe", "if", "2nd", "a<b & c", "x:z", "T", "c", "d", "data", "new"]
COLUMN_NAMES += ["M1", "weights", "mean", "X", "m", "(mg/l)", "_x", "it's", ".keep", "df", "fit", "50%"]
MODEL_NAMES = ["M1", "M2", "M3", "M4", "m", "fit", "full model", "means", "s", "d", "t", "X", "2", "summary"]
LEVELS = [
    ("high", "low", "mid"),
    ("mid", "Low", "high"),
    ("1", "2", "10"),
    ("NA", "a b", "é"),
    ("<5", "5-9", "10+"),
]
COMPUTED = {
    "z": [
        "scale(x2)",
        "x2 - mean(x2)",
        "log(pos - 0.3)",
        "rowMeans(cbind(x1, x2), na.rm = TRUE)^2",
        "pos > 2",
    ],
    "band": [
        "cut(pos, c(0, 1.5, 3, Inf))",
        "cut(pos, c(-Inf, 2.5, Inf), right = FALSE)",
        binned("pos", [1.5, 3.25]),
        'ifelse(pos > median(pos), "above", "Below")',
        'factor(k, levels = c(1, 2, 10), labels = c("one", "more", "more"))',
        "factor(k / 2)",
        "factor(k * 10000)",
    ],
}
FILTERS = [
    "pos > 0.5",
    "abs(scale(x1)) < 2",
    'h == "yes" | x2 > -1',
    "!is.na(g)",
    "site %in% c(1, 2) == FALSE",
]
NUMERIC = ["x1", "x1", "x1", "x2", "x2", "z", "z", "day", "year", "log(pos)", "poly(x1, 2)", "scale(x2)"]
NUMERIC += ["I(x1 - mean(x1))", "x2 + I(x2^2)", "wait", "agree"]
FACTORS = ["g", "g", "g", "h", "band", "band", "factor(k)", "cut(pos, c(0, 2.5, Inf))", "I(pos > 2)", "grade"]
FACTORS += ['ifelse(pos > 2, "above", "Below")']
SHAPES = [
    "{a} + {f}",
    "{a} * {f}",
    "{a} + {b} + {f}",
    "{a} * h + {b}",
    "{a} + {f} * h",
    "{a} + {b}",
    "{f} + {a}",
]


def with_every_analysis(document, choices, random=None):
    """Each on the last model: with its defaults, or with any of its words and flags that `random` picks."""
    context = context_for(document)
    for analysis in catalogue().values():
        if analysis.refusal(document.models[-1]) or analysis.name in WITHOUT_DEFAULTS - choices.keys():
            continue
        values = analysis.initial_values(context, document.models[-1].id)
        values |= {key: value for key, value in {"reps": 200, "seed": 1}.items() if key in values}
        for option in analysis.options if random else ():
            if isinstance(option, Choice | Flag):
                words = [word for word, _ in option.choices] if isinstance(option, Choice) else [False, True]
                values[option.key] = _pick(random, words)
        document = document.with_new_block(analysis.name, values | choices.get(analysis.name, {}))
    return document


def _pick(random, items):
    return items[random.integers(len(items))]


def _table(random, size):
    n = size * _pick(random, [60, 90])

    def with_gaps(values, gap=np.nan):
        share = _pick(random, [0, 0.04])
        return [gap if random.random() < share else value for value in values]

    def groups(*values):
        return random.permutation(np.resize(values, n)).tolist()

    x1, x2, noise = random.normal(size=(3, n))
    levels = _pick(random, LEVELS)
    g = groups(*levels)
    y = 20 + 2 * x1 - x2 + np.equal(g, levels[1]) * (1 + x1) + noise * (1 + np.abs(x1) / 2)
    table = table_of(
        y=with_gaps(y),
        x1=with_gaps(x1),
        x2=with_gaps(x2, -99),
        pos=random.uniform(0.1, 5, n),
        k=groups(1, 2, 10),
        year=random.integers(1990, 2021, n),
        h=groups("no", "yes"),
        site=with_gaps(np.arange(n) % 15),
        w=with_gaps(random.uniform(0.3, 3, n), _pick(random, [0, np.nan])),
    )
    codes = with_gaps([levels.index(level) for level in g], -1)
    for column in (
        replace(table["x2"], missing_codes=(-99,)),
        Column("g", Kind.CATEGORICAL, np.array(codes, dtype=np.int32), (*levels, "unused")),
        Column.duration("wait", 60 * random.integers(0, 3000, n)),
        as_ordinal(Column.of_text("grade", with_gaps(groups("A", "B", "C"), None))),
        scored(as_ordinal(Column.of_text("agree", with_gaps(groups("1", "2", "4", "5"), None)))),
        Column("day", Kind.DATE, 19800.0 + random.integers(0, 700, n)),
        *(
            Column(name, Kind.NUMERIC, x1, expression=_pick(random, texts))
            for name, texts in COMPUTED.items()
        ),
    ):
        table = table.with_column(column)
    return replace(table, name=_pick(random, ["d", "my data", "data", "2024"])), levels


def _models(random, levels, kind, groups):
    first, second = (NUMERIC[i] for i in random.choice(len(NUMERIC), 2, replace=False))
    right = _pick(random, SHAPES).format(
        a=f"({first})" if "+" in first else first, b=second, f=_pick(random, FACTORS)
    )
    outcome, ending = (
        _pick(random, ["y", "y", "log(y)"]),
        _pick(random, [""] * 8 + [" - 1", " + offset(pos)"]),
    )
    errors = _pick(random, [{}, {}, {}, {"se": "HC1"}, {"se": "HC3"}, {"cluster": "site"}])
    settings = {
        "weights": _pick(random, [None, None, None, "w", "w", "1/pos^2", "1/(pos + mean(pos))"]),
        "level": _pick(random, [0.95, 0.95, 0.9]),
        "references": _pick(random, [(), (("g", levels[2]),)]),
        "coding": _pick(random, ["treatment"] * 6 + ["sum"]),
    }
    if kind != LINEAR:
        outcome, ending = "y", "" if kind in ("ordinal", "multinomial") else ending.replace("pos", "pos / 9")
        # R's likelihoods take weights as counts.
        settings |= {"kind": kind, "weights": settings["weights"] and "1 + (pos > 2)"}
        errors = {"se": "HC1"} if "se" in errors else errors
    if groups:
        ending, errors = f"{ending} + {groups}", {}
        # A predictor that tells all the groups apart is refused.
        right = right.replace("factor(k)", "g").replace("band", "g") if "| k" in groups else right
    names = random.choice(MODEL_NAMES, 2, replace=False).tolist()
    return [
        ModelSpec(f"{outcome} ~ {terms}{ending}", name, **settings, **errors)
        for terms, name in zip((first, right), names, strict=True)
    ]


def random_project(seed, kind=LINEAR, groups=""):
    """`groups` are random terms, for both models."""
    random = np.random.default_rng(seed)
    table, levels = _table(random, 1 if kind == LINEAR else 3)
    if groups:
        levels_of_sites = np.sin(3 * np.nan_to_num(table["site"].data)) * (
            2 + np.nan_to_num(table["x1"].data)
        )
        table = table.with_column(
            Column.numeric("y", table["y"].data + levels_of_sites + table["k"].data / 3)
        )
    if kind != LINEAR:
        eta = np.nan_to_num(table["y"].data - 20) / 4
        table = table.with_column(drawn_outcome(kind, "y", eta, random))
    if seed % 4 == 1:
        counts = Column.numeric("count", random.choice([0, 1, 1, 2, 3, np.nan], table.row_count))
        table = table.with_column(counts).counted_by("count")
    filters = tuple(Filter(text, random.random() < 0.8) for text in FILTERS if random.random() < 0.2)
    by_hand = frozenset(random.choice(table.row_ids, _pick(random, [0, 3])).tolist())
    document = refreshed(Document(table, filters=filters, excluded_ids=by_hand))
    small, large = _models(random, levels, kind, groups)
    if random.random() < 0.25:
        document = with_steps(document, large, [small.formula], None)
    else:
        document = document.with_new_model(small, ()).with_new_model(large, ())
    count = _pick(random, [0, 2, 5])
    olds = random.choice(["y", "x1", "x2", "g", "h", "w", "site", "band", "z"], count, replace=False).tolist()
    names = dict(zip(olds, random.choice(COLUMN_NAMES, count, replace=False).tolist(), strict=True))
    for old, new in names.items():
        document = with_variable_renamed(document, old, new)
    group = names.get("h", "h")
    choices = {
        "by-group": {"by": group},
        "scatter": {"group": _pick(random, [None, group]), "x": _pick(random, ["pos", "day", "grade"])},
        "without-rows": {"rows": random.choice(table.row_ids, 4).tolist()},
        "predict": {"at": _pick(random, [None, {names.get("x1", "x1"): [-1, 0.5]}])},
    }
    if kind != LINEAR or groups:
        choices["bootstrap"] = {"sigma": False} | ({"reps": 100} if groups else {})
    if r_name(names.get("x1", "x1")) not in document.models[-1].formula:
        del choices["predict"]
    return with_every_analysis(document, choices, random)

"""Each result's R calls, run in R on unbalanced data with gaps and weights, print what we print."""

from regdesk.data.column import Column
from regdesk.formula.spec import ModelSpec
from regdesk.models.kinds import fit_model
from regdesk.support.errors import UserError
from tests.helpers.models import analyse, case, fit
from tests.helpers.r_output import our_lines
from tests.helpers.reading import assert_same_numbers, r_lines, study

SPECS = [
    ModelSpec("y ~ a + b + `my <var>`"),
    ModelSpec("y ~ a + b + g * h", weights="w", level=0.9, references=(("g", "mid"),)),
    ModelSpec("log(y) ~ poly(a, 2) + b * g + offset(sum/50)"),
    ModelSpec("y ~ a * g * h", se="HC3"),
    ModelSpec("y ~ a + b * h", weights="w", se="HC1", coding="sum"),
    ModelSpec("y ~ a + g * h", weights="w", cluster="site"),
    ModelSpec("y ~ 0 + g + a + b"),
    ModelSpec("y ~ a + b + sum + g"),
    ModelSpec("y ~ a + b + sum + g * h + I(sum - a)"),
    ModelSpec("y ~ b + g/a"),
]
REQUESTS = [
    *(
        (name, {})
        for name in ("tidy", "standardized", "rsq", "vif", "partial", "controlling", "observed-predicted")
    ),
    *(("anova", {"type": type}) for type in "123"),
]
REFUSED = {(6, "partial"), (6, "controlling"), (7, "vif"), (8, "vif"), (7, "anova3"), (8, "anova3")}


def test_analyses_of_models_print_what_r_prints():
    table, cases, refused = study(), [], set()
    for index, spec in enumerate(SPECS):
        for name, options in REQUESTS:
            try:
                cases.append((name, analyse(name, table, spec, **options), fit_model(table, spec)))
            except UserError:
                refused.add((index, name + options.get("type", "")))
    assert refused == REFUSED
    for (name, result, model), theirs in zip(cases, r_lines(table, [c[1:] for c in cases]), strict=True):
        if name == "rsq":
            assert_same_numbers(our_lines(result), theirs)
        else:
            assert our_lines(result) == theirs, "\n".join([str(model.spec), *our_lines(result), *theirs])


def test_exploring_prints_what_r_prints():
    table, numeric = study(), ["y", "a", "b", "my <var>"]
    results = [
        analyse("correlations", table, variables=numeric),
        analyse("correlations", table, variables=numeric, method="spearman"),
        analyse("correlations", table, variables=["a", "my <var>"], method="spearman"),
        analyse("partial-pair", table, x="my <var>", y="y", controls=["b", "g"]),
        analyse("partial-pair", table, x="a", y="y", controls=[]),
        analyse("scatter", table, x="my <var>", y="y"),
        analyse("scatter", table, x="b", y="y", group="g", line="prediction"),
        analyse("scatter", table, x="g", y="y", group="h"),
        analyse("scatter", table, x="y", y="h"),
        analyse("scatter", table, x="g", y="h"),
        analyse("scatter-matrix", table, variables=numeric, group="g"),
        analyse("describe", table),
    ]
    *printed, described = r_lines(table, [(result, None) for result in results])
    for result, theirs in zip(results[:-1], printed, strict=True):
        assert our_lines(result) == theirs
    assert_same_numbers(our_lines(results[-1]), described)


def test_awkward_names_survive_the_r_calls():
    table = case("markup-in-names.csv")
    spec = ModelSpec(
        f"`{table.names[0]}` ~ " + " + ".join(f"`{name}`" for name in table.names[1:]), name="my model"
    )
    names = ("describe", "correlations", "scatter", "scatter-matrix", "partial-pair", *dict(REQUESTS))
    results = [analyse(name, table, spec) for name in names]
    printed = r_lines(table, [(result, fit_model(table, spec)) for result in results])
    for result, theirs in zip(results, printed, strict=True):
        assert_same_numbers(our_lines(result), theirs)


def test_r_calls_run_at_the_edges():
    table = study()
    table = table.with_column(Column.numeric("close", table["a"].data + table["w"].data / 1000))
    requests = [
        ("vif", "sum ~ a + b"),
        ("rsq", "close ~ a"),
        ("rsq", "w ~ a + b + h"),
        ("tidy", "y ~ site + a:site"),
        ("standardized", "y ~ a + I(0 * b + 1)"),
        ("anova", "y ~ g"),
        ("partial", "y ~ a"),
    ]
    cases = [(analyse(name, table, formula), fit(table, formula)) for name, formula in requests]
    for (result, _), theirs in zip(cases, r_lines(table, cases), strict=True):
        assert_same_numbers(our_lines(result), theirs)

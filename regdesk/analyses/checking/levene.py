"""Levene's test that residuals spread equally in every group, about medians as in `car::leveneTest`."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from regdesk.engine.arrays import Floats, Ints
from regdesk.formula.deparse import r_value
from regdesk.formula.syntax import Name, variable_names
from regdesk.models.linear.model import LinearModel
from regdesk.models.r_code import model_name
from regdesk.results import heads
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.results.r_layout import breakable_vector, wrapped_call
from regdesk.results.result import ChangeModel, Field, Note, Offer, Part, RCall, Reading, ResultTable, Role
from regdesk.results.wording import apa_test, plain_name, sentence
from regdesk.support.phrases import listed

_FEWEST = 4
"""Two values lie equally far from their median, and with three the test has almost no power."""


def levene_parts(model: LinearModel, among: Collection[str] | None = None) -> Iterator[Part]:
    """The groups are the combinations of the categorical predictors, or of those of them that are named."""
    variables = model.schema.variables
    factors = [
        index
        for index in model.schema.predictors
        if variables[index].levels and (among is None or {*variable_names(variables[index].node)} <= {*among})
    ]
    if not factors:
        return
    groups: Ints = np.zeros(model.n, np.intp)
    for index in factors:
        codes = groups * len(variables[index].levels) + model.design.variable(index)
        groups = np.unique(codes, return_inverse=True)[1]
    names = listed([plain_name(variables[index].label) for index in factors])
    if np.bincount(groups).min() < _FEWEST:
        yield Note(f"Levene's test is left out, as a group of {names} has fewer than {_FEWEST} rows.")
        return
    if (test := _levene(model.weighted_residuals, groups)) is None:
        return
    columns = (
        node.name if isinstance(node := variables[i].node, Name) else variables[i].label for i in factors
    )
    yield RCall(wrapped_call("levene_test", [model_name(model), breakable_vector(map(r_value, columns))]))
    fields = (
        Field("statistic", heads.F, [test.statistic], Role.STATISTIC),
        Field("df1", heads.DF1, [test.df1], Role.COUNT),
        Field("df2", heads.DF2, [test.df2], Role.COUNT),
        Field("p.value", heads.P, [test.p_value], Role.P_VALUE),
    )
    yield ResultTable("levene", f"Levene's test of equal variance, by {names}", fields, digits=4)
    if test.p_value >= 0.05:
        yield Reading(
            f"Levene's test finds no clear difference in spread by {names}. Small groups can hide one."
        )
    elif model.is_robust:
        yield Reading(f"The spread differs by {names} (Levene's test), and the robust errors allow for that.")
    else:
        yield Note(
            f"The spread differs by {names} (Levene's test), so tests that assume it equal may mislead."
        )
        yield Offer("Use robust standard errors", ChangeModel(replace(model.spec, se="HC3")))
    yield sentence(
        f"Levene's test of the residuals about their medians, by {names}, gave ", apa_test(test), "."
    )


def _levene(residuals: Floats, groups: Ints) -> HypothesisTest | None:
    """None where the distances from the medians do not vary within groups."""
    sizes = np.bincount(groups)
    ordered, starts = residuals[np.lexsort((residuals, groups))], np.cumsum(sizes) - sizes
    medians = (ordered[starts + (sizes - 1) // 2] + ordered[starts + sizes // 2]) / 2
    distances = np.abs(residuals - medians[groups])
    means = np.bincount(groups, distances) / sizes
    between, within = sizes @ (means - distances.mean()) ** 2, np.square(distances - means[groups]).sum()
    if len(sizes) < 2 or within <= 1e-20 * (distances @ distances):
        return None
    df1, df2 = len(sizes) - 1, len(groups) - len(sizes)
    return HypothesisTest(float(between / df1 / (within / df2)), df1, df2)

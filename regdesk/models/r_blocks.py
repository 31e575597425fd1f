"""The R expressions for a model that several analyses use."""

from collections.abc import Iterable, Sequence
from itertools import compress

from regdesk.data.column import Column
from regdesk.data.table import Table
from regdesk.formula.deparse import r_name, r_value
from regdesk.models.few_groups import has_few_groups
from regdesk.models.model import Model
from regdesk.models.projection import ProjectionModel
from regdesk.models.r_code import data_name, df_argument, model_name, vcov_code
from regdesk.models.random_effects import HasGroups
from regdesk.results.r_layout import breakable_vector, r_vector, wrapped_call

LEAST_RSS_FOR_CAR = 1.5e-8
"""Below this, car takes a fit to be exact and stops."""


def columns_code(table: Table, columns: Sequence[Column]) -> str:
    """A data frame of these columns."""
    if [column.name for column in columns] == table.names:
        return data_name(table)
    return f"{data_name(table)}[{r_vector(r_value(column.name) for column in columns)}]"


def residuals_code(model: Model) -> str:
    return f"{'' if model.frame.weights is None else 'weighted.'}residuals({model_name(model)})"


def given_groups_code(model: Model) -> str:
    """The model as R's functions for residuals know it: if it has groups, with their effects as known."""
    return f"given_groups({model_name(model)})" if isinstance(model, HasGroups) else model_name(model)


def tests_code(model: Model) -> str:
    """The matrix of estimates, standard errors, t values and p-values."""
    name = model_name(model)
    if model.is_robust:
        return f"lmtest::coeftest({name}, {vcov_code(model)}{df_argument(model)})"
    if has_few_groups(model):
        return f"few_group_tests({name})"
    return (
        f"coef(summary({name}))"
        if isinstance(model, ProjectionModel | HasGroups)
        else f"lmtest::coeftest({name})"
    )


def intervals_code(model: Model) -> str:
    """The matrix of the coefficients' confidence intervals."""
    arguments = model_name(model) + level_argument(model)
    if model.is_robust:
        return f"lmtest::coefci({arguments}, vcov. = {vcov_code(model)}{df_argument(model)})"
    if isinstance(model, HasGroups):
        return f"fixed_intervals({arguments})"
    # `confint` of a glm only interpolates its profile.
    is_glm = isinstance(model, ProjectionModel) and model.has_profile_intervals
    function = "profile_limits" if is_glm else model.kind.r_function("confint")
    return wrapped_call(function, [arguments, *undetermined_argument(model)])


def r_names(names: Sequence[str]) -> str:
    """For `wrapped_call`."""
    return r_value(names[0]) if len(names) == 1 else breakable_vector(map(r_value, names))


def undetermined_argument(model: Model) -> list[str]:
    names = list(compress(model.names, model.undetermined))
    return [f"undetermined = {r_names(names)}"] if names else []


def robust_arguments(model: Model) -> list[str]:
    """The `vcov` and `df` of our own R functions, where the model's are not R's defaults."""
    return [f"vcov = {vcov_code(model)}{df_argument(model)}"] if model.is_robust else []


def list_code(items: Iterable[tuple[str, str]]) -> str:
    """A named list, as an argument of `wrapped_call`."""
    return "list(" + ",\n".join(f"{r_name(name)} = {code}" for name, code in items) + ")"


def level_argument(model: Model, keyword: str = "level") -> str:
    """Empty for R's own default."""
    return "" if model.spec.level == 0.95 else f", {keyword} = {r_value(model.spec.level)}"

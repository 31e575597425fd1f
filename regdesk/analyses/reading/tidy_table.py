"""broom's table of coefficients with their intervals."""

from dataclasses import replace

from regdesk.formula.deparse import r_value
from regdesk.models.coefficients import estimate_fields, interval_fields, term_field
from regdesk.models.model import Model
from regdesk.models.r_blocks import intervals_code, level_argument
from regdesk.models.r_code import df_argument, model_name
from regdesk.models.random_effects import HasGroups
from regdesk.results.result import Layout, ResultTable

_MOST_ROWS_PRINTED_BY_R = 20


def tidy_table(model: Model, title: str, first: int = 0) -> ResultTable:
    """Of the coefficients from `first` on."""
    ends = interval_fields(model.spec.level, *model.confidence_intervals())
    fields = (term_field(model), *estimate_fields(model), *ends)
    rest = tuple(replace(field, values=field.values[first:]) for field in fields)
    return ResultTable("coefficients", title, rest, Layout.TIBBLE)


def tidy_code(model: Model, vcov: str, first: int = 0) -> str:
    """`vcov` is the code for the covariance matrix of a model with robust errors."""
    name = model_name(model)
    tested = f"lmtest::coeftest({name}, {vcov}{df_argument(model)})" if model.is_robust else name
    code = f"broom::tidy({tested}, conf.int = TRUE{level_argument(model, 'conf.level')})"
    if model.has_profile_intervals:
        code = f"tidy_with(lmtest::coeftest({name}, df = {r_value(model.test_df)}), {intervals_code(model)})"
    if isinstance(model, HasGroups):
        code = f"tidy_fixed({name}{level_argument(model)})"
    code += "[-1, ]" * first
    return f"print({code}, n = Inf)" if len(model.names) - first > _MOST_ROWS_PRINTED_BY_R else code

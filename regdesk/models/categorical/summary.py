"""R's `summary(polr)` and `summary(multinom)`, and the calls that fit them."""

from collections.abc import Iterator
from dataclasses import replace

from regdesk.formula.syntax import Call, Constant, Name, call
from regdesk.models.categorical.checks import working_fits
from regdesk.models.categorical.model import CategoryModel, OrdinalModel
from regdesk.models.checks.groups import grouping_advice
from regdesk.models.coefficients import estimate_fields
from regdesk.models.r_code import call_heading, fitting_call, model_name, rows_deleted_by_r, vcov_code
from regdesk.models.ratios import summary_ratio_parts
from regdesk.results import heads
from regdesk.results.r_layout import wrapped_call
from regdesk.results.result import ChangeModel, Field, Layout, Offer, Part, RCall, ResultTable, Role, Verbatim


def r_call(model: CategoryModel) -> Call:
    """R has a variable's levels in our order, but may sort computed text otherwise."""
    is_ordinal = isinstance(model, OrdinalModel)
    is_plain = isinstance(model.schema.variables[0].node, Name) and (is_ordinal or model.spec.event is None)
    order = {} if is_plain else {"categories": call("c", *map(Constant, model.categories))}
    return fitting_call("exact_polr" if is_ordinal else "exact_multinom", model, **order)


def summary_parts(model: CategoryModel) -> Iterator[Part]:
    name = model_name(model)
    yield RCall(wrapped_call("summary", [name, *[f"vcov = {vcov_code(model)}"] * model.is_robust]))
    yield Verbatim(call_heading(model).text.strip("\n"))
    title = f"{model.kind.title.capitalize()} regression of {model.outcome_caption}"
    if isinstance(model, OrdinalModel):
        types = ["coefficient" if column else "scale" for column in model.columns]
        fields = (
            Field("term", "", model.names, Role.LABEL),
            *estimate_fields(model),
            Field("coef.type", None, types, Role.TEXT),
        )
        yield ResultTable("coefficients", title, fields, Layout.POLR)
    else:
        title += f", against {model.categories[0]}"
        yield ResultTable(
            "coefficients", title, (*label_fields(model), *estimate_fields(model)), Layout.MULTINOM
        )
    fields = (
        Field("deviance", "Deviance", [model.deviance]),
        Field("AIC", "AIC", [model.aic]),
        Field("BIC", "BIC", [model.bic]),
        Field("logLik", None, [model.log_likelihood]),
        Field("null.deviance", None, [model.null_deviance]),
        Field("edf", None, [model.rank], Role.COUNT),
        Field("nobs", heads.N, [model.n], Role.COUNT),
        Field("n.missing", None, [rows_deleted_by_r(model)], Role.COUNT),
    )
    yield ResultTable(
        "fit",
        "Model fit",
        fields,
        Layout.POLR_FIT if isinstance(model, OrdinalModel) else Layout.MULTINOM_FIT,
    )
    yield from summary_ratio_parts(model, model.summary_has_profiles)
    yield RCall(f"category_r_squared({name})")
    shares = model.pseudo_r_squared
    fields = (
        Field("measure", "", list(shares), Role.LABEL),
        Field("pseudo.r.squared", heads.head("R²", "*R*²"), list(shares.values()), Role.BOUNDED),
    )
    yield ResultTable("pseudo.r.squared", "Pseudo-R²", fields, Layout.VECTOR, decimals=4)
    if not isinstance(model, OrdinalModel) and model.counts.argmax():
        commonest = model.categories[model.counts.argmax()]
        label = f"Compare with the commonest category, {commonest}"
        yield Offer(label, ChangeModel(replace(model.spec, event=commonest)))
    yield from grouping_advice(*working_fits(model))


def label_fields(model: CategoryModel) -> tuple[Field, Field]:
    """Of a multinomial model's coefficients."""
    terms, others = model.schema.names, model.categories[1:]
    return (
        Field("y.level", "Category", [category for category in others for _ in terms], Role.TEXT),
        Field("term", "", terms * len(others), Role.LABEL),
    )

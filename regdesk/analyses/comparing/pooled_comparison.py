"""Nested models that are pooled over imputations. All are fitted to those of the largest."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from regdesk.analyses.comparing.nesting import added_terms, only_adds_columns
from regdesk.analyses.comparing.steps_table import hierarchy_table
from regdesk.data.table import Table
from regdesk.models.model import Model
from regdesk.models.notes import error_notes
from regdesk.models.pooling.model import PooledModel
from regdesk.models.pooling.summary import d1_table
from regdesk.models.r_blocks import list_code
from regdesk.models.r_code import fit_code, model_name
from regdesk.models.refits import formula_with
from regdesk.models.terms import baseline_name
from regdesk.results import heads
from regdesk.results.error_labels import with_error_labels
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.results.r_layout import wrapped_call
from regdesk.results.result import (
    ChangeModel,
    Field,
    Note,
    Offer,
    Part,
    RCall,
    Reading,
    Refusal,
    Result,
    Role,
)
from regdesk.results.wording import apa_p, apa_test, bounded, sentence
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed


def compare_pooled(table: Table, models: Sequence[Model], folds: int, seed: int) -> Result:
    own = sorted(dict.fromkeys(models), key=lambda model: (model.rank, model.spec.imputations))
    *smaller, largest = own
    if not isinstance(largest, PooledModel):
        settings = next(model.spec for model in own if model.spec.imputations)
        imputed = replace(largest.spec, imputations=settings.imputations, helpers=settings.helpers)
        raise Refusal(
            f"Compared models must share the imputations of the largest, and {largest.name} has none.",
            [Offer(f"Impute {largest.name} too", ChangeModel(imputed))],
        )
    for small, large in pairwise(own):
        _require_nested(small, large)
    if not (smaller or largest.model_df):
        raise UserError(f"{largest.name} has no predictors. Choose another model to compare it with.")
    empty = replace(largest.spec, formula=formula_with(largest, [], largest.schema.intercept))
    if not (smaller or largest.schema.intercept):
        raise UserError(f"{largest.name} has no intercept. Choose another model to compare it with.")
    specs = [replace(model.spec, name=f"{model.name}.shared") for model in smaller]
    shared = [*map(largest.sharing, specs or [replace(empty, name=baseline_name(largest))]), largest]
    names = [model.name for model in (own if smaller else shared)]
    tests = [large.term_test(added_terms(small, large)) for small, large in pairwise(shared)]
    listing = list_code(zip(names, map(model_name, shared), strict=True))
    shares = [_r_squared(model) if largest.has_r_squared else np.nan for model in shared]
    paper = hierarchy_table(shared, names, [None, *(("pooled ", test) for test in tests)], shares)
    parts = [
        *[paper] * bool(smaller),
        RCall("\n".join([*map(fit_code, shared[:-1]), wrapped_call("pooled_steps", [listing])])),
        d1_table("anova", "Each model against the one before", names, [None, *tests], *_shares(shared)),
        *_words(names, shared, tests),
    ]
    if smaller:
        parts.append(
            Note(
                f"Every model is fitted to the imputations of {largest.name}, so the figures of "
                f"{listed(names[:-1])} differ from those of the summary. Pooled models have no AIC or BIC."
            )
        )
    title = (
        f"Comparison of {listed(names)}" if smaller else f"{largest.name} against the intercept-only model"
    )
    return Result(title, [*with_error_labels(parts, largest.spec), *error_notes(largest)])


def _require_nested(small: Model, large: Model) -> None:
    def footing(model: Model) -> tuple[object, ...]:
        spec = model.spec
        scale = spec.kind, model.link_scale, model.outcome_label, model.outcome_coding
        return *scale, spec.weight_node, spec.se, spec.cluster, spec.firth, model.schema.intercept

    if footing(small) != footing(large):
        cause = "differ in their outcome, kind or settings"
    elif not only_adds_columns(small, large):
        cause = "each have something that the other lacks"
    elif not added_terms(small, large):
        cause = "have the same terms"
    else:
        return
    raise UserError(
        f"{small.name} and {large.name} {cause}. With imputation there is no likelihood or AIC, so models "
        "can be compared only where each adds terms to the one before."
    )


def _r_squared(model: PooledModel) -> float:
    return model.r_squared()[0] if model.model_df else 0.0


def _shares(models: Sequence[PooledModel]) -> Iterator[Field]:
    if models[-1].has_r_squared:
        shares = np.array([*map(_r_squared, models)])
        yield Field("r.squared", heads.R_SQUARED, shares, Role.BOUNDED)
        changes = np.append(np.nan, np.diff(shares))
        yield Field("r.squared.change", heads.head("Change", "Δ*R*²"), changes, Role.BOUNDED)


def _words(
    names: Sequence[str], models: Sequence[PooledModel], tests: Sequence[HypothesisTest]
) -> Iterator[Part]:
    for (before, after), (small, large), test in zip(pairwise(names), pairwise(models), tests, strict=True):
        added = listed([term.label for term in added_terms(small, large)])
        p_value = "".join(apa_p(test.p_value))
        yield Reading(
            f"{after} fits better than {before} by more than chance would usually give ({p_value})."
            if test.p_value < 1 - large.spec.level
            else f"The data are compatible with {after} adding nothing to {before} ({p_value})."
        )
        gain = f"ΔR² = {bounded(_r_squared(large) - _r_squared(small))}, " if large.has_r_squared else ""
        yield sentence(f"Adding {added} gave {gain}", apa_test(test), ".")

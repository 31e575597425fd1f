"""The groups of a mixed model, and how much they differ, in words."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from regdesk.formula.bars import with_random_terms
from regdesk.formula.grouping import Grouping
from regdesk.formula.schema import INTERCEPT
from regdesk.formula.terms import RandomTerm
from regdesk.models.random_effects import HasGroups, RandomPart
from regdesk.results.result import ChangeModel, Note, Offer, Reading
from regdesk.results.wording import number, number_range, percent, short_of_one
from regdesk.support.phrases import counted, listed

_MIDDLE_95 = 1.959963984540054


def layout_text(groupings: Sequence[Grouping]) -> str:
    """How many groups there are, and how the groupings lie to one another."""
    texts = []
    for grouping in groupings:
        low, high = int(grouping.sizes.min()), int(grouping.sizes.max())
        rows = counted(low, "row") if low == high else f"{low:,} to {high:,} rows"
        texts.append(f"{grouping.title} has {grouping.count:,} groups, of {rows} each.")
    return " ".join([*texts, relations_text(groupings)]).rstrip()


def relations_text(groupings: Sequence[Grouping]) -> str:
    """A group's cells are left out: their title says where they lie."""
    texts = []
    for pair in itertools.combinations((each for each in groupings if not each.outer_count), 2):
        inner, outer = sorted(pair, key=lambda each: -each.count)
        if inner.lies_within(outer):
            texts.append(f"Each {inner.title} belongs to one {outer.title} (they are nested).")
        else:
            texts.append(
                f"The same {inner.title} is found with more than one {outer.title} (they are crossed)."
            )
    return " ".join(texts)


def effect_name(part: RandomPart, place: int) -> str:
    """'level', or 'slope of Days'."""
    name = part.columns.names[place]
    if name == INTERCEPT:
        return "level"
    schema = part.columns.design.schema
    term = next(term for term in schema.terms if place in term.columns)
    return f"{'effect' if any(schema.variables[at].levels for at in term.variables) else 'slope'} of {name}"


def with_terms_offer(
    label: str, model: HasGroups, terms: Sequence[RandomTerm], computed: tuple[str, str] | None = None
) -> Offer:
    variables = model.schema.formula.variables
    formula = with_random_terms(model.spec.formula, [term.text(variables) for term in terms])
    return Offer(label, ChangeModel(replace(model.spec, formula=formula), computed))


def simpler_models(model: HasGroups) -> Iterator[Note | Offer]:
    """For each part at the boundary: what that means, and the model without what the data do not show."""
    for part in model.parts:
        if part.rank == len(part.factor):
            continue
        term, title = part.columns.term, part.grouping.title
        others = [each for each in model.schema.formula.random if each != term]
        if not part.rank:
            what = listed([effect_name(part, place) for place in range(len(part.factor))])
            yield Note(
                f"The groups of {title} differ in their {what} no more than chance alone would make them, so "
                "that variance is estimated as zero. This is a result and not a fault. The estimates and "
                "tests are those of a model without it, and count more rows as independent. Where the design "
                "of the study made these groups, keep them in the model all the same: a small true variance "
                "often comes out as zero.",
                warns=True,
                published=f"The variance of the {what} between the groups of {title} was estimated as zero "
                "(a singular fit), so the tests are those of a model without it.",
            )
            label = (
                f"Leave out the groups of {title}" if term.intercept else f"Use one {what} for every {title}"
            )
            yield with_terms_offer(label, model, others)
            continue
        pair = f" Their correlation is {part.correlations[0, 1]:+.0f}." if len(part.factor) == 2 else ""
        yield Note(
            f"The groups of {title} show fewer separate ways of differing than the model allows, so some of "
            f"their effects come out as exactly tied to the others.{pair} That usually means that the slopes "
            "differ too little to measure, and not that the tie is real. The coefficients and their tests "
            "still hold.",
            warns=True,
            published=f"The fit was singular: some random effects of {title} came out as perfectly "
            "correlated, which usually means that the slopes differ too little to measure.",
        )
        level = RandomTerm(term.groups, (), True)
        yield with_terms_offer(
            f"Let only the level differ by {title}", model, list(dict.fromkeys([*others, level]))
        )


def spread_readings(model: HasGroups) -> Iterator[Reading]:
    scale = f", on the scale of {model.link_scale}" if model.link_scale else ""
    for part in model.parts:
        names, texts = part.columns.names, []
        for place, deviation in enumerate(part.deviations.tolist()):
            if not deviation:
                continue
            if names[place] == INTERCEPT:
                slopes = [
                    name
                    for each in model.parts
                    if each.grouping is part.grouping
                    for name in each.columns.design.schema.predictor_columns
                ]
                where = (
                    f", where {listed([*dict.fromkeys(slopes)])} {'are' if len(set(slopes)) > 1 else 'is'} "
                    "zero or the reference" * bool(slopes)
                )
                texts.append(
                    f"From one {part.grouping.title} to another, the level of {model.outcome_label} varies "
                    f"with a standard deviation of {number(deviation)}{scale}{where}."
                )
                continue
            text = (
                f"From one {part.grouping.title} to another, the {effect_name(part, place)} varies with a "
                f"standard deviation of {number(deviation)}"
            )
            is_alone = not any(len(term.variables) > 1 for term in model.schema.terms)
            if (
                names[place] in model.names
                and is_alone
                and len(part.columns.design.schema.terms) + part.columns.term.intercept == len(names)
            ):
                mean = float(model.coefficients[model.names.index(names[place])])
                ends = number_range(mean - _MIDDLE_95 * deviation, mean + _MIDDLE_95 * deviation)
                text += f", so that 95% of such groups would have one from {ends}"
            texts.append(f"{text}.")
        if part.rank == len(names) == 2 and part.columns.term.intercept:
            texts.append(
                "The groups' levels and slopes have a correlation of "
                f"{short_of_one(part.correlations[0, 1])}."
            )
        if texts:
            yield Reading(" ".join(texts))


def share_reading(model: HasGroups) -> Reading:
    latent = f" These shares are on the scale of {model.link_scale}." if model.link_scale else ""
    of_groups = (
        f"Of the variation that {'the predictors leave' if model.model_df else 'there is'}, "
        f"{percent(model.icc)} lies between the groups (the ICC)."
    )
    if not model.model_df:
        return Reading(of_groups + latent)
    return Reading(
        f"The predictors account for {percent(model.marginal_r_squared)} of the variation in "
        f"{model.outcome_label} (marginal R²), and together with the groups for "
        f"{percent(model.conditional_r_squared)} (conditional R²). {of_groups}{latent}"
    )

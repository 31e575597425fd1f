"""Simple slopes with their plots, and the choice of what to show when the user leaves it open."""

from collections.abc import Iterator
from dataclasses import replace

from regdesk.analyses.marginal.johnson_neyman import JohnsonNeyman
from regdesk.analyses.marginal.margin_plots import interaction_plot
from regdesk.analyses.marginal.margin_words import slopes_words
from regdesk.analyses.marginal.margins import Margins
from regdesk.analyses.marginal.reference_grid import ReferenceGrid
from regdesk.data.column import Column
from regdesk.formula.restrictions import zero_restrictions
from regdesk.models.interfaces import HasTerms
from regdesk.models.predictors import find_predictor
from regdesk.models.term_coefficients import coefficients_of
from regdesk.results.result import Note, Part
from regdesk.results.wording import apa_test
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed


def chosen_predictor(grid: ReferenceGrid, column: Column | None) -> str | None:
    return None if column is None else find_predictor(grid.predictors, column.name, grid.model).name


def interacting_number(grid: ReferenceGrid) -> str | None:
    return next((name for name in grid.interacting if name not in grid.groups | grid.banded), None)


def split_by(grid: ReferenceGrid, focus: str, by: str | None, partners: list[str]) -> list[str]:
    """The predictors for whose values results are given separately: `by`, or else the `partners`."""
    if by == focus:
        raise UserError(f"{focus} is chosen twice. Choose two different predictors, or leave one automatic.")
    return [*dict.fromkeys([*([by] if by else partners), *grid.typed_series])]


def slope_parts(grid: ReferenceGrid, name: str, shown: list[str]) -> Iterator[Part]:
    if name in grid.banded:
        raise UserError(
            f"{grid.model.name} uses {name} only to make groups, so it has no slope. Make those groups a "
            "variable of their own, and compare their means."
        )
    # Groups come first, since the first is the one whose slopes are compared.
    shown = sorted(shown, key=lambda other: other not in grid.groups)
    spread = grid.spread_out(shown)
    margins = Margins(spread, shown, name)
    yield from margins.parts()
    yield from margins.notes()
    for other in spread.moved:
        if other not in grid.moved:
            yield Note(
                f"{other} is shown at its mean and one standard deviation to either side, within its range."
            )
    moderators = [other for other in shown if other != name]
    yield from _unclear_interaction(grid, name, moderators)
    yield from slopes_words(margins)
    yield interaction_plot(spread, name, moderators)
    if len(shown) == len(moderators) == 1 and shown[0] in grid.partners(name, of_every_term=True):
        yield from _region(grid, name, shown[0])


def _unclear_interaction(grid: ReferenceGrid, name: str, moderators: list[str]) -> Iterator[Note]:
    """One slope that is significant beside one that is not is easily taken for a difference."""
    model, partners = grid.model, grid.partners(name, of_every_term=True)
    moderators = [other for other in moderators if other in partners]
    terms = {
        term: set(names)
        for term, names in zip(model.schema.terms, grid.term_names, strict=True)
        if name in names and not set(names).isdisjoint(moderators)
    }
    # The interaction of them all is the one that is probed, unless a wider one makes its test arbitrary.
    whole = {name, *moderators}
    has_own = whole in terms.values() and not any(names > whole for names in terms.values())
    tested = [term for term, names in terms.items() if names == whole or not has_own]
    places = {place for term in tested for place in coefficients_of(model, term)} & {
        *model.estimable.tolist()
    }
    if not places or model.is_perfect or model.error_caveat:
        return
    if model.spec.firth and isinstance(model, HasTerms):
        test, method = model.term_test(tested), "penalised likelihood-ratio "
    else:
        test = model.wald_test(zero_restrictions(model.names, sorted(places)))
        method = "Wald " * bool(model.link_scale)
    if test.p_value >= 1 - model.spec.level:
        yield Note(
            f"The interaction of {grid.sloped(name)} with {listed(moderators)} was not significant, {method}"
            f"{''.join(apa_test(test))}. These slopes do not establish it, even if one is "
            "significant and another is not.",
            warns=True,
        )


def _region(grid: ReferenceGrid, name: str, moderator: str) -> Iterator[Part]:
    if grid.scale.categories:
        return
    # Whether an effect is zero is tested where the model is linear.
    grid = replace(grid, on_link_scale=True)
    focus, along = (moderator, name) if moderator in grid.groups else (name, moderator)
    if along not in grid.groups and (focus not in grid.groups or len(grid.values[focus]) == 2):
        yield from JohnsonNeyman(grid, focus, along).parts()

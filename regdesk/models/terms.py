"""The readable terms of whatever an analysis was given."""

from collections.abc import Iterable, Iterator, Sequence

from regdesk.data.column import Column
from regdesk.formula.captions import Captions
from regdesk.formula.deparse import r_name
from regdesk.formula.schema import INTERCEPT
from regdesk.models.model import Model
from regdesk.results.terms import Terms
from regdesk.results.wording import plain_name

_MOST_LEVELS = 5000


def baseline_name(model: Model) -> str:
    """In R, of the model with no predictors that it is compared with."""
    return f"{model.name}.null"


def terms_of(subjects: Iterable[object]) -> Terms:
    """Of the models and variables among these, alone or in lists."""
    flat = [each for subject in subjects for each in (subject if isinstance(subject, list) else [subject])]
    models = [each for each in flat if isinstance(each, Model)]
    columns = [each for each in flat if isinstance(each, Column)]
    columns += [column for model in models for column in model.variables]
    captions = Captions.from_columns(columns)
    found = {INTERCEPT: "Intercept"}
    for model in models:
        for name, caption, unreferenced in _coefficients(model, captions):
            # Models may have different reference levels.
            found[name] = caption if found.get(name, caption) == caption else unreferenced
    for model in models:
        schema = model.schema
        found |= {variable.label: str(captions.of(variable.node)) for variable in schema.variables}
        found |= {term.label: captions.of_term(schema, term) for term in schema.terms}
    found |= {plain_name(name): caption for name, caption in found.items() if "`" in name}
    for column in columns:
        found |= dict.fromkeys((column.name, r_name(column.name), column.title), captions.of_variable(column))
    found |= {baseline_name(model): "Intercept-only model" for model in models}
    # So that putting a caption into words leaves it as it is.
    found = {caption: caption for caption in found.values()} | found
    levels = {level for column in columns if len(column.levels) <= _MOST_LEVELS for level in column.levels}
    return Terms(found, frozenset({*levels, *(model.name for model in models)}), captions)


def _coefficients(model: Model, captions: Captions) -> Iterator[tuple[str, str, str]]:
    """Each name with its caption, with and without its reference level."""
    full, bare = (captions.of_columns(model.schema, references) for references in (True, False))
    named: Sequence[Sequence[str]] = [model.coefficient_captions(each) for each in (full, bare)]
    yield from zip(model.schema.names, full, bare, strict=True)
    if list(model.names) != list(model.schema.names):
        yield from zip(model.names, named[0], named[1], strict=True)

"""The paragraphs on method with which a report opens."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from regdesk import __version__
from regdesk.formula.captions import Captions
from regdesk.models.cache import Context
from regdesk.models.methods import facts_stated, model_sentences
from regdesk.models.model import Model
from regdesk.project.data_words import data_sentences
from regdesk.project.document import Block, Document
from regdesk.project.panels import sources_of
from regdesk.results.facts import Fact, Topic
from regdesk.results.own_text import own_text
from regdesk.results.result import Result, Role
from regdesk.results.wording import level_text
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed
from regdesk.support.records import dataclass

_USUAL_LEVEL = 0.95


@dataclass(frozen=True)
class Methods:
    paragraphs: tuple[str, ...] = ()
    facts: frozenset[Fact] = frozenset()
    """What the notes of the results need not say again."""


def methods_of(document: Document, reported: Sequence[tuple[Block, Result]], context: Context) -> Methods:
    analyses = [(block, result) for block, result in reported if not own_text(result)]
    blocks = [block for block, _ in analyses]
    blocks += [
        each for block in blocks if block.panels for each in sources_of(document, block.panels).values()
    ]
    models = list(_fitted(document, blocks, context))
    variables = [
        result.terms.variables.variables
        for block, result in analyses
        if (result.tables or result.figures) and not block.panels
    ]
    # A result that names no variables may have used them all, and so may a panel whose block is left out.
    is_known = all(variables) and len({block.id for block in blocks}) == len(analyses)
    used = {name for each in variables for name in each} if is_known else None
    captions = Captions.from_columns(column for model in models for column in model.variables)
    has_tests = any(
        field.role is Role.P_VALUE
        for _, result in analyses
        for table in result.tables.values()
        for field in table.fields
    )
    analysis = [
        *model_sentences(models, captions),
        *dict.fromkeys(result.method for _, result in analyses if result.method),
        *[_criterion(models)] * bool(models or has_tests),
        f"The analyses were run in regdesk {__version__}.",
    ]
    data = list(data_sentences(document, used)) if document.table.row_count else []
    paragraphs = (data, analysis) if len(data) > 1 else (data + analysis,)
    facts = {Fact(Topic.EXCLUSIONS), Fact(Topic.FREQUENCIES), *facts_stated(models)}
    return Methods(tuple(map(" ".join, paragraphs)), frozenset(facts))


def _fitted(document: Document, blocks: Sequence[Block], context: Context) -> Iterator[Model]:
    """A model that cannot be fitted has the reason in place of its results."""
    wanted = {model_id for block in blocks for model_id in block.model_ids}
    for spec in document.models:
        with suppress(UserError):
            if spec.id in wanted:
                yield context.fit(spec)


def _criterion(models: Sequence[Model]) -> str:
    names: dict[float, list[str]] = {} if models else {_USUAL_LEVEL: []}
    for model in models:
        names.setdefault(model.spec.level, []).append(model.name)
    criteria = [
        f"α = {f'{1 - level:.10g}'.removeprefix('0')}"
        + f", with {level_text(level)} confidence intervals" * bool(own)
        + f" for {listed(own)}" * (len(names) > 1)
        for level, own in names.items()
    ]
    return (
        "Significance was judged at "
        f"{'; and at '.join(criteria)}.{' Tests of coefficients were two-sided.' * bool(models)}"
    )

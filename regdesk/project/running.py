"""Running estimates: a slow result, worked out first from fewer resamples or imputations.

Each is the whole result of a document that asks for the smaller count. So stopping there is an ordinary edit.
"""

from dataclasses import replace

from regdesk.analyses.analysis import catalogue
from regdesk.analyses.randomness import Resamples
from regdesk.models.cache import Context
from regdesk.models.pooling.limits import EARLY_IMPUTATIONS
from regdesk.project.document import Block, Document
from regdesk.project.results import Computed, compute_block, request_of
from regdesk.support.records import dataclass

_EARLY_RESAMPLES = (20, 100, 500, 2000, 10_000, 50_000, 200_000)
_LEAST_SAVING = 4
"""The whole is at least this many times any stage, which bounds the work that is done twice."""


@dataclass(frozen=True)
class Stage:
    count: int
    whole: int
    option: Resamples | None = None
    """None where its models' imputations are counted."""

    @property
    def noun(self) -> str:
        return self.option.label.lower() if self.option else "imputations"

    def __str__(self) -> str:
        return f"Running estimate, from {self.count:,} of {self.whole:,} {self.noun}"

    def of(self, document: Document, block: Block) -> tuple[Document, Block]:
        """As they would be if no more had been asked for. The steps of a hierarchy stay alike."""
        if self.option:
            block = replace(block, options={**block.options, self.option.key: self.count})
            return document.with_block(block), block
        used = request_of(document, block).models
        hierarchies = {spec.hierarchy for spec in used} - {0}
        models = tuple(
            replace(spec, imputations=min(spec.imputations, self.count))
            if spec in used or spec.hierarchy in hierarchies
            else spec
            for spec in document.models
        )
        return replace(document, models=models), block


@dataclass(frozen=True)
class RunningEstimate:
    stage: Stage
    computed: Computed


def stages_of(document: Document, block: Block, context: Context) -> list[Stage]:
    """In order. A result that neither resamples nor imputes has none."""
    if (analysis := catalogue().get(block.analysis)) is None or block.panels:
        return []
    early: tuple[int, ...]
    if option := next((each for each in analysis.options if isinstance(each, Resamples)), None):
        whole = block.options.get(option.key) or option.initial(context, block.options.get("model"))
        early = tuple(count for count in _EARLY_RESAMPLES if count >= option.low)
    else:
        used = request_of(document, block).models if analysis.needs_model else ()
        whole, early = max((spec.imputations for spec in used), default=0), EARLY_IMPUTATIONS
    if not isinstance(whole, int | float):
        # A damaged project's option, which the analysis itself refuses.
        return []
    return [Stage(count, int(whole), option) for count in early if _LEAST_SAVING * count <= whole]


def estimate_at(stage: Stage, document: Document, block: Block, context: Context) -> RunningEstimate:
    return RunningEstimate(stage, compute_block(*stage.of(document, block), context))

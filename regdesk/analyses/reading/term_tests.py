"""The test of each term of a model, of type I, II or III."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from regdesk.formula.schema import Term
from regdesk.models.interfaces import HasSubmodels
from regdesk.models.r_code import fit_code
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.results.result import RCall
from regdesk.support.progress import portion
from regdesk.support.records import dataclass

NUMERALS = {"1": "I", "2": "II", "3": "III"}


@dataclass(frozen=True)
class TermLine:
    label: str
    test: HypothesisTest


@dataclass(frozen=True, eq=False)
class TermTests:
    model: HasSubmodels
    type: str
    lines: list[TermLine]
    recoded: bool
    """The model is not the user's own, but that with sum-to-zero coding."""

    @staticmethod
    def of(model: HasSubmodels, type: str, recoded: bool) -> "TermTests":
        return TermTests(
            model, type, list(_sequential(model) if type == "1" else _marginal(model, type)), recoded
        )

    @property
    def in_r(self) -> HasSubmodels:
        model = self.model
        return model.rebound(replace(model.spec, name=f"{model.name}.sum")) if self.recoded else model

    @property
    def title(self) -> str:
        title = f"Type {NUMERALS[self.type]} tests for {self.model.outcome_label}"
        return title + ", with no intercept" * (not self.model.schema.intercept)

    def call(self, code: str) -> RCall:
        """`code` tests `in_r`."""
        return RCall(f"{fit_code(self.in_r)}\n{code}" if self.recoded else code)


def ignored_for(term: Term, terms: Sequence[Term], type: str) -> Sequence[Term]:
    """Those of `terms` that are left out while it is tested."""
    if type == "1":
        return terms[terms.index(term) + 1 :]
    return [other for other in terms if type == "2" and set(term.variables) < set(other.variables)]


def _sequential(model: HasSubmodels) -> Iterator[TermLine]:
    for term, test in zip(model.schema.terms, model.sequential_tests(), strict=True):
        if test.df1:
            yield TermLine(term.label, test)


def _marginal(model: HasSubmodels, type: str) -> Iterator[TermLine]:
    terms = model.schema.terms
    interactions = [term for term in terms if len(term.variables) > 1]
    for index, term in enumerate(terms):
        ignored = ignored_for(term, interactions, type)
        with portion(index / len(terms), (index + 1) / len(terms)):
            test = model.term_test([term], ignored)
        yield TermLine(term.label, test)

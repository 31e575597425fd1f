"""The smaller models that a search tries, scored from sums of squares or by fitting each."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from regdesk.analyses.choosing.term_subsets import nesting, term_space
from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.engine.stepwise import Growing, Shrinking, Walk
from regdesk.engine.subsets import every_subset, every_subset_work, hierarchical
from regdesk.models.interfaces import HasSubmodels
from regdesk.models.linear.model import LinearModel
from regdesk.models.r_code import model_name
from regdesk.models.random_effects import HasGroups
from regdesk.models.refits import formula_with, update_code, usable_rows
from regdesk.results import heads
from regdesk.results.result import Field, Role
from regdesk.support.errors import UserError
from regdesk.support.progress import checkpoint, portion

_MOST_SUBSET_TERMS, _MOST_SUBSET_WORK = 20, 2e11
_MOST_REFITTED_TERMS = 10


class Candidates(ABC):
    inside: Mask
    """As `nesting` gives."""
    subsets_function: str
    """In R."""
    caveat = ""

    def __init__(self, model: HasSubmodels, criterion: str) -> None:
        self.model, self.criterion, self.count = model, criterion, len(model.schema.terms)
        self.penalty = 2 if criterion == "AIC" else math.log(model.n)
        self.model_code = model_name(model)

    @abstractmethod
    def score(self, misfits: Floats, ranks: Ints) -> Floats: ...

    @abstractmethod
    def walk(self, forward: bool) -> Walk: ...

    @abstractmethod
    def every_subset(self) -> tuple[Floats, Ints]:
        """Misfits and ranks. A subset's place has bit i set where it holds term i."""

    @abstractmethod
    def path_fields(self, misfits: Floats, ranks: Ints) -> list[Field]: ...

    @abstractmethod
    def path_code(self, method: str) -> str: ...

    def subset_fields(self, misfits: Floats) -> list[Field]:
        return []

    def labels(self, terms: Sequence[int]) -> list[str]:
        return [self.model.schema.terms[term].label for term in terms]

    def formula(self, terms: Sequence[int]) -> str:
        return formula_with(self.model, self.labels(terms), self.model.schema.intercept)


def candidates_of(model: HasSubmodels, criterion: str) -> Candidates:
    return _Projected(model, criterion) if isinstance(model, LinearModel) else _Refitted(model, criterion)


class _Projected(Candidates):
    """The misfit is the RSS."""

    subsets_function = "best_subsets"
    caveat = ": these values leave out a constant that Compare models includes"

    def __init__(self, model: LinearModel, criterion: str) -> None:
        super().__init__(model, criterion)
        self._space = term_space(model, "Searches")
        self.inside = self._space.inside
        if model.is_perfect:
            raise UserError(
                f"{model.name} fits every row exactly, so {criterion} is undefined. Start from fewer "
                "predictors."
            )

    def score(self, misfits: Floats, ranks: Ints) -> Floats:
        """As R's `extractAIC`. No subset fits better than the whole, whatever the rounding."""
        n, rss = self.model.n, np.maximum(misfits, self._space.outcome[-1] ** 2)
        scores: Floats = n * np.log(rss / n) + self.penalty * (ranks + self.model.schema.intercept)
        return scores

    def walk(self, forward: bool) -> Walk:
        return Growing(self._space) if forward else Shrinking(self._space)

    def every_subset(self) -> tuple[Floats, Ints]:
        if self.count > _MOST_SUBSET_TERMS or every_subset_work(self._space) > _MOST_SUBSET_WORK:
            raise UserError(
                f"Best-subset search takes up to {_MOST_SUBSET_TERMS} terms, or fewer if they have many "
                f"levels, and {self.model.name} has {self.count} with {len(self._space.lines):,} slopes. "
                "Search backward or forward."
            )
        return every_subset(self._space)

    def path_fields(self, misfits: Floats, ranks: Ints) -> list[Field]:
        df = self.model.n - self.model.schema.intercept - ranks
        return [
            Field("df", heads.DF_CAPITAL, np.append(np.nan, np.diff(df)), Role.COUNT),
            Field("sumsq", heads.head("Deviance", "*SS*"), np.append(np.nan, np.abs(np.diff(misfits)))),
            Field("df.residual", heads.head("Resid. Df", "Residual *df*"), df, Role.COUNT),
            Field("rss", heads.head("Resid. Dev", "Residual *SS*"), misfits),
        ]

    def path_code(self, method: str) -> str:
        name, formula = model_name(self.model), self.formula([]) if method == "forward" else ""
        return (
            f".start <- {update_code(self.model, usable_rows([self.model]), formula)}\n"
            f'.path <- step(.start, list(upper = formula({name})), direction = "{method}",\n'
            f"  k = {'2' if self.criterion == 'AIC' else f'log(nobs({name}))'}, trace = 0)$anova\n"
            f'names(.path)[6] <- "{self.criterion}"; .path'
        )

    def subset_fields(self, misfits: Floats) -> list[Field]:
        return [Field("r.squared", heads.R_SQUARED, np.append(0, 1 - misfits[1:] / misfits[0]), Role.BOUNDED)]


class _Refitted(Candidates):
    """The misfit is -2 log-likelihood, and the rank counts every parameter."""

    subsets_function = "refitting_subsets"

    def __init__(self, model: HasSubmodels, criterion: str) -> None:
        asked, model = model, model.comparable([]) if isinstance(model, HasGroups) else model
        super().__init__(model, criterion)
        if model is not asked:
            self.model_code = f"update({self.model_code}, REML = FALSE)"
        self.inside = nesting(model, "Searches")
        if model.spec.firth or not math.isfinite(model.aic):
            raise UserError(
                f"{model.name} is not fitted by plain maximum likelihood, so it has no {criterion} to "
                "search by. Test its terms with the ANOVA table."
            )

        if criterion == "BIC":
            # Weights may count as cases.
            self.penalty = (model.bic + 2 * model.log_likelihood) / model.parameter_count

        @cache
        def fitted(code: int) -> tuple[float, int]:
            checkpoint()
            terms = [term for place, term in enumerate(model.schema.terms) if code >> place & 1]
            smaller = model.with_terms(terms)
            return -2 * smaller.log_likelihood, smaller.parameter_count

        self._fitted = fitted

    def score(self, misfits: Floats, ranks: Ints) -> Floats:
        return misfits + self.penalty * ranks

    def walk(self, forward: bool) -> Walk:
        return _Refitting(self._fitted, 0 if forward else 2**self.count - 1)

    def every_subset(self) -> tuple[Floats, Ints]:
        if self.count > _MOST_REFITTED_TERMS:
            raise UserError(
                f"Best-subset search takes up to {_MOST_REFITTED_TERMS} terms of this kind of model, and "
                f"{self.model.name} has {self.count}. Search backward or forward."
            )
        codes = np.flatnonzero(hierarchical(self.inside)).tolist()
        misfits, ranks = np.full(2**self.count, np.inf), np.zeros(2**self.count, np.intp)
        for done, code in enumerate(codes):
            with portion(done / len(codes), (done + 1) / len(codes)):
                misfits[code], ranks[code] = self._fitted(code)
        return misfits, ranks

    def path_fields(self, misfits: Floats, ranks: Ints) -> list[Field]:
        return [
            Field("df", heads.DF_CAPITAL, np.append(np.nan, -np.diff(ranks)), Role.COUNT),
            Field("logLik", heads.head("logLik", "Log-likelihood"), -misfits / 2),
        ]

    def path_code(self, method: str) -> str:
        return f'refitting_step({self.model_code}, "{method}", "{self.criterion}")'


class _Refitting:
    def __init__(self, fitted: Callable[[int], tuple[float, int]], code: int) -> None:
        self._fitted, self._code = fitted, code
        self.misfit, self.rank = fitted(code)

    def changes(self, terms: Ints) -> tuple[Floats, Ints]:
        misfits, ranks = zip(*(self._fitted(self._code ^ 1 << term) for term in terms.tolist()), strict=True)
        return np.array(misfits) - self.misfit, np.array(ranks) - self.rank

    def move(self, term: int) -> None:
        self._code ^= 1 << term
        self.misfit, self.rank = self._fitted(self._code)

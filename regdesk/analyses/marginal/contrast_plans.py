"""The weights that each kind of planned contrast gives to the levels of a predictor."""

import re
from collections.abc import Mapping

import numpy as np

from regdesk.analyses.marginal.level_options import Weights
from regdesk.engine.arrays import Floats
from regdesk.formula.deparse import r_value
from regdesk.models.predictors import Predictor
from regdesk.results.advice import advice
from regdesk.results.r_layout import breakable_vector
from regdesk.results.wording import number
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed, suggestion
from regdesk.support.records import dataclass

_TRENDS = ("linear", "quadratic", "cubic", "quartic")
_NUMBERED = re.compile(r"(\D*?)((?:(?<!\w)-)?\d+(?:\.\d+)?(?:e[-+]\d+)?)(\D*)")


@dataclass(frozen=True, eq=False)
class Plan:
    weights: Floats
    """A line for each contrast. Except in a trend, each is one weighted mean less another."""
    labels: list[str]
    phrases: list[str]
    """The same for a sentence."""
    code: str
    """The `method` of emmeans' `contrast`."""
    note: str = ""
    is_trend: bool = False


@dataclass(frozen=True, eq=False)
class Levels:
    predictor: Predictor
    values: Floats
    labels: list[str]
    """As emmeans writes them in a contrast."""

    @property
    def names(self) -> list[str]:
        return [self.predictor.text(value) for value in self.values]

    def _phrases(self, weights: Floats) -> list[str]:
        def side(line: Floats) -> str:
            names = [self.predictor.level_name(value) for value in self.values[line > 0]]
            mean = "the mean of " if np.ptp(line[line > 0]) == 0 else "the weighted mean of "
            return mean * (len(names) > 1) + listed(names)

        return [f"{side(line)} versus {side(-line)}" for line in weights]

    def place(self, name: str) -> int:
        if name not in (names := self.names):
            others = suggestion(name, names) or f" It has {listed(names)}."
            raise UserError(f"{self.predictor.name} has no level “{name}” in this model.{others}")
        return names.index(name)

    def against_control(self, control: str | None) -> Plan:
        """Unless one is named, the control is the model's reference level."""
        base = (
            int((self.values == self.predictor.typical).argmax()) if control is None else self.place(control)
        )
        pairs = [(other, base) for other in range(len(self.values)) if other != base]
        return self._of_pairs(
            pairs,
            f'"trt.vs.ctrl", ref = {base + 1}',
            f"The control is {self.predictor.level_name(self.values[base])}.",
        )

    def every_pair(self) -> Plan:
        first, second = np.triu_indices(len(self.values), 1)
        return self._of_pairs([*zip(first.tolist(), second.tolist(), strict=True)], '"pairwise"', "")

    def _of_pairs(self, pairs: list[tuple[int, int]], code: str, note: str) -> Plan:
        each = np.eye(len(self.values))
        weights = np.array([each[a] - each[b] for a, b in pairs])
        return Plan(
            weights,
            [f"{self.labels[a]} - {self.labels[b]}" for a, b in pairs],
            self._phrases(weights),
            code,
            note,
        )

    def helmert(self, earlier: bool) -> Plan:
        count = len(self.values)
        others = np.tril(np.ones((count, count)), -1) if earlier else np.triu(np.ones((count, count)), 1)
        kept, word = np.flatnonzero(others.any(axis=1)), "earlier" if earlier else "later"
        weights = np.eye(count)[kept] - others[kept] / others[kept].sum(axis=1, keepdims=True)
        code = f"helmert_weights({breakable_vector(map(r_value, self.labels))}, {r_value(word)})"
        note = f"Each level is set against the mean of the {word} ones, in this order: {listed(self.names)}."
        return Plan(
            weights, [f"{self.labels[place]} - {word}" for place in kept], self._phrases(weights), code, note
        )

    def trends(self) -> Plan:
        """Orthonormal polynomials, as `contr.poly` gives them."""
        if (scores := self._numbers()) is None:
            scores = np.arange(1.0, len(self.values) + 1)
            spacing = f"takes the levels as equally spaced, in this order: {listed(self.names)}"
        else:
            spacing = (
                "spaces the levels by their numbers: "
                f"{listed([f'{score:.10g}' for score in np.sort(scores)])}"
            )
        labels = list(_TRENDS[: len(scores) - 1])
        powers = np.vander((scores - scores.mean()) / scores.std(), len(labels) + 1, increasing=True)
        axes, triangle = np.linalg.qr(powers)
        weights = (axes * np.sign(triangle.diagonal())).T[1:]
        code = f"trend_weights({breakable_vector(map(r_value, scores.tolist()))})"
        note = (
            f"The trend {spacing}. Its estimates are not slopes"
            + advice(": read their signs and tests")
            + "."
        )
        return Plan(
            np.asarray(weights, np.float64),
            labels,
            [f"the {label} trend" for label in labels],
            code,
            note,
            is_trend=True,
        )

    def _numbers(self) -> Floats | None:
        """Also of text such as '5 mg' and '20 mg', where the levels differ only in a number."""
        if not self.predictor.source.is_text:
            return self.values
        found = [match.groups() for name in self.names if (match := _NUMBERED.fullmatch(name))]
        numbers = [float(text) for _, text, _ in found]
        is_alike = len({(before, after) for before, _, after in found}) == 1
        return np.array(numbers) if is_alike and len(set(numbers)) == len(self.values) else None

    def own(self, contrasts: Weights) -> Plan:
        if not contrasts:
            raise UserError("Give the weights of at least one contrast, such as 1, 1 and -2.")
        weights = np.array([self._balanced(each, place) for place, each in enumerate(contrasts, start=1)])
        labels, codes, texts = [], [], []
        for place, line in enumerate(weights, start=1):
            sides = (", ".join(self.labels[k] for k in np.flatnonzero(sign * line > 0)) for sign in (1, -1))
            labels.append(f"{place}: {' - '.join(sides)}")
            codes.append(f"{r_value(labels[-1])} = {breakable_vector(f'{weight:.12g}' for weight in line)}")
            used = (f"{name} {number(w)}" for name, w in zip(self.names, line, strict=True) if w)
            texts.append(f"{place}: {', '.join(used)}.")
        note = f"The weights are scaled to give a difference between two means. {' '.join(texts)}"
        return Plan(weights, labels, self._phrases(weights), "list(" + ",\n".join(codes) + ")", note)

    def _balanced(self, given: Mapping[str, float], place: int) -> Floats:
        line = np.zeros(len(self.values))
        for name, weight in given.items():
            line[self.place(name)] = weight
        above, below = line[line > 0], line[line < 0]
        if not (len(above) and len(below)):
            raise UserError(f"Contrast {place} needs a positive weight and a negative one.")
        # 1, 1, -1 can only mean the mean of two against the third.
        if (np.ptp(above) or np.ptp(below)) and abs(line.sum()) > 1e-9 * above.sum():
            raise UserError(
                f"The weights of contrast {place} add up to {line.sum():.4g}, and must add up to 0."
            )
        return np.asarray(line / np.where(line > 0, above.sum(), -below.sum()))

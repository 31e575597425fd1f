"""An outcome or predictor that is a logarithm, and the way back to its own units."""

import math

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.formula.deparse import deparse, r_value
from regdesk.formula.syntax import Call, Chain, Constant, Name, Node
from regdesk.models.model import Model
from regdesk.support.records import dataclass

BASES = {"log": math.e, "log1p": math.e, "log2": 2.0, "log10": 10.0}


@dataclass(frozen=True)
class Logarithm:
    """The logarithm of `label` + `shift`."""

    label: str
    base: float
    shift: float

    @property
    def argument(self) -> str:
        """What a step in the logarithm multiplies: 'y + 1' for `log1p(y)`."""
        return f"{self.label} + {self.shift:g}" if self.shift else self.label

    def of(self, values: Floats) -> Floats:
        return np.log(values + self.shift) / math.log(self.base)

    def undone(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.exp(values * math.log(self.base)) - self.shift

    def undoing_code(self, code: str) -> str:
        power = f"exp({code})" if self.base == math.e else f"{r_value(self.base)}^{code}"
        return f"{power} - {r_value(self.shift)}" if self.shift else power


def logged_outcome(model: Model) -> Logarithm | None:
    """Undoing a logarithm gives a median only where the errors are symmetric."""
    return logarithm_of(model.schema.formula.outcome) if model.outcome_scale.is_linear else None


def logarithm_of(node: Node) -> Logarithm | None:
    match node:
        case Call(function, (inner,)) if function in BASES:
            base = BASES[function]
        case Call("log", (inner, Constant(float(base)))) if base > 1:
            function = "log"
        case _:
            return None
    shift = float(function == "log1p")
    match inner:
        case Chain((rest, Constant(float(added))), ("+",)) | Chain((Constant(float(added)), rest), ("+",)):
            return Logarithm(_plain(rest), base, shift + added)
    return Logarithm(_plain(inner), base, shift)


def _plain(node: Node) -> str:
    return node.name if isinstance(node, Name) else deparse(node)

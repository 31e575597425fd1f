"""An outcome that is a logarithm, and the way back to its own units."""

import math
from dataclasses import dataclass

import numpy as np

from regdesk.analyses.core.model import Model
from regdesk.engine.arrays import Floats
from regdesk.formula.deparse import deparse, r_value
from regdesk.formula.syntax import Call, Chain, Constant

_BASES = {"log": math.e, "log1p": math.e, "log2": 2.0, "log10": 10.0}


@dataclass(frozen=True)
class LoggedOutcome:
    """The outcome is the logarithm of `label` + `shift`."""

    label: str
    base: float
    shift: float

    def undone(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.exp(values * math.log(self.base)) - self.shift

    def undoing_code(self, code: str) -> str:
        power = f"exp({code})" if self.base == math.e else f"{r_value(self.base)}^{code}"
        return f"{power} - {r_value(self.shift)}" if self.shift else power


def logged_outcome(model: Model) -> LoggedOutcome | None:
    match model.schema.formula.outcome:
        case Call(function, (inner,)) if function in _BASES:
            base = _BASES[function]
        case Call("log", (inner, Constant(float(base)))) if base > 1:
            function = "log"
        case _:
            return None
    shift = float(function == "log1p")
    match inner:
        case Chain((rest, Constant(float(added))), ("+",)) | Chain((Constant(float(added)), rest), ("+",)):
            return LoggedOutcome(deparse(rest), base, shift + added)
    return LoggedOutcome(deparse(inner), base, shift)

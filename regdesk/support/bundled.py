"""The files that ship with the program."""

import sys
from pathlib import Path

from regdesk.support.records import dataclass

_PACKAGE = Path(__file__).parents[1]
# A wheel holds these folders inside the package; a checkout has them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent
RESOURCES = _ROOT / "resources"
DOCS = _ROOT / "docs"
SAMPLES = RESOURCES / "samples"
_RUNTIME = Path(sys.prefix)
PROGRAM = _RUNTIME.parent if (_RUNTIME / "regdesk-runtime.txt").is_file() else None
"""The folder of a package that brings its own Python."""


@dataclass(frozen=True)
class Example:
    name: str
    question: str
    credit: str

    @property
    def path(self) -> Path:
        return RESOURCES / "examples" / f"{self.name}.csv"


EXAMPLES = (
    Example("swiss", "What went with fertility in 47 Swiss provinces in 1888?", "Mosteller and Tukey (1977)"),
    Example("mtcars", "How do weight and power relate to fuel use in 32 cars?", "Motor Trend (1974)"),
    Example("USArrests", "Arrest rates and city living in the 50 US states", "World Almanac (1975)"),
    Example("ToothGrowth", "Does the form of vitamin C change its dose response?", "Bliss (1952)"),
    Example("Titanic", "Yes or no: who survived the sinking?", "Dawson (1995)"),
    Example("warpbreaks", "Counts: how often does yarn break on a loom?", "Tippett (1950)"),
    Example("HairEyeColor", "Categories: which eyes go with which hair?", "Snee (1974)"),
    Example("ChickWeight", "Repeated measures: which diet grows chicks fastest?", "Crowder and Hand (1990)"),
    Example("Puromycin", "Curves: does a drug change an enzyme's kinetics?", "Treloar (1974)"),
    Example(
        "DNase", "A standard curve: how much protein gives this density?", "Davidian and Giltinan (1995)"
    ),
    Example("clinics", "Ratings, costs and visits of 300 patients in 60 clinics.", "simulated"),
)
FIRST_EXAMPLES = ("swiss", "mtcars", "Titanic", "warpbreaks", "ChickWeight", "DNase")
"""Those on the start screen."""

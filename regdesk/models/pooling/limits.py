"""Which models can be imputed. The others are declined, because an imputation that ignores part of the
model would look precise and be wrong.
"""

from regdesk.data.table import Table
from regdesk.formula.bars import bars_in
from regdesk.formula.parser import parse
from regdesk.formula.spec import CLASSICAL, ModelSpec
from regdesk.formula.syntax import Call, walk
from regdesk.models.model import ModelKind
from regdesk.models.projection import ProjectionModel
from regdesk.support.phrases import with_article

USUAL_IMPUTATIONS = 100
"""With half the information missing, another seed then moves a t value by about 0.1."""
FEWEST_IMPUTATIONS, MOST_IMPUTATIONS = 2, 1000
EARLY_IMPUTATIONS = (5, 20, 100)
"""The counts of the running estimates."""

TAKES_ROWS_AS_INDEPENDENT = (
    "Imputation here treats every row as independent, so it would blur the groups and mislead"
)


def obstacle(kind: ModelKind, spec: ModelSpec, table: Table) -> str:
    """Why this model cannot be imputed. Empty if it can. `kind` is what it is without imputation."""
    tree = parse(spec.formula)
    if spec.cluster:
        return f"The rows are clustered by {spec.cluster}. {TAKES_ROWS_AS_INDEPENDENT}."
    if any(bars_in(tree)):
        return (
            f"The rows come in groups. {TAKES_ROWS_AS_INDEPENDENT}. A mixed model already uses every row "
            "that is complete, also of a group that lacks some."
        )
    if not issubclass(kind.model, ProjectionModel):
        return (
            "Imputed values must follow the model's own equation. regdesk can draw them for linear and "
            f"generalised linear models, and this is {with_article(kind.title)} model."
        )
    if spec.se != CLASSICAL:
        return (
            "Imputed values are drawn with the model's own variance, which robust errors do not trust. "
            "Choose classical standard errors."
        )
    if spec.firth:
        return "Pooling needs estimates with a symmetric error, and Firth's method is for those without one."
    if table.frequency_column:
        return (
            f"Each row stands for {table.frequency_column.name} cases, and each case would need an imputed "
            "value of its own. Use data with a row for each case."
        )
    if any(isinstance(node, Call) and node.function == "is.na" for node in walk(tree)):
        return "The formula asks which values are missing, and after imputation none is. Take out is.na."
    return ""

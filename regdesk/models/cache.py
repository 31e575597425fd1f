"""What an analysis may ask for: the data, and the models fitted to it."""

import threading
from dataclasses import dataclass, field

from regdesk.data.table import Table
from regdesk.formula.spec import ModelSpec
from regdesk.models.kinds import fit_model
from regdesk.models.model import Model
from regdesk.support.errors import UserError


@dataclass(frozen=True, eq=False)
class Context:
    table: Table
    specs: tuple[ModelSpec, ...] = ()
    fitted: dict[ModelSpec, Model] = field(default_factory=dict)
    """Fits to this table. Contexts that share the table share this."""
    lock: threading.Lock = field(default_factory=threading.Lock)

    def spec(self, model_id: int) -> ModelSpec:
        for spec in self.specs:
            if spec.id == model_id:
                return spec
        raise UserError("This needs a model. Build one with Model ▸ New model.")

    def fit(self, spec: ModelSpec) -> Model:
        # Under the lock, the plots and the output wait for one fit and do not each make their own.
        with self.lock:
            if spec not in self.fitted:
                self.fitted[spec] = fit_model(self.table, spec)
            return self.fitted[spec]

    def model(self, model_id: int) -> Model:
        return self.fit(self.spec(model_id))

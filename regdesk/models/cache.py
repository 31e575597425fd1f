"""What an analysis may ask for: the data, and the models fitted to it."""

from __future__ import annotations

import threading
from copy import copy
from dataclasses import replace

from regdesk.data.reads import Reads, depend_on
from regdesk.data.table import Table
from regdesk.formula.spec import ModelSpec
from regdesk.models.kinds import fit_model
from regdesk.models.model import Model
from regdesk.support.errors import UserError
from regdesk.support.records import dataclass
from regdesk.support.sharing import SharedWork

SPARE_FITS = 2
"""Kept beside those of the document's models: the builder's latest previews, or a model before its edit."""


def _key(spec: ModelSpec) -> ModelSpec:
    return replace(spec, name=ModelSpec.name, id=ModelSpec.id, level=ModelSpec.level)


@dataclass(eq=False)
class _Entry:
    spec: ModelSpec
    reads: Reads
    fit: SharedWork[Model] | Model


class _Fits:
    """Of one table, the one used last at the end."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._entries: dict[ModelSpec, _Entry] = {}
        self._kept: set[ModelSpec] = set()
        self._lock = threading.Lock()

    def keep(self, specs: tuple[ModelSpec, ...]) -> None:
        with self._lock:
            self._kept = set(map(_key, specs))
            self._trim()

    def _trim(self) -> None:
        for key in [key for key in self._entries if key not in self._kept][:-SPARE_FITS]:
            del self._entries[key]

    def carried_to(self, table: Table) -> _Fits:
        if table is self._table:
            return self
        fits = _Fits(table)
        with self._lock:
            entries = self._entries.copy()
        for key, entry in entries.items():
            if not isinstance(model := entry.fit, SharedWork) and entry.reads.hold_for(table):
                fits._entries[key] = replace(entry, fit=model.rebound(model.spec, table))
        return fits

    def fit(self, spec: ModelSpec) -> Model:
        key = _key(spec)
        with self._lock:
            entry = self._entries.pop(key) if key in self._entries else self._new_entry(spec)
            self._entries[key] = entry
            self._trim()
        depend_on(entry.reads)
        try:
            fitted = fit.result() if isinstance(fit := entry.fit, SharedWork) else fit
        except UserError:
            with self._lock:
                self._entries.pop(key, None)
            if entry.spec == spec:
                raise
            # The message may name the other model.
            return self.fit(spec)
        entry.fit = model = fitted if fitted.spec == spec else fitted.rebound(spec, self._table)
        return model

    def _new_entry(self, spec: ModelSpec) -> _Entry:
        table, reads = self._table, Reads()

        def work() -> Model:
            with table.read_into(reads):
                return fit_model(table, spec)

        return _Entry(spec, reads, SharedWork(work))


class Context:
    def __init__(self, table: Table, specs: tuple[ModelSpec, ...] = (), previous: Context | None = None):
        """The fits of `previous` are used wherever they still hold."""
        self.table, self.specs = table, specs
        self._fits: _Fits = _Fits(table) if previous is None else previous._fits.carried_to(table)
        self._fits.keep(specs)

    def with_only(self, specs: tuple[ModelSpec, ...]) -> Context:
        """The other models are out of sight, and their fits are kept."""
        narrowed = copy(self)
        narrowed.specs = specs
        return narrowed

    def spec(self, model_id: int) -> ModelSpec:
        for spec in self.specs:
            if spec.id == model_id:
                return spec
        raise UserError("This needs a model. Build one with Model ▸ New model.")

    def fit(self, spec: ModelSpec) -> Model:
        """It need not be one of `specs`."""
        return self._fits.fit(spec)

    def model(self, model_id: int) -> Model:
        return self.fit(self.spec(model_id))

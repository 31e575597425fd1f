"""Which curve to fit, and the settings of its parameters. Only a curve shows it."""

import contextlib
from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTabWidget

from regdesk.data.table import Table
from regdesk.formula.deparse import deparse
from regdesk.formula.draft import Draft
from regdesk.formula.parser import parse
from regdesk.formula.spec import TYPED, ModelSpec, ParameterSetting
from regdesk.formula.syntax import Chain, Name, Node, joined
from regdesk.formula.terms import Formula
from regdesk.models.curves.equation import Equation, equation_of, is_categorical, split_groups
from regdesk.models.curves.gallery import GALLERY
from regdesk.support.errors import UserError
from regdesk.ui.features.builder.curve_gallery import CurveGallery
from regdesk.ui.features.builder.parameter_table import ParameterTable

UNCHOSEN = "unchosen"
"""No one curve suits most data, so the user picks the first."""


class CurvePanel(QTabWidget):
    edited = Signal()
    rewritten = Signal(str)
    """Gives the formula, when a curve of the gallery becomes an equation to edit."""
    equation_left = Signal()

    def __init__(self, saved: ModelSpec, table: Table) -> None:
        super().__init__()
        self._table, self._saved, self._latest = table, saved, saved
        self.gallery, self.parameters = CurveGallery(), ParameterTable(saved.parameters)
        self.addTab(self.gallery, "Curve")
        self.addTab(self.parameters, "Fix, bound or share parameters")
        self.setFixedHeight(self.gallery.height() + self.tabBar().sizeHint().height() + 4)
        self.show_curve(saved.curve or UNCHOSEN)
        self.gallery.chosen.connect(self._choose)
        self.parameters.edited.connect(self.edited)
        self.hide()

    def _equation(self, formula: str, curve: str) -> Equation:
        return equation_of(replace(self._saved, formula=formula, curve=curve), self._table)

    def applied_to(self, spec: ModelSpec) -> ModelSpec:
        """What a curve cannot have is taken out."""
        self._latest = spec = replace(spec, curve=self.curve, se=ModelSpec.se, cluster=None, imputations=0)
        try:
            equation = self._equation(spec.formula, self.curve)
            self.parameters.show_parameters(equation.parameters, bool(equation.groups))
        except UserError:
            # The fit says what is wrong.
            return replace(spec, parameters=())
        settings = self.parameters.settings()
        given = (each for each in settings if self.curve == TYPED or each != ParameterSetting(each.name))
        return replace(spec, parameters=tuple(given))

    def show_curve(self, name: str) -> None:
        self.curve = name
        self.gallery.show_curve(name)
        self.setTabEnabled(self.indexOf(self.parameters), name != UNCHOSEN)

    def _choose(self, name: str) -> None:
        old = self.curve
        self.show_curve(name)
        if old == TYPED:
            self.equation_left.emit()
            return
        if name == TYPED and old in GALLERY:
            with contextlib.suppress(UserError):
                equation = self._equation(self._latest.formula, old)
                free = [Name(each + "_" * (each in self._table)) for each in equation.parameters]
                self.rewritten.emit(
                    _written(equation.formula.outcome, equation.written(free), equation.groups)
                )
                return
        self.edited.emit()

    def formula_of(self, text: str) -> Formula:
        """The variables of a typed equation, for the boxes to show."""
        return self._equation(text, TYPED).formula

    def equation_with(self, draft: Draft, text: str) -> str:
        """The typed equation, with the draft's outcome and groups."""
        with contextlib.suppress(UserError):
            if draft.outcome and isinstance(tree := parse(text), Chain) and tree.operators == ("~",):
                groups = [term[0] for term in draft.terms if is_categorical(term[0], self._table)]
                return _written(
                    draft.outcome, split_groups(tree.operands[1])[0], next(reversed(groups), None)
                )
        return text or draft.text()


def _written(outcome: Node, right: Node, groups: Node | None) -> str:
    return deparse(joined("~", [outcome, joined("|", [right, *filter(None, [groups])])]))

"""The builder, already set up for a purpose."""

from typing import cast

from PySide6.QtWidgets import QBoxLayout

from regdesk.formula.spec import CLASSICAL, ModelSpec
from regdesk.ui.features.builder.dialog import ModelBuilder
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import label


class GuidedBuilder(ModelBuilder):
    def __init__(self, bench: Workbench, start: ModelSpec, hint: str = "") -> None:
        """`start` may lack a formula. `hint` says what to do here."""
        super().__init__(bench)
        self.hint = label(hint, wrap=True, bold=True)
        cast(QBoxLayout, self.layout()).insertWidget(0, self.hint)
        self.hint.setVisible(bool(hint))
        # The builder may have proposed robust errors of its own, for a survey's weights.
        if (
            start.se != CLASSICAL
            or start.cluster
            or (start.imputations and self.options.imputation.is_relevant)
        ):
            self.options.show_errors(start)
        if start.curve:
            self.curves.show_curve(start.curve)
        if start.weights:
            self.terms.set_weights(start.weights)
        self.kinds.ask_for(start)
        self._proposed_for = None
        self._take_advice(start.formula)

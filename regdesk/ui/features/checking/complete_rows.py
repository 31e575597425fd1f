"""The way from an imputed model, which has no residuals, to the model of its complete rows."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QPushButton

from regdesk.ui.shell.session import Session
from regdesk.ui.widgets.basics import button


def complete_rows_button(session: Session) -> QPushButton:
    """It shows only while the selected model is imputed."""
    found = button("Check the model of the complete rows", partial(_select_complete_rows, session))

    def follow() -> None:
        found.setVisible(bool(session.model and session.model.imputations))

    found.hide()
    session.changed.connect(follow)
    session.model_chosen.connect(follow)
    return found


def _select_complete_rows(session: Session) -> None:
    """The panes follow the selection. Imputation was usually offered by that very model."""
    assert session.model
    plain = replace(session.model, imputations=0)
    for spec in session.document.models:
        named = replace(plain, name=spec.name, id=spec.id)
        if spec == replace(named, imputation_seed=spec.imputation_seed, helpers=spec.helpers):
            session.choose_model(spec.id)
            return
    # Unlike an offer's step, this leaves the pane in front of the output.
    session.edit(
        "New model",
        lambda document: document.with_new_model(replace(plain, name=document.next_model_name())),
        lambda: session.choose_model(session.document.models[-1].id),
    )

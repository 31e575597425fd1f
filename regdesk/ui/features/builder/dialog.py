"""The model builder. The formula is the record; the controls read it and write it."""

import contextlib
from dataclasses import replace
from functools import partial

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QLineEdit

from regdesk.data.table import Table
from regdesk.formula.counts import exposure_in, exposure_term, out_of, successes_of
from regdesk.formula.deparse import deparse, r_name
from regdesk.formula.draft import Draft, term_text
from regdesk.formula.frame import CaseConflict, expand_for
from regdesk.formula.shared_rows import sharing_rows
from regdesk.formula.slips import find_slip
from regdesk.formula.spec import LINEAR, TYPED, ModelSpec
from regdesk.formula.terms import MOST_TERMS, with_tilde
from regdesk.models.cache import Context
from regdesk.models.curves.equation import NothingToFit, looks_like_equation
from regdesk.models.proposal import Proposal
from regdesk.project.document import Document
from regdesk.project.edits.variables import with_case_settled
from regdesk.project.hierarchy import earlier_steps, with_steps
from regdesk.results.result import AddModel, ChangeModel, Refusal
from regdesk.support.errors import UserError
from regdesk.ui.features.builder.advice import Advice, Remedies
from regdesk.ui.features.builder.curve_panel import UNCHOSEN, CurvePanel
from regdesk.ui.features.builder.groups_guide import GroupsGuide, Survey, survey
from regdesk.ui.features.builder.kind_panel import KindPanel
from regdesk.ui.features.builder.options_panel import OptionsPanel
from regdesk.ui.features.builder.preview import Preview, Trial, try_model
from regdesk.ui.features.builder.terms_panel import TermsPanel
from regdesk.ui.features.editing.editor import DataEditor
from regdesk.ui.features.editing.frequencies_form import with_frequencies
from regdesk.ui.features.editing.variable_form import OrderForm
from regdesk.ui.shell.steps import show_model_results, show_new_model
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import column, label, named, row
from regdesk.ui.widgets.dialogs import Form
from regdesk.ui.widgets.settings import settings
from regdesk.ui.widgets.theme import monospace

WIDTH = 1230
"""Half of it holds the widest panel, so no button moves while variables are picked."""
_HEIGHT_FOR_CURVES = 680
"""A warning shows below the picture, and the form still clears the taskbar of a small screen."""
_FIRST_STEP = (
    "Double-click the variable that you want to explain, then each of its predictors. "
    "The results appear here as you go."
)


def _next_step(spec: ModelSpec, table: Table) -> str:
    """Empty once there is enough to try a fit."""
    if not spec.formula:
        return _FIRST_STEP
    if spec.formula.startswith("~"):
        return "Now choose the outcome: the variable that you want to explain."
    if spec.curve == UNCHOSEN and not looks_like_equation(spec.formula, table):
        return "Click the picture of the curve that you expect. It is then drawn here, over your data."
    return ""


def _how_to_type(draft: Draft) -> str:
    y, x = deparse(draft.outcome) if draft.outcome else "y", next(map(term_text, draft.terms), "x")
    return (
        f"Type the whole equation in the Formula box below, such as {y} = a * exp(-k * {x}). Names that are "
        "no variable, like a and k, are the parameters to fit."
    )


def _with_survey_weights(spec: ModelSpec, table: Table) -> ModelSpec:
    """Proposes a weight that the file declares and that is no count. Such weights need robust errors."""
    for declared in (each for each in table.columns if each.declared_weight and not each.is_text):
        if (declared.data % 1 > 0).any():
            return replace(spec, weights=r_name(declared.name), se="HC3")
    return spec


class ModelBuilder(Form):
    def __init__(self, bench: Workbench, spec: ModelSpec | None = None) -> None:
        super().__init__(bench.window, f"Edit {spec.name}" if spec else "New model", "Building a model")
        self._bench, self._session, self._original = bench, bench.session, spec
        level = settings().presets.confidence_level
        self._start = spec or ModelSpec("", self._session.document.next_model_name(), level=level)
        self._fits = self._accept_when_fitted = False
        self._proposed_for: object = None
        table = self._session.table
        self._start = spec or _with_survey_weights(self._start, table)
        self.terms = TermsPanel(table, self._start.weights)
        self.options = OptionsPanel(self._start, table)
        self.kinds = KindPanel(spec, table)
        self.curves = CurvePanel(self._start, table)
        self.guide = GroupsGuide(self.terms, self._start)
        self.preview = Preview()
        self.remedies = Remedies()
        self.formula = named(
            QLineEdit(
                placeholderText="Fills in as you point. You can also type here: y ~ a + b",
                maxLength=100 * MOST_TERMS,
            ),
            "Formula",
        )
        self.formula.setFont(monospace(13))
        self.formula.setText(self._start.formula)
        self.name = named(QLineEdit(self._start.name, maxLength=60), "Model name")
        self.name.setMaximumWidth(130)
        self.advice = Advice(self._take_advice)
        results = column(
            self.kinds, label("Preview", bold=True), self.remedies, self.preview, self.options, spacing=4
        )
        results.insertWidget(1, self.curves)
        results.setStretchFactor(self.preview, 1)
        top = row(self.terms, results, spacing=14)
        top.setStretch(0, 1)
        top.setStretch(1, 1)
        self.set_body(
            column(
                top,
                self.guide,
                self.advice,
                row(label("Formula", bold=True), self.formula, label("Name", bold=True), self.name),
                spacing=10,
            )
        )
        self.resize(min(WIDTH, self.screen().availableGeometry().width()), 620)
        self.terms.draft_edited.connect(self._write_formula)
        self.terms.weights_edited.connect(self._try)
        self.terms.refused.connect(self.error.say)
        self.kinds.edited.connect(self._change_kind)
        self.guide.answered.connect(self._try)
        self.kinds.trials_chosen.connect(self._set_trials)
        self.kinds.exposure_chosen.connect(self._set_exposure)
        self.kinds.reorder.clicked.connect(self._order_outcome)
        self.curves.edited.connect(self._try)
        self.curves.rewritten.connect(self._take_advice)
        self.curves.gallery.typing_wanted.connect(self._start_typing)
        self.curves.equation_left.connect(self._write_formula)
        self.options.edited.connect(self._try)
        self.options.intercept.clicked.connect(self._write_formula)
        self.formula.textEdited.connect(self._read_formula)
        QShortcut(QKeySequence("Ctrl+Return"), self, self.submit)
        self.finished.connect(lambda: self._session.tasks.drop(self))
        self.terms.variables.search.setFocus()
        self._earlier = self._restore_blocks(spec) if spec else None
        self._read_formula()

    def _restore_blocks(self, spec: ModelSpec) -> list[ModelSpec]:
        """Gives the earlier models of a hierarchical regression, which are then edited along with it."""
        steps = earlier_steps(self._session.document, spec)
        try:
            first, *others = (expand_for(each.formula, self._session.table) for each in (*steps, spec))
        except UserError:
            return []
        draft = Draft().following(first)
        for formula in others:
            if (larger := draft.with_step(formula)) is None:
                return []
            draft = larger
        self.terms.show_draft(draft)
        return steps

    @property
    def _text(self) -> str:
        return with_tilde(self.formula.text())

    def _spec(self) -> ModelSpec:
        formula = self._text.strip()
        spec = replace(
            self._start, formula=formula, name=self.name.text().strip(), weights=self.terms.weights
        )
        spec = self.guide.applied_to(spec)
        spec = replace(self.kinds.applied_to(self.options.applied_to(spec)), curve="", parameters=())
        return self.curves.applied_to(spec) if self.kinds.is_curve else spec

    @property
    def _is_typed(self) -> bool:
        return self.kinds.is_curve and self.curves.curve == TYPED

    def _change_kind(self) -> None:
        """An equation means nothing to another kind, which takes just its variables."""
        if self.curves.isVisible() and self.curves.curve == TYPED and not self.kinds.is_curve:
            self.curves.show_curve(UNCHOSEN)
            self._write_formula()
        else:
            self._try()

    def _start_typing(self) -> None:
        """An equation is there to be edited, and a list of predictors to be typed over."""
        self.formula.setFocus()
        if not looks_like_equation(self._text, self._session.table):
            self.formula.selectAll()

    def _become_equation(self, spec: ModelSpec) -> None:
        self.curves.show_curve(TYPED)
        self._take_remedy(replace(spec, kind=LINEAR, curve=TYPED))

    def _write_formula(self) -> None:
        if self._is_typed:
            self._take_advice(self.curves.equation_with(self.terms.draft, self._text))
            return
        self.terms.draft = replace(self.terms.draft, intercept=self.options.intercept.isChecked())
        self.formula.setText(self.terms.draft.text())
        self._try()

    def _read_formula(self) -> None:
        # Half-typed text leaves the controls as they were; the preview says what is wrong with it.
        with contextlib.suppress(UserError):
            text = self._text
            draft = self.terms.draft
            read = (
                self.curves.formula_of if self._is_typed else partial(expand_for, table=self._session.table)
            )
            self.terms.show_draft(draft.following(read(text)) if text.strip() else Draft())
            self.options.intercept.setChecked(self.terms.draft.intercept)
        self.guide.take_as_typed(self.terms.draft)
        self._try()

    def _take_advice(self, formula: str) -> None:
        self.formula.setText(formula)
        self._read_formula()

    def _set_trials(self, name: str | None) -> None:
        if outcome := self.terms.draft.outcome:
            self.terms.edit(self.terms.draft.with_outcome(out_of(successes_of(outcome), name)))

    def _set_exposure(self, name: str | None) -> None:
        draft = self.terms.draft
        draft = draft.without([term for term in draft.terms if exposure_in(term[0])])
        # It goes in the first block, so that every step of a hierarchical regression has it.
        self.terms.edit(draft.with_terms([(exposure_term(name),)], 0) if name else draft)

    def _order_outcome(self) -> None:
        def follow() -> None:
            self.terms.show_table(self._session.table)
            self._try()

        if variable := self.kinds.ordered_variable:
            form = OrderForm(self, DataEditor.of(self._bench), variable.name)
            form.accepted.connect(follow)
            form.open()

    def _take_remedy(self, spec: ModelSpec) -> None:
        self.kinds.start_from(spec)
        self.options.show_errors(spec)
        self._proposed_for = None
        self._take_advice(spec.formula)

    def _try(self) -> None:
        self.error.say("")
        self._fits = self._accept_when_fitted = False
        self.remedies.offer({})
        table, outcome = self._session.table, self.terms.draft.outcome

        def show(proposal: Proposal | None) -> None:
            self._proposed_for = table, outcome
            self.kinds.show_proposal(outcome, proposal)
            self._fit()

        if self._proposed_for == (table, outcome):
            self._fit()
        elif outcome is None:
            show(None)
        else:
            self.preview.setEnabled(False)
            # Where the outcome cannot be worked out, the fit says why.
            self._session.tasks.start(
                self,
                "",
                lambda: Proposal.of(table, outcome),
                show,
                lambda _: show(None),
                owner=self,
                patience=0.03,
            )

    def _fit(self) -> None:
        self.kinds.show_draft(self.terms.draft)
        # What goes must go first: with both at once the form grows, and it never shrinks back.
        if not self.kinds.is_curve:
            self.curves.hide()
        self.options.show_for_curve(self.kinds.is_curve)
        self.options.updateGeometry()
        if self.kinds.is_curve and self.curves.isHidden():
            self.resize(self.width(), max(self.height(), _HEIGHT_FOR_CURVES))
        self.curves.setVisible(self.kinds.is_curve)
        self._survey_groups()

    def _survey_groups(self) -> None:
        """Before the fit, since it may tick slopes."""
        draft = self.terms.draft

        def show(found: Survey | None) -> None:
            self.guide.show_survey(found)
            if self.terms.draft != draft:
                self.formula.setText(self.terms.draft.text())
            self.options.show_for_groups(self.terms.draft.bars, self.kinds.fitted_as)
            self._preview()

        if not (draft.bars and draft.outcome) or self.kinds.is_curve:
            show(None)
            return
        # Where the model cannot be read, the fit says why.
        spec, settled = replace(self._spec(), imputations=0), self.guide.settled
        table = self._table_for(spec)
        counts = self.options.frequencies.currentData()
        self.preview.setEnabled(False)
        self._session.tasks.start(
            self,
            "",
            lambda: survey(table.counted_by(counts), replace(spec, formula=draft.text()), draft, settled),
            show,
            lambda _: show(None),
            owner=self,
            patience=0.03,
        )

    def _table_for(self, spec: ModelSpec) -> Table:
        document = self._session.document
        return document.table_for([spec, *(each for each in document.models if each != self._original)])

    def _preview(self) -> None:
        try:
            spec = self._spec()
            table = self._table_for(spec).counted_by(self.options.frequencies.currentData())
        except UserError as error:
            self._session.tasks.drop(self)
            self._show_error(error)
            return
        self.terms.offer_inverse_weights(spec.kind == LINEAR)
        # Steps that are edited along with this model will use no variable that it lacks.
        others = [
            each
            for each in self._session.document.models
            if each not in (self._original, *(self._earlier or ()))
        ]
        self.advice.setEnabled(False)
        self._session.tasks.start(
            self.advice,
            "",
            lambda: (
                None
                if spec.curve == TYPED or looks_like_equation(spec.formula, table)
                else find_slip(spec.formula, table)
            ),
            self.advice.show_slip,
            owner=self,
        )
        if step := _next_step(spec, table):
            self._session.tasks.drop(self)
            self._settle(fits=False)
            self.preview.show_advice(step)
            return
        self.ok.setEnabled(True)
        self.preview.setEnabled(False)
        context = Context(table, self._session.document.models, self._session.context)
        self._session.tasks.start(
            self,
            "",
            lambda: try_model(context, sharing_rows((spec, *others), table)[0]),
            self._show_trial,
            self._show_error,
            owner=self,
            patience=0.03,
        )

    def _settle(self, fits: bool) -> None:
        self._fits = fits
        self.ok.setEnabled(fits)
        self.preview.setEnabled(True)

    def _show_trial(self, trial: Trial) -> None:
        self._settle(fits=True)
        self.preview.show_trial(trial)
        self.kinds.show_doubts(trial.in_doubt)
        self.options.show_variables(trial.variables)
        if self._accept_when_fitted:
            self.submit()

    def _show_error(self, error: UserError) -> None:
        self._settle(fits=False)
        self.preview.show_error(error)
        if isinstance(error, CaseConflict):
            self.remedies.offer(
                {
                    "Merge them: they are typing slips": partial(self._settle_case, error.column, merge=True),
                    "Keep them apart": partial(self._settle_case, error.column, merge=False),
                }
            )
        elif isinstance(error, NothingToFit):
            self.preview.show_advice(_how_to_type(self.terms.draft))
        elif not self._is_typed and looks_like_equation(text := self._text, self._session.table):
            self.preview.show_advice(
                "This looks like an equation: press the button above to fit it. If you meant a list of "
                "predictors, check the spelling of their names."
            )
            become = partial(self._become_equation, ModelSpec(text))
            self.remedies.offer({"Fit it as an equation, with the unknown names as parameters": become})
        elif isinstance(error, Refusal):
            self.remedies.offer(
                {
                    offer.label: partial(self._take_remedy, offer.step.spec)
                    for offer in error.offers
                    if isinstance(offer.step, AddModel | ChangeModel)
                }
            )

    def _settle_case(self, name: str, merge: bool) -> None:
        def change(document: Document) -> Document:
            return with_case_settled(document, name, merge)

        self._session.edit(f"{'Merge' if merge else 'Keep'} spellings of {name}", change, self._try)

    def submit(self) -> None:
        if not self._fits:
            self._accept_when_fitted = self in self._session.tasks.running
            return
        if self.guide.awaits_answer:
            self.error.say("First say what one label stands for: the tests depend on it.")
            return
        if self.kinds.awaits_order:
            self._order_outcome()
            return
        spec, original, steps = self._spec(), self._original, self.terms.draft.steps()
        frequencies = self.options.frequencies.currentData()

        def change(document: Document) -> Document:
            return with_steps(with_frequencies(document, frequencies), spec, steps[:-1], self._earlier)

        def done() -> None:
            self.accept()
            (show_model_results if original else show_new_model)(self._bench)
            if len(steps) > 1 and not self._earlier:
                self._bench.reveal_requested.emit(self._session.document.blocks[-1].id)

        self._fits = False
        self._session.edit(f"Edit {original.name}" if original else "New model", change, done, self._refuse)

    def _refuse(self, error: UserError) -> None:
        self._fits = True
        self.error.say(str(error))

"""The profiler's pane. It follows the selected model, and computes only while it can be seen."""

import contextlib
from functools import partial

import numpy as np
from PySide6.QtWidgets import QDockWidget, QSizePolicy, QWidget

from regdesk.analyses.predicting.case_weights import has_new_case_intervals
from regdesk.analyses.predicting.given_values import Cell, read_values
from regdesk.analyses.predicting.profile import Profile, Profiler
from regdesk.models.predictors import Predictor
from regdesk.models.terms import terms_of
from regdesk.results.error_labels import error_label
from regdesk.results.terms import Terms
from regdesk.results.wording import number, number_range
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed
from regdesk.ui.features.profiler.panel import ProfilePanel
from regdesk.ui.features.profiler.panels import PanelGrid
from regdesk.ui.shell.following import ModelFollower
from regdesk.ui.shell.steps import add_result
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import button, column, combo_box, label, named, row, search_box, tooltip
from regdesk.ui.widgets.theme import theme

_SEARCH_FROM = 10
_CATEGORY_WIDTH = 110
_KEY = (
    "Drag an orange line, use the arrow keys or type. Blue: confidence interval. {}"
    "Hatched: the data run out. Bars: where the data lie."
)


class ProfilerPane(QWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench, self._session = bench, bench.session
        self._profiler: Profiler | None = None
        self._terms = Terms()
        self._cells: dict[str, Cell] = {}
        """The user's values, kept from model to model. `_chosen` holds those that this one can take."""
        self._chosen: dict[str, float] = {}
        self._y_range = (0.0, 1.0)
        self.headline = label(bold=True, scale=1.15, wrap=True)
        self.intervals = label()
        self.warning = label()
        for line in (self.intervals, self.warning):
            line.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.headline.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Minimum)
        self._reset = button("Reset", self._forget, "Back to the means and reference levels")
        self._add = button("Add to the output", self._add_to_output, "Record this prediction")
        self.search = search_box("Find a predictor")
        self.search.textChanged.connect(self._list_predictors)
        self.grid = named(PanelGrid(self._new_panel), "Predictors")
        self.grid.arranged.connect(self._follow)
        self.category = named(combo_box(()), "Category to show")
        self.category.activated.connect(self._rescale)
        self.category.setFixedWidth(_CATEGORY_WIDTH)
        self.category.hide()
        self.key = label(_KEY.format(""), wrap=True, faint=True)
        top = row(self.headline, self._reset, self._add)
        top.setStretch(0, 1)
        second = row(self.category, self.intervals)
        second.setStretch(1, 1)
        header = column(top, second, self.warning, spacing=1)
        self.setLayout(column(header, self.search, self.grid, self.key, margin=6))
        self._session.opened.connect(self._forget)
        theme.changed.connect(self._restyle)
        self._restyle()

    def _restyle(self) -> None:
        self.warning.setStyleSheet(f"color: {theme.colours.alert}")

    def follow_model(self, dock: QDockWidget) -> ModelFollower[Profiler]:
        outdate = partial(self._set_profiler, None, "Updating…")
        return ModelFollower(
            self._session, dock, "The what-if profile", Profiler.of, self._start, self._show_nothing, outdate
        )

    def _show_nothing(self, hint: str) -> None:
        self._set_profiler(None, "")
        self.search.hide()
        self.category.hide()
        self.grid.show_predictors([], hint)

    def _set_profiler(self, profiler: Profiler | None, headline: str = "") -> None:
        """Without one, whatever still shows is greyed as out of date."""
        self._session.tasks.drop(self.grid)
        self._profiler = profiler
        self._say(headline, "", "")
        for widget in (self.grid, self.category, self._reset, self._add):
            widget.setEnabled(profiler is not None)

    def _start(self, profiler: Profiler) -> None:
        self._set_profiler(profiler)
        self._terms = terms_of([profiler.model])
        self._chosen, self._y_range = {}, profiler.observed_range
        for name in self._cells.keys() & profiler.predictors.keys():
            with contextlib.suppress(UserError):
                self._chosen[name] = float(read_values(profiler.predictors[name], [self._cells[name]])[0])
        categories, shown = profiler.model.outcome_scale.categories, self.category.currentData()
        self.category.clear()
        for category in categories:
            self.category.addItem(category, category)
        self.category.setCurrentIndex(categories.index(shown) if shown in categories else len(categories) - 1)
        self.category.setVisible(bool(categories))
        self.key.setText(_KEY.format("Grey: prediction interval. " * has_new_case_intervals(profiler.model)))
        self.search.setVisible(len(profiler.predictors) >= _SEARCH_FROM)
        self._list_predictors()

    def _list_predictors(self) -> None:
        if self._profiler is None:
            return
        wanted, predictors = self.search.text().casefold(), self._profiler.predictors
        found = [
            each
            for name, each in predictors.items()
            if self.search.isHidden() or wanted in f"{name} {self._terms.term(name)}".casefold()
        ]
        hint = "No predictor has such a name." if predictors else "This model has no predictors to change."
        self.grid.show_predictors(found, hint)

    def _new_panel(self, predictor: Predictor, parent: QWidget) -> ProfilePanel:
        panel = ProfilePanel(predictor, self._terms.term(predictor.name), parent)
        panel.show_value(
            self._chosen.get(predictor.name, predictor.typical) if self._profiler else predictor.typical
        )
        panel.chosen.connect(self._choose)
        panel.refused.connect(self.warning.setText)
        return panel

    def _choose(self, name: str, value: float) -> None:
        if self._profiler:
            predictor = self._profiler.predictors[name]
            self._chosen[name] = value
            self._cells[name] = predictor.text(value) if predictor.source.is_text else value
            self._follow()

    def _forget(self) -> None:
        self._cells, self._chosen = {}, {}
        for predictor, panel in self.grid.panels.items():
            panel.show_value(predictor.typical)
        self._rescale()

    def _rescale(self) -> None:
        if self._profiler:
            self._y_range = self._profiler.observed_range
            self._follow()

    def _request(self) -> tuple[dict[str, float], list[str], str]:
        # Laying out the pane for a new model can ask while the old model's panels still stand.
        known = self._profiler.predictors if self._profiler else {}
        names = [predictor.name for predictor in self.grid.panels if predictor.name in known]
        return dict(self._chosen), names, self.category.currentData() or ""

    def _follow(self) -> None:
        """One computation at a time, and each is shown: cancelling them would freeze a long drag."""
        profiler, request, tasks = self._profiler, self._request(), self._session.tasks
        if profiler is None or self.grid in tasks.running:
            return

        def done(profile: Profile) -> None:
            self._show(profiler, profile, request[2])
            if request != self._request():
                self._follow()

        tasks.start(self.grid, "", lambda: profiler.at(*request), done, patience=0.02)

    def _show(self, profiler: Profiler, profile: Profile, category: str) -> None:
        # The axis only grows, so that the curves and not the scale are seen to move.
        supported = [curve.lines[:, ~curve.beyond].ravel() for curve in profile.curves.values()]
        reach = np.concatenate([self._y_range, profile.here, *supported])
        reach = reach[np.abs(reach) < 1e300]
        low, high = self._y_range = float(reach.min()), float(reach.max())
        margin = max(0.04 * (high - low), 1e-9 * abs(high)) or 1.0
        for predictor, panel in self.grid.panels.items():
            chart = panel.chart
            chart.curve, chart.prediction = profile.curves.get(predictor.name), float(profile.here[0])
            chart.y_range = (low - margin, high + margin)
            chart.shows_chance = profiler.model.outcome_scale.is_chance
            chart.update()
        self._say(*_words(profiler, profile, category, self._terms))

    def _say(self, *texts: str) -> None:
        for line, text in zip((self.headline, self.intervals, self.warning), texts, strict=True):
            line.setText(text or " ")
            line.setToolTip(tooltip(text))

    def _add_to_output(self) -> None:
        add_result(self._bench, "predict", {"at": {name: [self._cells[name]] for name in self._chosen}})


def _words(profiler: Profiler, profile: Profile, category: str, terms: Terms) -> tuple[str, str, str]:
    """The prediction, its intervals, and any warning."""
    model, (fit, *ends) = profiler.model, profile.here.tolist()
    scale, outcome = model.outcome_scale, terms.term(profiler.outcome(category))
    headline = f"{model.name} predicts {outcome}: {number(fit)}"
    if not scale.is_linear:
        headline = f"{model.name}: {scale.text(fit)} is {outcome}"
    if np.isnan(fit):
        cause = "the data hold no such combination" if profile.inestimable else "the formula is undefined"
        return f"{model.name} has no prediction here", "", f"At these values, {cause}."
    intervals = "There are no intervals, as the model has no residual degrees of freedom."
    if model.test_df:
        errors = f" ({error_label(model.spec)})" * model.is_robust
        typical = bool(model.spec.weights) and profiler.weights.rule is None
        intervals = f"{100 * model.spec.level:g}% confidence{errors}: {scale.range_text(*ends[:2])}."
        if ends[2:]:
            intervals += f"  One new case{' of typical weight' * typical}: {number_range(*ends[2:])}."
    if others := [f"{name} {scale.text(each)}" for name, each in profile.chances.items() if name != category]:
        intervals += f"  Others: {', '.join(others)}."
    if profile.outside:
        return (
            headline,
            intervals,
            "Extrapolation: outside the range of the data in "
            f"{listed(list(map(terms.term, profile.outside)), 3)}.",
        )
    return (
        headline,
        intervals,
        "Extrapolation: no row of the data has so unusual a combination." * profile.unusual,
    )

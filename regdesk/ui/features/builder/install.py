"""The list of models, and the Model menu."""

from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QKeySequence, QPainter, QShortcut
from PySide6.QtWidgets import QListWidgetItem, QStyledItemDelegate, QStyleOptionViewItem, QToolBar, QWidget

from regdesk.formula.bars import has_groups
from regdesk.formula.spec import LINEAR, ModelSpec
from regdesk.models.cache import Context
from regdesk.models.curves.gallery import GALLERY
from regdesk.models.kinds import known_kind
from regdesk.results.error_labels import error_label
from regdesk.results.result import AddModel
from regdesk.results.wording import plain_name
from regdesk.support.errors import UserError
from regdesk.ui.features.builder.dialog import ModelBuilder
from regdesk.ui.shell.commands import Command
from regdesk.ui.shell.docks import Place
from regdesk.ui.shell.steps import show_model_results, take_step
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import HintedList, column, holding, tooltip
from regdesk.ui.widgets.item_views import Index
from regdesk.ui.widgets.theme import theme, tinted

_ID, _DETAILS, _FIT = (Qt.ItemDataRole.UserRole + offset for offset in range(3))


class _ModelLines(QStyledItemDelegate):
    """The name with its fit beside it, the formula below, and then its kind, weights and robust errors."""

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(60, (1 + len(index.data(_DETAILS) or ())) * option.fontMetrics.height() + 10)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        painter.save()
        if option.state & type(option.state).State_Selected:
            painter.fillRect(option.rect, tinted(theme.colours.accent, 0.2))
        box, metrics, align = option.rect.adjusted(6, 4, -6, -4), option.fontMetrics, Qt.AlignmentFlag
        painter.setPen(theme.colours.faint)
        for line, text in enumerate(index.data(_DETAILS), start=1):
            elided = metrics.elidedText(text, Qt.TextElideMode.ElideRight, box.width())
            painter.drawText(box.adjusted(0, line * metrics.height() + 2, 0, 0), align.AlignTop, elided)
        painter.setPen(theme.colours.text)
        painter.drawText(box, align.AlignRight, index.data(_FIT))
        font = painter.font()
        font.setBold(True)
        painter.setFont(font)
        room = box.width() - metrics.horizontalAdvance(index.data(_FIT)) - 6
        painter.drawText(
            box,
            align.AlignLeft,
            painter.fontMetrics().elidedText(index.data(), Qt.TextElideMode.ElideRight, room),
        )
        painter.restore()


def _fit_text(context: Context, spec: ModelSpec) -> str:
    try:
        model = context.fit(spec)
    except UserError:
        return "cannot fit"
    return model.kind.headline(model)


def _kind_texts(spec: ModelSpec) -> list[str]:
    """A linear model goes without saying."""
    if spec.kind == LINEAR and not has_groups(spec.formula):
        return []
    title = kind.title_with(spec.link) if (kind := known_kind(spec)) else spec.kind
    link = spec.link if spec.link and spec.link not in title else ""
    return [
        f"{title} ({spec.event})" if spec.event else title,
        link,
        "Firth" * spec.firth,
        "ML" * spec.ml,
        "Laplace" * spec.laplace,
    ]


def _settings_text(spec: ModelSpec) -> str:
    errors = f"clustered by {spec.cluster}" if spec.cluster else error_label(spec) and f"{spec.se} errors"
    errors = f"{spec.imputations:,} imputations" if spec.imputations else errors
    return ", ".join(
        filter(
            None,
            [
                spec.curve
                and (GALLERY[spec.curve].title if spec.curve in GALLERY else f"{spec.curve} curve"),
                *_kind_texts(spec),
                spec.weights and f"weights {plain_name(spec.weights)}",
                errors,
            ],
        )
    )


class ModelList(HintedList):
    def __init__(self, bench: Workbench) -> None:
        super().__init__("Models", "No models yet.\nClick New model to build one.")
        self._bench, self._session = bench, bench.session
        self._inputs: object = None
        self.setProperty("help_topic", "The list of models")
        self.setItemDelegate(_ModelLines(self))
        self.setEditTriggers(self.EditTrigger.EditKeyPressed)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self._session.changed.connect(self._refresh)
        self._session.model_chosen.connect(self._mark_chosen)
        self.currentItemChanged.connect(self._choose)
        self.itemChanged.connect(self._rename, Qt.ConnectionType.QueuedConnection)

    def _refresh(self) -> None:
        context = self._session.context
        if self._inputs == (context.table, context.specs):
            return
        self._inputs = context.table, context.specs
        self._show(["…"] * len(context.specs))
        self._session.tasks.start(
            self,
            "Fitting",
            lambda: [_fit_text(context, spec) for spec in context.specs],
            self._show,
            cancelled=self._cancelled,
            patience=0.01,
        )

    def _cancelled(self) -> None:
        self._inputs = None
        self._show([""] * self.count())

    def _show(self, fits: list[str]) -> None:
        specs = self._session.document.models
        with QSignalBlocker(self):
            while self.count() > len(specs):
                self.takeItem(self.count() - 1)
            for place, (spec, fit) in enumerate(zip(specs, fits, strict=True)):
                item = self.item(place) or QListWidgetItem(self)
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                item.setText(spec.name)
                details = list(filter(None, [spec.formula[:600], _settings_text(spec)[:600]]))
                item.setToolTip(tooltip("\n".join(details)))
                for role, value in ((_ID, spec.id), (_DETAILS, details), (_FIT, fit)):
                    item.setData(role, value)
        self.scheduleDelayedItemsLayout()
        self._mark_chosen()

    def _mark_chosen(self) -> None:
        with QSignalBlocker(self):
            for place, spec in enumerate(self._session.document.models):
                if spec.id == self._session.model_id:
                    self.setCurrentRow(place)

    def _choose(self, item: QListWidgetItem | None) -> None:
        if item is not None:
            self._session.choose_model(item.data(_ID))
            show_model_results(self._bench)

    def start_renaming(self) -> None:
        self._bench.docks.reveal("models")
        # A new model is listed a moment after it is chosen.
        if self.currentRow() >= 0 and self.state() != self.State.EditingState:
            self.setFocus()
            self.editItem(self.currentItem())

    def _rename(self, item: QListWidgetItem) -> None:
        spec, name = self._session.document.model(item.data(_ID)), item.text().strip()
        if spec is not None and name != spec.name:
            with QSignalBlocker(self):
                item.setText(spec.name)
            self._session.edit(
                f"Rename {spec.name}", lambda document: document.with_model(replace(spec, name=name))
            )


def install(bench: Workbench) -> None:
    session, models = bench.session, ModelList(bench)

    def duplicate() -> None:
        if session.model:
            take_step(bench, AddModel(session.model))

    def delete() -> None:
        if spec := session.model:
            session.edit(f"Delete {spec.name}", lambda document: document.without_model(spec.id))

    commands = (
        Command(
            "new-model",
            "&New model…",
            "Model",
            100,
            lambda: ModelBuilder(bench).open(),
            "Ctrl+M",
            "model",
            bench.has_data,
            toolbar=(300, "New model"),
        ),
        Command(
            "edit-model",
            "&Edit model…",
            "Model",
            200,
            lambda: ModelBuilder(bench, session.model).open(),
            "Ctrl+E",
            "edit",
            bench.has_model,
        ),
        Command(
            "duplicate-model",
            "D&uplicate model",
            "Model",
            210,
            duplicate,
            "Ctrl+Shift+D",
            "copy",
            bench.has_model,
        ),
        Command(
            "delete-model", "&Delete model", "Model", 230, delete, icon="delete", enabled=bench.has_model
        ),
    )
    bench.commands.add(
        *commands,
        Command(
            "rename-model", "&Rename model", "Model", 220, models.start_renaming, enabled=bench.has_model
        ),
    )
    actions = [bench.commands[command.name] for command in commands]
    models.addActions([*actions, bench.commands["rename-model"]])
    models.doubleClicked.connect(bench.commands["edit-model"].trigger)
    for key in ("Del", "Backspace"):
        QShortcut(QKeySequence(key), models, delete).setContext(Qt.ShortcutContext.WidgetShortcut)
    bar = QToolBar(iconSize=QSize(18, 18))
    bar.addActions(actions)
    pane: QWidget = holding(column(models, bar, spacing=0))
    bench.docks.add("models", "Models", pane, Place.LEFT, 110)

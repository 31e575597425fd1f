"""“Which model do I need?”: a few plain questions that end in the builder."""

from PySide6.QtWidgets import QButtonGroup, QComboBox, QRadioButton, QWidget

from regdesk.data.column import Kind
from regdesk.formula.deparse import r_name
from regdesk.formula.spec import LINEAR, ModelSpec
from regdesk.formula.syntax import Name
from regdesk.models.kinds import kind_of, kinds
from regdesk.models.proposal import Proposal
from regdesk.models.random_effects import HasGroups
from regdesk.support.bundled import EXAMPLES, Example
from regdesk.support.phrases import with_article
from regdesk.support.records import dataclass
from regdesk.ui.features.builder.curve_panel import UNCHOSEN
from regdesk.ui.features.builder.guided import GuidedBuilder
from regdesk.ui.features.finding.entries import vocabulary
from regdesk.ui.features.importing.install import open_data
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import STRETCH, column, combo_box, holding, label, named, row
from regdesk.ui.widgets.dialogs import Form

TITLE = "Which model do I need?"
_OUTCOMES = {
    LINEAR: "A measurement or a score: weight, absorbance, a questionnaire's total",
    "binomial": "Yes or no: survived, passed, bought",
    "poisson": "A count of events: visits, colonies, errors",
    "ordinal": "A rating, with a few steps in order: poor, fair, good",
    "multinomial": "One of several categories with no order: party, species",
    "gamma": "An amount above zero, mostly small but sometimes huge: cost, waiting time",
}
_ROWS = {
    "separate": "No: every row stands alone, unrelated to the others",
    "grouped": "Yes: repeated measurements, or pupils in schools, or mice in cages",
}
_SHAPES = {
    "line": "How it differs between groups, or rises and falls with other variables",
    "curve": "The curve that it follows: dose-response, kinetics, growth or decay",
    "standard-curve": "Unknown amounts, read off a standard curve",
}
# For each kind: an example, its outcome and its predictors.
_GROUPED_EXAMPLES = {
    "binomial": ("clinics", "returned", "age + wait"),
    "poisson": ("clinics", "visits", "age"),
    "ordinal": ("clinics", "rating", "age + wait"),
    "multinomial": ("clinics", "travel", "age"),
    "gamma": ("clinics", "cost", "age"),
}
_EXAMPLES = {
    LINEAR: ("swiss", "Fertility", "Education + Catholic"),
    "binomial": ("Titanic", "Survived", "Class + Sex + Age"),
    "poisson": ("warpbreaks", "breaks", "wool + tension"),
    "ordinal": _GROUPED_EXAMPLES["ordinal"],
    "multinomial": ("HairEyeColor", "Eye", "Hair"),
    "gamma": _GROUPED_EXAMPLES["gamma"],
}


@dataclass(frozen=True)
class Answers:
    kind: str
    is_grouped: bool = False
    shape: str = "line"

    @property
    def is_mixed(self) -> bool:
        return self.is_grouped and issubclass(
            kind_of(ModelSpec("y ~ (1 | g)", kind=self.kind)).model, HasGroups
        )

    @property
    def verdict(self) -> str:
        if self.shape != "line":
            return f"You need a {self.shape.replace('-', ' ')}."
        title = with_article(kinds()[self.kind].title_with(None))
        if self.is_mixed:
            return f"You need {title} mixed model, which gives each group a level of its own."
        return f"You need {title} model{', with standard errors clustered by group' * self.is_grouped}."

    def spec(self, outcome: str, predictors: str, groups: str) -> ModelSpec:
        terms = filter(None, [predictors, f"(1 | {r_name(groups)})" * self.is_mixed])
        return ModelSpec(
            f"{r_name(outcome)} ~ {' + '.join(terms) or 1}",
            kind=self.kind,
            cluster=groups if self.is_grouped and not self.is_mixed else None,
            curve=UNCHOSEN * (self.shape == "curve"),
        )

    def example(self) -> tuple[Example, ModelSpec]:
        if self.shape == "curve":
            name, spec = "Puromycin", ModelSpec("rate ~ conc + state", curve="michaelis-menten")
        elif self.shape == "standard-curve":
            name, spec = "DNase", ModelSpec("density ~ conc", curve="logistic4")
        elif self.is_grouped and self.kind == LINEAR:
            name, spec = "ChickWeight", ModelSpec("weight ~ Time * Diet + (1 + Time | Chick)")
        else:
            name, outcome, predictors = (_GROUPED_EXAMPLES if self.is_grouped else _EXAMPLES)[self.kind]
            spec = self.spec(outcome, predictors, "clinic")
        return next(each for each in EXAMPLES if each.name == name), spec


class _Question(QWidget):
    def __init__(self, text: str, answers: dict[str, str], variable: QComboBox | None = None) -> None:
        super().__init__()
        self.buttons = {name: QRadioButton(answer) for name, answer in answers.items()}
        self.group = QButtonGroup(self)
        for each in self.buttons.values():
            self.group.addButton(each)
        self.group.buttons()[0].setChecked(True)
        heading = row(label(text, bold=True), *filter(None, [variable]), STRETCH)
        self.setLayout(column(heading, *self.buttons.values(), spacing=3))

    @property
    def answer(self) -> str:
        return next(name for name, each in self.buttons.items() if each.isChecked())


class ModelGuide(Form):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench.window, TITLE, TITLE)
        self._bench, self._table = bench, bench.session.table
        variables = self._table.columns
        outcomes = [(each.name, each.name) for each in variables if each.kind is not Kind.IDENTIFIER]
        groups = [(each.name, each.name) for each in sorted(variables, key=lambda each: not each.is_text)]
        self.outcome = named(combo_box([(None, "Choose a variable…"), *outcomes]), "Variable to explain")
        self.groups = named(combo_box([(None, "Choose a variable…"), *groups]), "Variable of the groups")
        self.kind = _Question("What do you want to explain?", _OUTCOMES, self.outcome)
        self.shape = _Question("What do you want to find?", _SHAPES)
        self.rows = _Question("Do several rows belong together?", _ROWS)
        self._groups_line = holding(row(label("The person or group is named in"), self.groups, STRETCH))
        self.verdict, self.next_step = label(bold=True, wrap=True), label(faint=True, wrap=True)
        rows = column(self.rows, self._groups_line, spacing=3)
        answer = column(self.verdict, self.next_step, spacing=2)
        self.set_body(column(self.kind, self.shape, rows, STRETCH, answer, spacing=14))
        self.setMinimumWidth(600)
        self.outcome.setVisible(bool(variables))
        self.ok.setText("Build it" if variables else "Try it on an example")
        self.outcome.currentIndexChanged.connect(self._examine_outcome)
        for question in (self.kind, self.shape, self.rows):
            question.group.buttonToggled.connect(self._show_answer)
        self._show_answer()

    def _answers(self) -> Answers:
        shape = self.shape.answer if self.kind.answer == LINEAR else "line"
        return Answers(self.kind.answer, shape == "line" and self.rows.answer == "grouped", shape)

    def _examine_outcome(self) -> None:
        self.error.say("")
        if name := self.outcome.currentData():
            self._bench.session.tasks.start(
                self,
                "",
                lambda: Proposal.of(self._table, Name(name)),
                self._show_possible,
                lambda error: self.error.say(str(error)),
                owner=self,
                patience=0.03,
            )

    def _show_possible(self, proposal: Proposal) -> None:
        possible = [kind.name for kind in proposal.suitability if kind.name in _OUTCOMES]
        for name, each in self.kind.buttons.items():
            each.setEnabled(name in possible)
        self.ok.setEnabled(bool(possible))
        if possible:
            self.kind.buttons[possible[0]].setChecked(True)
        else:
            self.error.say(
                f"No model can explain {proposal.outcome.name} as it stands. Choose another variable."
            )

    def _show_answer(self) -> None:
        answers = self._answers()
        self.error.say("")
        self.shape.setVisible(answers.kind == LINEAR)
        self.rows.setVisible(answers.shape == "line")
        self._groups_line.setVisible(answers.is_grouped and bool(self._table.columns))
        self.verdict.setText(answers.verdict)
        example = answers.example()[0]
        self.next_step.setText(
            "You choose its predictors next."
            if self._table.columns
            else f"No data are open, so the example is {example.name}. {example.question}"
        )

    def submit(self) -> None:
        answers, bench = self._answers(), self._bench
        outcome, groups = self.outcome.currentData(), self.groups.currentData()
        if not self._table.columns:
            example, spec = answers.example()
            hint = f"An example. {example.question} Click OK for the results."
            self.accept()
            open_data(bench, example.path, then=lambda: GuidedBuilder(bench, spec, hint).open())
        elif outcome is None:
            self.error.say("Choose the variable that you want to explain.")
        elif answers.is_grouped and groups in (None, outcome):
            self.error.say("Choose the variable that says which person or group each row belongs to.")
        else:
            way = vocabulary()["build"].get(answers.shape)
            hint = way["hint"] if way else f"Now double-click each variable that may explain {outcome}."
            self.accept()
            GuidedBuilder(bench, answers.spec(outcome, "", groups or ""), hint).open()

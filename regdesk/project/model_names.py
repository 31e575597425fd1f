"""What a report's reader sees in place of the names that regdesk gives to models: M1, M2.1."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from regdesk.data.table import Table
from regdesk.formula.spec import ModelSpec
from regdesk.project.document import Document
from regdesk.project.hierarchy import earlier_steps
from regdesk.report.items import Item, Picture, Title, Words
from regdesk.report.publication import PublicationTable
from regdesk.results.heads import Runs
from regdesk.results.plots import Equation, Figure, Plot, Rule
from regdesk.results.styling import panels_listed
from regdesk.support.records import dataclass

_NAME = r"(?<![\w.])M\d+(?:\.\d+a*)?(?!\w|\.\w)"
_MENTION = re.compile(rf"(?P<step>Step \d+)(?:: | \()(?P<own>{_NAME})\)?|(?:\b[Mm]odel )?(?P<name>{_NAME})")
_IN_A_TITLE = re.compile(rf"(?: (?:of|for|in|from|by) |, )({_NAME})$| \(({_NAME})\)")
_OPENS_SENTENCE = re.compile(r"(^|[.?] )$")
_THE_MODEL = "the model"


@dataclass(frozen=True)
class ModelNames:
    names: dict[str, str]
    main: str = ""
    """That of the one model, or the one hierarchy's last step, which titles need not name."""

    @staticmethod
    def of(document: Document, ids: Sequence[int]) -> "ModelNames":
        """A name that the data also use, such as a mediator M1, is ambiguous and so stays."""
        reported = [spec for spec in document.models if spec.id in ids]
        steps = {spec.id: earlier_steps(document, spec) for spec in document.models}
        earlier = {step.id for each in steps.values() for step in each}
        families: list[list[ModelSpec]] = [
            family
            for spec in document.models
            for family in [[*steps[spec.id], spec]]
            if spec.id not in earlier and any(each in reported for each in family)
        ]
        taken = set(re.findall(_NAME, " ".join(_words_of(document.table))))
        names = {}
        for family in families:
            last = family[-1].name
            if not re.fullmatch(r"M\d+", last) or taken.intersection(each.name for each in family):
                continue
            model = f"Model {last[1:]}"
            if len(family) == 1:
                names[last] = _THE_MODEL if len(families) == 1 else model
            else:
                whose = f" of {model}" * (len(families) > 1)
                names |= {each.name: f"Step {place}{whose}" for place, each in enumerate(family, 1)}
        return ModelNames(names, families[0][-1].name if len(families) == 1 and names else "")

    def prose(self, text: str) -> str:
        def renamed(found: re.Match[str]) -> str:
            name = self.names.get(found["own"] or found["name"])
            if name is None:
                return found[0]
            if found["step"]:
                return name if name.startswith("Step") else f"{found['step']} ({name})"
            return name[0].upper() + name[1:] if _OPENS_SENTENCE.search(text[: found.start()]) else name

        return _MENTION.sub(renamed, text)

    def title(self, text: str) -> str:
        return self.prose(_IN_A_TITLE.sub(lambda found: found[0] * (self.main not in found.groups()), text))

    def item(self, item: Item) -> Item:
        match item:
            case Title():
                return replace(item, text=self.title(item.text))
            case Words():
                return replace(item, runs=self._runs(item.runs))
            case Picture(figure):
                return replace(item, figure=self._figure(figure), note=self._runs(item.note))
            case PublicationTable():
                columns = tuple(
                    replace(
                        each,
                        heading=self._runs(each.heading),
                        cells=list(map(self.prose, each.cells)) if each.is_text else each.cells,
                    )
                    for each in item.columns
                )
                return replace(
                    item, title=self.title(item.title), columns=columns, note=self._runs(item.note)
                )
        return item

    def _figure(self, figure: Figure) -> Figure:
        if isinstance(figure, Plot):
            return self._plot(figure)
        plots = tuple(map(self._plot, figure.plots))
        is_listed = figure.lettered and figure.styling.title is None
        return replace(
            figure, title=panels_listed(plots) if is_listed else self.title(figure.title), plots=plots
        )

    def _plot(self, plot: Plot) -> Plot:
        def lines(texts: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(text if isinstance(text, Equation) else self.prose(text) for text in texts)

        layers = (
            replace(each, label=self.prose(each.label)) if isinstance(each, Rule) else each
            for each in plot.layers
        )
        return replace(
            plot,
            title=self.title(plot.title),
            layers=tuple(layers),
            legend=lines(plot.legend),
            caption=lines(plot.caption),
            message=self.prose(plot.message),
        )

    def _runs(self, runs: Runs) -> Runs:
        return tuple((self.prose(text), italic) for text, italic in runs)


def _words_of(table: Table) -> Iterator[str]:
    for column in table.columns:
        yield from (column.name, column.label, *column.levels)

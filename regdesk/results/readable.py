"""A Result in a reader's terms. R's text and the JSON of what comes out are those of what went in."""

from dataclasses import replace

from regdesk.results.digits import typeset
from regdesk.results.heads import Head, Runs
from regdesk.results.own_text import own_text
from regdesk.results.plots import Axis, Equation, Heat, Layer, Plot, PlotGrid, Rule, Texts
from regdesk.results.result import (
    MOST_ROWS_SHOWN,
    Field,
    Layout,
    Note,
    Offer,
    Part,
    Reading,
    Result,
    ResultTable,
    Role,
    Sentence,
    Verbatim,
)
from regdesk.results.terms import Terms


def readable(result: Result) -> Result:
    # A refusal has no terms, and may say what to type.
    if own_text(result) or not result.terms.captions:
        return result
    parts = [_part(part, result.terms) for part in result.parts]
    return replace(
        result,
        title=result.terms.prose(result.title),
        parts=parts,
        method=result.terms.prose(result.method),
        terms=Terms(variables=result.terms.variables),
    )


def _part(part: Part, terms: Terms) -> Part:
    match part:
        case Note(quotes_code=True, published=str(published)):
            return replace(part, published=terms.prose(published))
        case Note(quotes_code=True) | Offer(quotes_code=True):
            return part
        case Note(text, published=published) | Reading(text, published=published):
            return replace(part, text=terms.prose(text), published=published and terms.prose(published))
        case Sentence(runs):
            return replace(part, runs=_runs(runs, terms), brief=_runs(part.brief, terms))
        case Offer(label):
            return replace(part, label=terms.prose(label))
        case Verbatim():
            return replace(part, published=terms.prose(part.published))
        case ResultTable():
            fields = tuple(_field(field, part, terms) for field in part.fields)
            return replace(part, title=terms.prose(part.title), fields=fields, note=_runs(part.note, terms))
        case Plot():
            return readable_plot(part, terms)
        case PlotGrid():
            plots = tuple(readable_plot(plot, terms) for plot in part.plots)
            return replace(part, title=terms.prose(part.title), plots=plots)
    return part


def _runs(runs: Runs, terms: Terms) -> Runs:
    """Italics are statistical symbols."""
    return tuple((text if italic else terms.prose(text), italic) for text, italic in runs)


def _field(field: Field, table: ResultTable, terms: Terms) -> Field:
    if field.heading is None:
        return field
    if isinstance(field.heading, Head):
        field = replace(
            field, heading=replace(field.heading, published=_runs(field.heading.published, terms))
        )
    elif (caption := terms.label(field.heading)) != field.heading:
        field = replace(field, heading=Head(field.heading, ((caption, False),)))
    # The rows of the data go by the user's names for them, and a paper's table may bring its own.
    if (
        field.role not in (Role.LABEL, Role.TEXT)
        or table.rows is not None
        or (table.layout is Layout.PAPER and field.published)
    ):
        return field
    texts = list(field.published or field.values[:MOST_ROWS_SHOWN])
    put = terms.term if field.key == "term" else terms.label
    captions = [put(text) if isinstance(text, str) else text for text in texts]
    return field if captions == texts else replace(field, published=captions)


def readable_plot(plot: Plot, terms: Terms) -> Plot:
    def axis(old: Axis) -> Axis:
        return replace(old, label=terms.term(old.label), categories=tuple(map(terms.label, old.categories)))

    def lines(texts: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(text if isinstance(text, Equation) else terms.prose(text) for text in texts)

    return replace(
        plot,
        title=terms.label(plot.title),
        x=axis(plot.x),
        y=axis(plot.y),
        layers=tuple(_layer(layer, terms) for layer in plot.layers),
        legend=tuple(map(terms.label, plot.legend)),
        legend_title=terms.term(plot.legend_title),
        message=terms.prose(plot.message),
        caption=lines(plot.caption),
        legend_notes=lines(plot.legend_notes),
        as_made=plot.as_made or plot,
    )


def _layer(layer: Layer, terms: Terms) -> Layer:
    match layer:
        case Rule():
            return replace(layer, label=terms.label(layer.label))
        case Heat():
            return replace(layer, texts={cell: typeset(text) for cell, text in layer.texts.items()})
        case Texts():
            return replace(layer, texts=tuple(map(terms.label, layer.texts)))
    return layer

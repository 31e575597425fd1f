"""APA tables, and their views as HTML, text, LaTeX and Word."""

import io
from dataclasses import replace

import docx
import numpy as np
import pytest
from bs4 import BeautifulSoup

from regdesk.data.table import Table
from regdesk.formula.spec import ModelSpec
from regdesk.report.html_view import Drawing, html_page, table_html
from regdesk.report.items import Style, capped, report_items
from regdesk.report.pages import Cover
from regdesk.report.plain_text import items_text, latex, tab_separated
from regdesk.report.publication import plain, publication_table
from regdesk.report.r_text import result_text, table_lines
from regdesk.report.word import word_document
from regdesk.results.plots import PlotGrid, message_plot
from regdesk.results.result import Field, Layout, Note, RCall, Reading, Result, ResultTable, Role
from tests.helpers.models import HAPPINESS, REFERENCE, analyse, case, table_of, textbook

APA = Style(publication=True)


def coefficients(table, formula):
    return publication_table(analyse("summary", table, formula).tables["coefficients"])


def awkward_results():
    table = case("markup-in-names.csv")
    return [
        analyse("heading", table, text="<h1>One</h1>\x01"),
        analyse("summary", table, "`a<b & c` ~ 0 + `if` + group"),
        analyse("describe", table, variables=table.names, plots=False),
    ]


def test_the_textbook_coefficients_are_rounded_as_apa_asks():
    table = coefficients(textbook(), HAPPINESS)
    assert [plain(column.heading) for column in table.columns] == ["Term", "b", "SE", "t", "p"]
    assert table.rows[1:3] == [
        ("lgdp", "0.328", "0.214", "1.53", ".128"),
        ("support", "3.787", "0.612", "6.19", "< .001"),
    ]


def test_a_tiny_slope_is_not_rounded_to_zero_and_an_aliased_one_is_a_dash():
    assert coefficients(case("huge-scale.csv"), "y ~ x").rows[1][1] == "−3.00\u00a0×\u00a010⁻¹³"
    assert coefficients(case("unix-time.csv"), "temp ~ time").rows[1][1] == "−0.004240"
    assert coefficients(case("dependent-columns.csv"), "yield ~ dose + mass + total").rows[-1] == (
        "total",
        *"————",
    )


def test_a_comparison_still_says_which_model_is_which():
    result = analyse("compare", case("clean.csv"), REFERENCE, "yield ~ dose + mass")
    assert "Step 1: M2" in items_text(report_items([result], APA))
    result = replace(result, hidden={"table:anova": False})
    assert "M2: yield ~ dose + mass\nM1: " in items_text(report_items([result], APA))
    assert [row[0] for row in publication_table(result.tables["anova"]).rows] == ["M2", "M1"]


def headings(result, name):
    return [plain(column.heading) for column in publication_table(result.tables[name]).columns]


def test_rs_headings_get_apa_wording():
    table = case("clean.csv")
    assert headings(analyse("standardized", table, REFERENCE), "coefficients")[1] == "β"
    assert headings(analyse("slopes", table, "yield ~ dose * group"), "slopes")[:2] == ["group", "Slope"]
    assert headings(analyse("bootstrap", table, REFERENCE, reps=200), "coefficients")[-3:] == [
        "Bootstrap SE",
        "Bootstrap CI lower",
        "Bootstrap CI upper",
    ]


def test_a_variable_named_like_one_of_rs_headings_keeps_its_name():
    clean = case("clean.csv")
    names = {"yield": "y", "dose": "fit", "mass": "sd"}
    table = Table.of(replace(clean[old], name=new) for old, new in names.items())
    assert headings(analyse("predict", table, "y ~ fit + sd"), "held") == ["Row", "fit", "sd"]
    assert headings(analyse("correlations", table, variables=table.names), "matrix") == [
        "Variable",
        *table.names,
    ]


def test_models_side_by_side_share_their_decimals():
    result = analyse("compare", textbook(), HAPPINESS, "happiness ~ lgdp")
    columns = publication_table(result.tables["side.by.side"]).columns
    cells = [cell for c in columns if c.field.role is Role.ESTIMATE for cell in c.cells if cell != "—"]
    assert {len(cell.partition(".")[2]) for cell in cells} == {3}


def test_a_figure_has_its_title_above_it_and_a_table_its_note_below():
    table = ResultTable("t", "T", (Field("x", "x", [1.0]),))
    result = Result("R", [table, Note("Mind."), replace(message_plot("m"), title="Shape")])
    drawn = []
    page = html_page("t", [result], APA, lambda figure: drawn.append(figure.title) or Drawing(b"", 1, 1))
    assert "<i>Note.</i> Mind." in page
    assert "<b>Figure 1</b><br><i>Shape</i>" in page
    assert drawn == [""]


def test_html_holds_rs_text_exactly():
    result = analyse("summary", case("clean.csv"), REFERENCE)
    page = BeautifulSoup(html_page("t", [result]), "html.parser")
    assert page.pre.text == "\n" + result_text(result, ()).removesuffix("\n")


def test_names_stay_text_in_html_and_word():
    for style in (Style(), APA):
        page = BeautifulSoup(html_page("<i>", awkward_results(), style), "html.parser")
        assert page.h1.text.startswith("<h1>One</h1>")
        assert all(text in page.text for text in ("a<b & c", "<b>low</b>", "=1+1"))
    document = docx.Document(
        io.BytesIO(word_document(Cover("t"), report_items(awkward_results(), APA), None))
    )
    assert (document.paragraphs[0].style.name, document.paragraphs[0].text) == ("Heading 1", "<h1>One</h1> ")
    cells = {cell.text for table in document.tables for row in table.rows for cell in row.cells}
    assert {"a<b & c", "if", "group: <b>low</b>", "group: =1+1", "< .001"} <= cells
    assert [p.text.split("\n")[0] for p in document.paragraphs if p.text.startswith("Table")] == [
        f"Table {n}" for n in range(1, 4)
    ]


def test_word_keeps_a_number_with_its_sign():
    content = word_document(Cover("t"), report_items([Result("T", [Reading("From -0.5 up")])], APA), None)
    paragraph = docx.Document(io.BytesIO(content)).paragraphs[1]
    assert paragraph.text == "From -0.5 up" and "noBreakHyphen" in paragraph._p.xml


def test_a_table_for_spreadsheets_marks_its_text_and_carries_every_digit():
    fields = (Field("term", "", ["=1+1", "a\tb_%"], Role.LABEL), Field("x", "x", [1 / 3, -2.5]))
    table = publication_table(ResultTable("t", "R & D", fields))
    name, number, *_ = BeautifulSoup(table_html(table), "html.parser").find_all("td")
    assert (name.text, number.text, float(number["x:num"])) == ("=1+1", "0.33", 1 / 3)
    assert "mso-number-format:'\\@'" in name["style"]
    assert tab_separated(table) == "Term\tx\n=1+1\t0.33\na b_%\t-2.50\n"
    assert "\\caption{R \\& D}" in latex(table)
    assert "a b\\_\\% & $-$2.50 \\\\" in latex(table)


def test_a_wide_table_continues_with_its_row_names():
    fields = (Field("term", "", ["a"], Role.LABEL), *(Field(f"v{n}", f"v{n}", [1000.5]) for n in range(30)))
    panels = publication_table(ResultTable("t", "Wide", fields)).panels()
    assert len(panels) > 2
    assert {panel.rows[0][0] for panel in panels} == {"a"}
    assert [c.field.key for panel in panels for c in panel.columns[1:]] == [f"v{n}" for n in range(30)]


def test_long_r_calls_fold_and_huge_grids_are_capped():
    text = items_text(report_items([Result("T", [RCall("a\nb\nc"), RCall("d\ne\nf\ng")])], Style()))
    assert text.endswith("> a\n> b\n> c\n> d\n+   # 3 more lines, in the exported R script\n")
    plots = tuple(message_plot(str(n)) for n in range(2500))
    matrix = capped(PlotGrid("Matrix", plots, 50, shared_axes=True))
    assert (matrix.title, matrix.plots[12].message) == ("Matrix (first 144 of 2,500 panels)", "50")


def test_an_underflowed_p_value_is_never_printed_as_zero():
    table = ResultTable(
        "t", "T", (Field("p.value", "p", np.array([0, 0.25]), Role.P_VALUE),), Layout.MIXED_UNITS
    )
    assert [line.strip() for line in table_lines(table)] == ["p", "< 2.2e-16", "0.25"]


@pytest.mark.parametrize(
    ("name", "table"), [("null-test", "test"), ("bootstrap", "joint"), ("correct-model", "estimates")]
)
def test_headings_of_resampling_are_words_and_not_names_from_r(name, table):
    result = analyse(name, case("clean.csv"), "yield ~ dose + mass", reps=50, seed=1)
    assert not any("." in plain(column.heading) for column in publication_table(result.tables[table]).columns)


def test_a_variable_named_like_a_statistic_keeps_its_name():
    table = table_of(Deviance=[1, 3, 2, 5, 4], SE=[2, 1, 4, 3, 7])
    matrix = analyse("correlations", table, "Deviance ~ SE").tables["matrix"]
    headings = [column.heading for column in publication_table(matrix).columns]
    assert headings[1:] == [(("Deviance", False),), (("SE", False),)]


def test_the_few_residuals_of_a_tiny_model_are_labelled_by_row():
    result = analyse("summary", table_of(y=[1, 3, 2, 6], x=[1, 2, 3, 4]), ModelSpec("y ~ x", kind="poisson"))
    assert list(publication_table(result.tables["residuals.by.row"]).columns[0].cells) == ["1", "2", "3", "4"]

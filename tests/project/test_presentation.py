"""The user's titles, digits and hidden parts last, and reach every export."""

from dataclasses import replace

import docx
import pytest

from regdesk.formula.spec import ModelSpec
from regdesk.project.document import Document
from regdesk.project.edits.variables import with_variable_renamed
from regdesk.project.exports import Artist, current_results, export_report
from regdesk.project.presentation import Look, Presentation
from regdesk.project.results import context_for
from regdesk.report.items import Style, report_items
from regdesk.report.plain_text import items_text
from regdesk.results.digits import Digits
from tests.analyses.test_readable import study
from tests.helpers.models import REFERENCE, case

APA, R_TEXT = Style(publication=True), Style()
OWN = Presentation(
    {
        "table:regression": Look("Effects of log(mass) - 1", digits=Digits(3, True)),
        "sentence:term": Look(hidden=True),
    },
    {"table:regression": {"beta": Look(hidden=True), "estimate": Look("Slope")}},
)


def report(document, style=APA):
    return items_text(report_items(current_results(document, context_for(document)), style))


def presented(presentation, analysis="summary", **options):
    document = Document(case("clean.csv")).with_new_model(ModelSpec(REFERENCE), ())
    document = document.with_new_block(analysis, {"model": 1, **options})
    return document.with_block(replace(document.blocks[0], presentation=presentation))


@pytest.mark.parametrize("suffix", ["docx", "html", "txt"])
def test_every_export_has_the_users_choices(suffix, tmp_path):
    document, path = presented(OWN), tmp_path / f"report.{suffix}"
    context = context_for(document)
    export_report(document, current_results(document, context), context, path, APA, Artist(None, None))
    text = docx.Document(path).element.xml if suffix == "docx" else path.read_text(encoding="utf-8")
    assert all(each in text for each in ("Effects of log(mass) - 1", "Slope", "0.00460", "1.72"))
    assert not any(each in text for each in ("In the model of", "β", "Regression of"))


def test_they_survive_a_change_of_predictors_and_titles_go_with_the_outcome():
    document = presented(OWN)
    smaller = document.with_model(replace(document.models[0], formula="yield ~ mass"))
    assert "Effects of log(mass) - 1" in report(smaller) and "In the model of" not in report(smaller)
    other = document.with_model(replace(document.models[0], formula="dose ~ mass"))
    assert "Regression of dose" in report(other) and "In the model of" not in report(other)


def test_a_column_of_a_variable_keeps_its_title_when_that_is_renamed():
    document = presented(Presentation(columns={"table:means": {"group": Look("Arm")}}), "means")
    assert "Arm " in report(with_variable_renamed(document, "group", "treatment"))


def test_the_projects_digits_give_way_to_a_tables_and_spare_p_values():
    text = report(replace(presented(Presentation()), digits=Digits(1)))
    assert "[1.6, 1.9]" in text and " .003" in text
    assert "[1.56, 1.88]" in report(replace(presented(OWN), digits=Digits(1)))


def test_a_replaced_table_can_be_brought_back_and_a_figure_hidden():
    assert "Model fit" not in report(presented(Presentation()))
    assert "Model fit" in report(presented(Presentation({"table:fit": Look(hidden=False)})))
    assert "[Figure" in report(presented(Presentation(), "standardized"))
    assert "[Figure" not in report(presented(Presentation({"figure:0": Look(hidden=True)}), "standardized"))


def test_titles_and_digits_leave_rs_text_alone():
    look = Presentation(
        {"table:coefficients": Look("Mine", digits=Digits(1))},
        {"table:coefficients": OWN.columns["table:regression"]},
    )
    assert report(presented(look), R_TEXT) == report(presented(Presentation()), R_TEXT)


@pytest.mark.parametrize(("style", "once"), [(R_TEXT, "ratios(M1"), (APA, "Odds ratio")])
def test_a_new_model_shows_its_odds_ratios_once(style, once):
    document = Document(study("binomial")).with_new_model(ModelSpec("out_come ~ sx", "M1", kind="binomial"))
    assert report(document, style).count(once) == 1

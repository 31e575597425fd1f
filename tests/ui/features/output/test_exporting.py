"""Reports and plots leaving the window: as files, on the clipboard and to a printer."""

import base64
import re
import shutil
import subprocess
import threading
import xml.etree.ElementTree as ElementTree
import zipfile
from types import SimpleNamespace

import numpy as np
import pytest
from PySide6 import QtPrintSupport
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor, QImage, QPdfWriter
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QLineEdit, QMenu

from regdesk.cli.main import main
from regdesk.formula.spec import ModelSpec
from regdesk.project.document import Document
from regdesk.project.exports import current_results
from regdesk.project.file import save_project
from regdesk.results.plots import Axis, Plot, Points
from regdesk.ui.features.output import exporting
from regdesk.ui.features.output.drawing import report_drawing
from regdesk.ui.features.output.exporting import export_to
from regdesk.ui.shell import live_results
from regdesk.ui.widgets.theme import LIGHT, choose_theme
from tests.helpers.figures import fill_in
from tests.helpers.models import REFERENCE, case
from tests.helpers.output import pick, right_click, show
from tests.helpers.paths import skip_unless
from tests.helpers.reports import moderation


@pytest.fixture
def line_far_from_zero(user):
    """A fitted line at x near 1.7e9, which a careless export loses, under the dark theme."""
    choose_theme("dark")
    show(user, Document(case("unix-time.csv")).with_new_block("scatter", {"x": "time", "y": "temp"}))
    yield
    choose_theme("light")


def save_as(user, path):
    dialog = user.dialog(QFileDialog)
    user.type(dialog.findChild(QLineEdit, "fileNameEdit"), str(path))
    dialog.accept()
    user.wait()
    return path


def select(box, value):
    box.setCurrentIndex(box.findData(value))


def export(user, path):
    user.press("Export report")
    select(user.dialog().format, path.suffix[1:])
    user.press("Export…")
    return save_as(user, path)


def poppler(*words):
    skip_unless(shutil.which(words[0]), "needs poppler")
    return subprocess.run(list(map(str, words)), capture_output=True, check=True).stdout


def check_white_with_the_line(content):
    image = QImage.fromData(content).convertToFormat(QImage.Format.Format_RGBX8888)
    pixels = (
        np.frombuffer(image.constBits(), np.uint8)
        .reshape(image.height(), image.width(), 4)[..., :3]
        .astype(int)
    )
    assert (pixels == 255).all(axis=2).mean() > 0.7
    on_line = np.abs(pixels - QColor(LIGHT.fit).getRgb()[:3]).sum(axis=2) < 90
    assert on_line.any(axis=0).mean() > 0.5


def test_the_fitted_line_shows_on_white_in_every_report(user, line_far_from_zero, tmp_path):
    page = export(user, tmp_path / "r.html").read_text(encoding="utf-8")
    assert "Exported “r.html”" in user.window.banner.message.text()
    assert not re.search(r'(src|href)="(?!data:)', page)
    check_white_with_the_line(base64.b64decode(re.search(r'base64,([^"]+)', page)[1]))
    with zipfile.ZipFile(export(user, tmp_path / "r.docx")) as word:
        check_white_with_the_line(word.read("word/media/image1.png"))
    check_white_with_the_line(
        poppler("pdftoppm", "-png", "-singlefile", "-r", 100, export(user, tmp_path / "r.pdf"))
    )


@pytest.mark.parametrize("suffix", ["png", "tif", "svg", "pdf"])
def test_a_plot_is_saved_at_the_chosen_size_with_its_own_labels(user, line_far_from_zero, tmp_path, suffix):
    pick(user, right_click(user, QPoint(200, 200)), "Change plot")
    fill_in(user, "Title", {"Title": "a<b & c"})
    user.press("OK")
    pick(user, right_click(user, QPoint(200, 200)), "Save plot")
    form = user.dialog()
    select(form.format, suffix)
    for field, text in ((form.across, "12.7"), (form.up, "7.6"), (form.dpi, "200")):
        user.type(field, text)
    user.press("Save…")
    path = save_as(user, tmp_path / f"plot.{suffix}")
    if suffix == "pdf":
        assert b"a<b & c" in poppler("pdftotext", path, "-").replace(b"\t", b" ")
        assert re.search(rb"360 x 21[56]", poppler("pdfinfo", path))
        check_white_with_the_line(poppler("pdftoppm", "-png", "-singlefile", path))
        return
    check_white_with_the_line(path.read_bytes())
    if suffix == "svg":
        assert "a<b & c" in [
            each.text for each in ElementTree.parse(path).iter() if each.tag.endswith("}text")
        ]
    else:
        image = QImage(str(path))
        assert (image.width(), round(image.dotsPerMeterX() * 0.0254)) == (1000, 200)


def test_saving_remembers_its_settings_but_a_presets_width_comes_first(user, line_far_from_zero, tmp_path):
    def opened():
        pick(user, right_click(user, QPoint(200, 200)), "Save plot")
        return user.dialog()

    form = opened()
    select(form.format, "tif")
    user.type(form.across, "10")
    user.type(form.dpi, "254")
    user.press("Save…")
    content = save_as(user, tmp_path / "plot.tiff").read_bytes()
    assert content[:4] == b"II*\0" and QImage.fromData(content).width() == 1000
    form = opened()
    assert (form.format.currentData(), form.across.value(), form.dpi.value()) == ("tif", 10, 254)
    user.press("Cancel")
    pick(user, right_click(user, QPoint(200, 200)), "Change plot")
    fill_in(user, "Look", {"Preset": "Journal, one column"})
    user.press("OK")
    assert opened().across.value() == 8.5


def test_a_docks_plot_is_copied_and_pinned(user):
    show(user, Document(case("clean.csv")).with_new_model(ModelSpec(REFERENCE), ()))
    view = user.bench.docks["plot-residuals"].widget()
    for title in ("Copy plot", "Add to the output"):
        user.press("Copy, save or add to the output", view)
        pick(user, next(menu for menu in view.findChildren(QMenu) if menu.isVisible()), title)
    assert QApplication.clipboard().image().width() == 1875
    assert "Residuals against fitted for M1" in user.output


def test_an_export_never_holds_a_stale_result(user, tmp_path, monkeypatch):
    show(user, Document(case("clean.csv")).with_new_model(ModelSpec(REFERENCE)))
    go, compute = threading.Event(), live_results.compute_block
    monkeypatch.setattr(live_results, "compute_block", lambda *given: go.wait(30) and compute(*given))
    edited = threading.Event()
    user.session.edit(
        "Edit", lambda document: edited.wait(30) and document.with_model(ModelSpec("yield ~ mass"))
    )
    export_to(user.bench, tmp_path / "r.txt", user.output_pane.report_style)
    edited.set()
    user.qtbot.waitUntil((tmp_path / "r.txt").exists)
    go.set()
    text = (tmp_path / "r.txt").read_text(encoding="utf-8")
    assert "yield ~ mass" in text and "dose" not in text


def test_an_empty_report_is_refused_and_a_script_is_not(user, tmp_path):
    show(user, Document(case("clean.csv")))
    user.press("Export report")
    user.press("Export…")
    assert "no results" in user.dialog().error.text()
    user.press("Cancel")
    assert "read.csv" in export(user, tmp_path / "s.R").read_text(encoding="utf-8")
    assert "s-data-for-R.csv" in user.window.banner.message.text()


def test_printing_paints_the_report(user, tmp_path, monkeypatch):
    class Printer(QPdfWriter):
        """Stands in for the system's printers, which a test must not reach."""

        PrinterMode = QtPrintSupport.QPrinter.PrinterMode
        setDocName = QPdfWriter.setTitle

        def __init__(self, mode):
            super().__init__(str(tmp_path / "paper.pdf"))
            self.setFullPage = lambda whole: None
            self.outputFileName = lambda: str(tmp_path / "paper.pdf")

    class Dialog(QDialog):
        PrintDialogOption = QtPrintSupport.QPrintDialog.PrintDialogOption

        def __init__(self, printer, parent):
            super().__init__(parent)
            self.setOption = lambda option, on: None

    monkeypatch.setattr(QtPrintSupport, "QPrinter", Printer)
    monkeypatch.setattr(QtPrintSupport, "QPrintDialog", Dialog)
    show(user, Document(case("markup-in-names.csv")).with_new_model(ModelSpec("`a<b & c` ~ 0 + group")))
    user.choose("File", "Print")
    user.dialog().accept()
    user.wait()
    assert b"group<b>low</b>" in poppler("pdftotext", tmp_path / "paper.pdf", "-")
    assert user.bench.window.banner.message.text() == "Printed to “paper.pdf”."


def test_with_no_printer_windows_gets_a_message_and_the_way_to_a_pdf(user, monkeypatch):
    monkeypatch.setattr(exporting, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(QtPrintSupport, "QPrinterInfo", SimpleNamespace(availablePrinterNames=list))
    show(user, Document(case("clean.csv")).with_new_model(ModelSpec("yield ~ dose")))
    user.choose("File", "Print")
    assert "No printer is installed" in user.window.banner.message.text()
    user.press("Export report…", user.window.banner)
    assert user.dialog().format.currentData() == "pdf"


def test_an_axis_label_goes_when_its_variable_does(user):
    show(user, Document(case("clean.csv")).with_new_block("scatter", {"x": "dose", "y": "yield"}))
    pick(user, right_click(user, QPoint(200, 200)), "Change plot")
    fill_in(user, "X axis", {"Axis title": "Dose (mg)"})
    fill_in(user, "Y axis", {"Axis title": "Yield (t)"})
    fill_in(user, "Title", {"Title": "Yield by dose"})
    user.press("OK")
    user.press("Edit this block")
    select(user.dialog().editors["x"].widget, "mass")
    user.press("OK")
    (plot,) = current_results(user.session.document, user.session.context)[0].figures
    assert (plot.x.label, plot.y.label) == ("mass", "Yield (t)")
    assert plot.title.startswith("yield against mass")


def outline_line(form, beginning):
    (item,) = form.outline.findItems(beginning, Qt.MatchFlag.MatchStartsWith | Qt.MatchFlag.MatchRecursive)
    return item


def test_three_steps_and_a_moderation_plot_fit_three_pages_in_pdf_and_word(user, tmp_path):
    document = moderation()
    show(user, document.with_new_block("slopes", {"model": document.models[-1].id}))
    assert re.search(rb"Pages: +[23]\n", poppler("pdfinfo", export(user, tmp_path / "r.pdf")))
    word = export(user, tmp_path / "word.docx")
    skip_unless(shutil.which("soffice"), "needs LibreOffice")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "pdf", "--outdir", tmp_path, word]
    subprocess.run(command, capture_output=True, check=True)
    assert re.search(rb"Pages: +[23]\n", poppler("pdfinfo", tmp_path / "word.pdf"))


def test_the_forms_choices_are_previewed_remembered_and_followed_by_the_command_line(user, tmp_path):
    show(user, moderation())
    user.press("Export report")
    form = user.dialog()
    user.wait()
    assert form.preview.count.text().startswith("2 pages")
    for suffix, text in (("pdf", "2 pages."), ("docx", "2 pages as a PDF. Word may break them elsewhere.")):
        form.format.setCurrentIndex(form.format.findData(suffix))
        assert form.preview.count.text() == text
    assert outline_line(form, "Summary of M1.1").checkState(0) == Qt.CheckState.Unchecked
    user.press("Everything")
    user.wait()
    assert int(form.preview.count.text().split()[0]) > 3
    user.press("What a reader needs")
    user.wait()
    form.outline.setCurrentItem(outline_line(form, "Interaction plot"))
    QTest.keyClick(form.outline, Qt.Key.Key_Space)
    user.type(form.title, "Stress at work")
    user.type(form.authors, "A. Student")
    select(form.paper, "Letter")
    select(form.format, "pdf")
    user.press("Export…")
    pdf = save_as(user, tmp_path / "r.pdf")
    text = poppler("pdftotext", pdf, "-")
    assert b"Stress at work A. Student" in b" ".join(text.split()) and b"Figure" not in text
    assert b"612 x 792" in poppler("pdfinfo", pdf)
    save_project(user.session.document, tmp_path / "p.regdesk", "")
    assert main(["export", str(tmp_path / "p.regdesk"), str(tmp_path / "c.pdf")]) == 0
    assert poppler("pdftotext", tmp_path / "c.pdf", "-") == text
    assert main(["export", str(tmp_path / "p.regdesk"), str(tmp_path / "c.txt"), "--everything"]) == 0
    assert "Summary of M1.1" in (tmp_path / "c.txt").read_text(encoding="utf-8")
    user.press("Export report")
    user.wait()
    assert user.dialog().title.text() == "Stress at work"
    assert outline_line(user.dialog(), "Interaction plot").checkState(0) == Qt.CheckState.Unchecked


@pytest.mark.parametrize(("points", "has_vectors"), [(50, True), (5000, False)])
def test_a_report_draws_a_cloud_of_points_as_a_picture_only(qapp, points, has_vectors):
    x = np.linspace(0, 1, points)
    drawing = report_drawing(Plot("Cloud", Axis(), Axis(), (Points(x, x),)))
    assert (drawing.png[1:4], bool(drawing.svg)) == (b"PNG", has_vectors)

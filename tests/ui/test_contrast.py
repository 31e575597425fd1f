"""Text, edges and small pictures stand out from their ground, by WCAG's measure of contrast."""

import numpy as np
import pytest
from PySide6.QtGui import QColor, QImage, QPalette
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QCheckBox,
    QComboBox,
    QLineEdit,
    QListWidget,
    QMenu,
    QPlainTextEdit,
    QRadioButton,
    QSpinBox,
)

from regdesk.ui.widgets.basics import column, holding
from regdesk.ui.widgets.rich_field import RichLine
from regdesk.ui.widgets.theme import DARK, LIGHT, choose_theme

FOR_TEXT, FOR_SHAPES = 4.5, 3


def luminance(colour):
    channels = np.array(QColor(colour).getRgbF()[:3])
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]


def contrast(one, other):
    darker, lighter = sorted(map(luminance, (one, other)))
    return (lighter + 0.05) / (darker + 0.05)


def strongest(image, ground):
    pixels = {image.pixel(x, y) for x in range(image.width()) for y in range(image.height())}
    return max(contrast(QColor(pixel), ground) for pixel in pixels)


def as_seen(widget):
    return (
        widget.window()
        .grab(widget.rect().translated(widget.mapTo(widget.window(), widget.rect().topLeft())))
        .toImage()
    )


@pytest.fixture
def dark(user):
    choose_theme("dark")
    yield user
    choose_theme("light")


@pytest.mark.parametrize("colours", [LIGHT, DARK])
def test_every_ink_can_be_read_on_every_ground(colours):
    for ink in (colours.text, colours.faint, colours.accent, colours.alert):
        for ground in (colours.window, colours.paper, colours.stripe, colours.note, colours.reading):
            assert contrast(ink, ground) >= FOR_TEXT, (ink, ground)


def test_controls_have_edges_in_the_dark(dark, qtbot):
    kinds = (QCheckBox, QRadioButton, QLineEdit, QComboBox, QSpinBox, QListWidget, QPlainTextEdit, RichLine)
    controls = [kind() for kind in kinds]
    qtbot.addWidget(form := holding(column(*controls, margin=8)))
    form.setFocus()
    form.show()
    for control in controls:
        edge = as_seen(control).copy(0, 0, 12, control.height())
        assert strongest(edge, DARK.window) >= FOR_SHAPES, type(control)
    menu = QMenu(form)
    menu.addAction("Entry")
    assert strongest(menu.grab().toImage().copy(0, 0, 1, 10), DARK.paper) >= FOR_SHAPES


@pytest.mark.parametrize("name", ["light", "dark"])
def test_the_buttons_of_panes_and_the_file_chooser(dark, name):
    choose_theme(name)
    ground = (DARK if name == "dark" else LIGHT).window
    dark.press("swiss")
    dock = dark.bench.docks["variables"]
    dark.choose("View", "Reset the layout")
    dark.choose("File", "Open…")
    buttons = [dock.findChild(QAbstractButton, f"qt_dockwidget_{each}button") for each in ("float", "close")]
    buttons.append(dark.dialog().findChild(QAbstractButton, "toParentButton"))
    for button in buttons:
        assert strongest(as_seen(button), ground) >= FOR_SHAPES, button.objectName()


def test_the_pale_colour_of_edges_fills_nothing_and_leaves_with_the_dark(dark):
    dark.press("swiss")
    dark.build("Fertility ~ Education")
    dark.choose("Data", "Compute")
    (box := dark.dialog().way).showPopup()
    for screen in (dark.window, dark.dialog(), box.view().window()):
        image = screen.grab().toImage().convertToFormat(QImage.Format.Format_Grayscale8)
        assert np.mean(np.asarray(image.constBits()) > 128) < 0.2, screen
    box.hidePopup()
    choose_theme("light")
    assert QApplication.palette(QLineEdit()).color(QPalette.ColorRole.Window) == QColor(LIGHT.window)

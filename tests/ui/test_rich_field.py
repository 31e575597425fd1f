import pytest
from PySide6.QtWidgets import QToolButton

from regdesk.results.figure_style import Span
from regdesk.ui.widgets.rich_field import RichField
from tests.helpers import mouse


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("Italic", {"italic": True}),
        ("Subscript", {"script": "lowered"}),
        ("Superscript", {"script": "raised"}),
    ],
)
def test_each_button_shapes_the_selection_and_a_second_click_undoes_it(qtbot, name, shape):
    qtbot.addWidget(field := RichField("Title", (Span("max"),)))
    field.show()
    field.line.selectAll()
    (button,) = (each for each in field.findChildren(QToolButton) if each.accessibleName() == name)
    mouse.click(button)
    assert field.text() == (Span("max", **shape),)
    mouse.click(button)
    assert field.text() == (Span("max"),)

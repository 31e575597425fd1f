"""The copy of the results that a project holds for people without regdesk."""

from collections.abc import Callable

from regdesk.project.document import Block
from regdesk.project.results import labelled, title_of
from regdesk.report.html_view import Drawing, html_page
from regdesk.report.items import Style
from regdesk.results.plots import Figure
from regdesk.results.result import Note, Result
from regdesk.support.errors import explain_fault
from regdesk.support.progress import Cancelled, checkpoint
from regdesk.ui.features.output.drawing import png_drawing
from regdesk.ui.shell.session import Session

_DPI = 96
_UNFINISHED = "This was still being worked out when the project was saved. Open it in regdesk to see it."


def results_page(session: Session, title: str, style: Style) -> Callable[[], str]:
    """A function that renders the page off the GUI thread.

    Saving neither waits for a slow result nor fails if the page does.
    """
    document = session.document
    standing = [(_as_it_stands(session, block), block) for block in document.blocks]

    def page() -> str:
        try:
            results = [
                labelled(result, block, document.digits, document.figure_look) for result, block in standing
            ]
            return html_page(title, results, style, _draw)
        except Cancelled:
            raise
        except Exception as error:
            explain_fault(error)
            return ""

    return page


def _draw(figure: Figure) -> Drawing:
    checkpoint()
    return png_drawing(figure, _DPI)


def _as_it_stands(session: Session, block: Block) -> Result:
    computed = session.results.latest(block.id)
    if computed is None or not session.results.is_current(block.id):
        return Result(title_of(block), [Note(_UNFINISHED)])
    return computed.result

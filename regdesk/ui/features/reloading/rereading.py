"""Running the project again on a file, after asking about whatever that would lose."""

from functools import partial
from pathlib import Path

from regdesk.data.readers import Imported
from regdesk.project.document import Document
from regdesk.project.edits.refilling import Reloaded
from regdesk.project.edits.reloading import reloaded
from regdesk.support.errors import UserError
from regdesk.ui.features.importing.flow import file_filters, import_data
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.dialogs import ask, choose_file, tell

_MOST_LOSSES = 8


def use_another_file(bench: Workbench) -> None:
    def read(path: Path) -> None:
        source = bench.session.document.source
        # The range that held the old data may cut the new short.
        reread(bench, preview=bool(source and source.options.range), other_path=path.absolute())

    choose_file(bench.window, "Use another data file", file_filters(), read)


def reread(bench: Workbench, preview: bool = False, other_path: Path | None = None) -> None:
    session, window, source = bench.session, bench.window, bench.session.document.source
    path, history = other_path or Path(source.path if source else ""), session.history
    step, verb, news = (
        ("Use another data file", "Use it", "Now using") if other_path else ("Reload", "Reload", "Reloaded")
    )

    def refuse(error: UserError) -> None:
        tell(window, f"The file cannot be {'used' if other_path else 'reloaded'}", str(error))

    def weigh(new: Imported) -> None:
        if session.history is history:
            document = session.document
            work = partial(reloaded, document, new.table, new.options, new.notices, new.stamp, other_path)
            session.tasks.start("reload", "Reloading", work, partial(confirm, new, document), refuse)

    def confirm(imported: Imported, before: Document, plan: Reloaded) -> None:
        def take() -> None:
            if session.document is not before:
                weigh(imported)
                return
            text = " ".join([f"{news} “{path.name}”.", *plan.notices, *imported.notices[:2]])
            done = partial(window.banner.inform, text, holds=lambda: session.document is not before)
            session.edit(step, lambda now: plan.document if now is before else now, done)

        if not plan.losses:
            take()
            return
        shown, hidden = plan.losses[:_MOST_LOSSES], plan.losses[_MOST_LOSSES:]
        more = [f"Show Details has {len(hidden):,} more."] * bool(hidden)
        text = "\n\n".join([*shown, *more, "Undo brings everything back."])
        ask(window, f"{step}: {path.name}", text, {f"{verb} anyway": take}).setDetailedText(
            "\n\n".join(hidden)
        )

    import_data(window, session.tasks, path, weigh, source.options if source else None, preview)

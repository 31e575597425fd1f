"""One edit of each kind, steered by a number and a text."""

import numpy as np

from regdesk.data.column import Kind
from regdesk.data.convention import Convention
from regdesk.formula.deparse import r_name
from regdesk.formula.spec import ModelSpec
from regdesk.project.document import Filter
from regdesk.project.edits import cells, rows, variables

TEXTS = ["", "1.5", "-0", "1e300", "999", "a", "A", "2024-02-29", "<b>é", "y", "two words"]


def edited(document, kind, number, text):
    table = document.table
    names = table.names or ["absent"]
    place = number % len(names)
    name, ids = names[place], table.row_ids[number : number + 2]
    match kind:
        case "type":
            return cells.with_cells_entered(document, np.array([number]), place, [[text]], Convention())
        case "insert rows":
            return rows.with_rows_inserted(document, min(number, table.row_count), 2)
        case "delete rows":
            return rows.without_rows(document, ids)
        case "exclude":
            return rows.with_rows_excluded(document, ids)
        case "filter":
            return rows.with_filters(document, [Filter(f"!is.na({r_name(name)})", number % 3 > 0)])
        case "rename":
            return variables.with_variable_renamed(document, name, text)
        case "delete variable":
            return variables.without_variables(document, [name]) if name in table else document
        case "compute":
            return variables.with_computed(document, text, f"{r_name(name)} * 2")
        case "settings":
            settings = variables.Settings(name, text, list(Kind)[number % 4], missing_codes="999")
            return variables.with_settings(document, name, settings, Convention())
        case "model":
            spec = ModelSpec(f"{r_name(names[0])} ~ {r_name(name)}", document.next_model_name(), se="HC1")
            return document.with_new_model(spec)
        case "note":
            return document.with_new_block("note", {"text": text}, number)
        case "remove result":
            return document.without_block(number)


EDITS = ["type", "insert rows", "delete rows", "exclude", "filter", "rename", "delete variable", "compute"]
EDITS += ["settings", "model", "note", "remove result"]

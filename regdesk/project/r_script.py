"""The whole project as an R script, with its data file beside it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from regdesk import __version__
from regdesk.data.table import Table
from regdesk.formula.deparse import r_value
from regdesk.formula.functions import STATISTICS
from regdesk.formula.parser import parse
from regdesk.formula.syntax import Call, Name, walk
from regdesk.models.cache import Context
from regdesk.models.notes import exclusion_notes, frequency_notes
from regdesk.models.pooling.model import PooledModel
from regdesk.models.r_code import data_name, fit_code
from regdesk.project.document import Document
from regdesk.project.edits.variables import with_variable_renamed
from regdesk.project.file import protect_source
from regdesk.project.r_imputed import IMPUTED_VALUES, imputed_lines
from regdesk.project.r_preparation import FileFor, preparation_lines
from regdesk.project.results import compute_block, context_for
from regdesk.report import r_script_data
from regdesk.report.r_functions import definitions, definitions_for
from regdesk.report.r_script_data import comment, section
from regdesk.results.own_text import Heading, own_text
from regdesk.results.result import RCall, Result
from regdesk.support.atomic import write_bytes, writing
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed

_STRING = re.compile(r'"(?:[^"\\]|\\.)*"|(`(?:[^`\\]|\\.)*`)|#.*')
_ASSIGNED = re.compile(r"(?<![\w.$])([\w.]+|`[^`\n]*`)\s*<<?-|for \(([\w.]+) in")
_PARAMETERS = re.compile(r"(?:function|\\)\(([^)]*)\)")
_R_VALUES = {"pi", "T", "F", "letters", "LETTERS"}
_UNUSABLE_COLUMN = re.compile(r"\.|\.\.\.|\.\.[0-9]+|\.keep|\((weights|offset)\)")
"""These mean something else in a formula, in a model frame or in the script, even in backticks."""
_READS_NAMES_AS_CODE = re.compile(r"\bnls\(|emmeans::")
"""nls pastes variables' names into code, and emmeans into regular expressions."""
_BRACKETED = re.compile(r"\([^()[\]]*\)|\[[^()[\]]+\]")
_DEFAULT_OPTIONS = """.options <- options(contrasts = c("contr.treatment", "contr.poly"),
  na.action = "na.omit", OutDec = ".", scipen = 0, digits = 7, warn = 0,
  encoding = "native.enc", emmeans = NULL)"""
# R refuses these in a script unless they are spelt out.
_DIRECTION_MARKS = re.compile("[\u202a-\u202e\u2066-\u2069]")
_ROUNDING_SHOWS = 1e-4
_NEARLY_COLLINEAR = (
    "Some columns of {model} nearly repeat others, as powers of a calendar year do. R then loses digits, and "
    "in robust errors, joint tests and means may lose them all or stop. Centre the variable to avoid that."
)
_MONTE_CARLO = (
    "R draws other random numbers than regdesk does, so resampled and simulated figures (bootstraps, null "
    "tests, random folds) agree with regdesk's only within Monte Carlo error."
)


def data_path(script: Path, number: int = 1) -> Path:
    """Reshaping may need further files."""
    return script.with_name(f"{script.stem}-data-for-R{f'-{number}' * (number > 1)}.csv")


def write_r_script(document: Document, results: Sequence[Result], context: Context, path: Path) -> None:
    """`results` are the blocks', computed in `context`."""
    files: dict[Path, Table] = {}

    def file_for(table: Table) -> str:
        protect_source(document, beside := data_path(path, len(files) + 1))
        files[beside] = table
        return beside.name

    safe, renamings = _without_clashes(document, results, context)
    if renamings:
        context = context_for(safe, context)
        results = [compute_block(safe, block, context).result for block in safe.blocks]
    body = "\n".join(_body(safe, results, context, file_for))
    ending = [*section("Your own options again"), "options(.options)"]
    script = "\n".join([*_preamble(body, renamings, path, list(files)), body, *ending, ""])
    script = _DIRECTION_MARKS.sub(lambda mark: f"\\u{ord(mark[0]):04x}", script)
    with ExitStack() as written:
        for beside, table in files.items():
            r_script_data.write_data(table, written.enter_context(writing(beside)))
        write_bytes(path, script.encode(errors="replace"))


def _fits(context: Context) -> dict[str, str | UserError]:
    """By model name, the code that fits it, or why it cannot be fitted."""
    fits: dict[str, str | UserError] = {}
    for spec in context.specs:
        try:
            fits[spec.name] = fit_code(context.fit(spec))
        except UserError as error:
            fits[spec.name] = error
    return fits


def _calls(result: Result, fits: dict[str, str | UserError]) -> list[str]:
    """The models are fitted once, before the results."""
    return [part.code for part in result.parts if isinstance(part, RCall) and part.code not in fits.values()]


def _variables_of(code: str) -> set[str]:
    code = _STRING.sub(lambda found: found[1] or "", code)
    assigned = {(name or counter).strip("`") for name, counter in _ASSIGNED.findall(code)}
    return assigned.union(*(re.findall(r"[\w.]+", names) for names in _PARAMETERS.findall(code)))


def _without_clashes(
    document: Document, results: Sequence[Result], context: Context
) -> tuple[Document, dict[str, str]]:
    """Renames columns that R cannot use, and the data frame and models where another name would hide them."""
    fits = _fits(context)
    taken = {*_R_VALUES, *STATISTICS, "poly", IMPUTED_VALUES, *definitions(), *document.table.names}
    calls = [code for result in results for code in _calls(result, fits)]
    taken.update(*map(_variables_of, calls))
    renamings = {}

    def free(name: str, prefix: str, what: str, new: str = "") -> str:
        new = new or name
        while new in taken or new.startswith(".") or (new != name and new in fits):
            new = prefix + new
        taken.add(new)
        if new != name:
            renamings[f"{what} {name}"] = new
        return new

    for name in filter(_UNUSABLE_COLUMN.fullmatch, document.table.names):
        document = with_variable_renamed(document, name, free(name, "column_", "the variable"))
    if any(_READS_NAMES_AS_CODE.search(code) for code in (*calls, *fits.values()) if isinstance(code, str)):
        for name in document.table.names:
            if (tame := _without_code(name)) != name:
                document = with_variable_renamed(document, name, free(name, "column_", "the variable", tame))
    frame = free(data_name(document.table), "data_", "the data frame")
    table = document.table if frame == data_name(document.table) else replace(document.table, name=frame)
    models = tuple(replace(spec, name=free(spec.name, "model_", "the model")) for spec in document.models)
    return replace(document, table=table, models=models), renamings


def _without_code(name: str) -> str:
    unpaired = "()[]" if set("()[]") & set(_BRACKETED.sub("", name)) else ""
    return name.translate(dict.fromkeys(map(ord, "`\\{}$" + unpaired), "_"))


def _preamble(body: str, renamings: dict[str, str], path: Path, files: Sequence[Path]) -> Iterator[str]:
    yield from comment(
        f"Written by regdesk {__version__}. Keep {listed([file.name for file in files])} beside it, and run "
        "it in R 4.1 or later:"
    )
    yield from comment(f'  source("{path.name}", echo = TRUE, max.deparse.length = Inf, encoding = "UTF-8")')
    yield from comment(f"\n{_MONTE_CARLO}")
    functions = "\n\n".join(definitions_for(body))
    if packages := sorted(
        set(re.findall(r"\b(car|sandwich|lmtest|emmeans|mice|mitml|broom)::", functions + body))
    ):
        yield from comment(f"\nIt needs {listed(packages)}. To install what is missing:")
        yield f"#   install.packages(c({', '.join(map(r_value, packages))}))"
    for old, new in renamings.items():
        yield from comment(f"\nHere {old} is called {new}, as R would take its own name for something else.")
    if not body.isascii():
        yield '\nif (!l10n_info()$`UTF-8`) invisible(Sys.setlocale("LC_CTYPE", "C.UTF-8"))'
    yield from section("R's default options, on which the numbers depend")
    yield _DEFAULT_OPTIONS
    if functions:
        yield from section("Functions")
        yield functions


def _body(
    document: Document, results: Sequence[Result], context: Context, file_for: FileFor
) -> Iterator[str]:
    table, fits = document.table, _fits(context)
    yield from preparation_lines(document, file_for)
    of_the_data = [note.text for note in (*exclusion_notes(table), *frequency_notes(table))]
    for note in of_the_data:
        yield from comment(f"Note: {note}")
    if fits:
        yield from section("Models")
        yield from _gap_skippers(document, fits)
    fitted = (context.fit(spec) for spec in context.specs if isinstance(fits[spec.name], str))
    if pooled := [model for model in fitted if isinstance(model, PooledModel)]:
        yield from imputed_lines(pooled, file_for)
    for spec in context.specs:
        fit = fits[spec.name]
        if isinstance(fit, str) and context.fit(spec).least_own_share < _ROUNDING_SHOWS:
            yield from comment(_NEARLY_COLLINEAR.format(model=spec.name))
        yield from [fit] if isinstance(fit, str) else comment(f"{spec.name} cannot be fitted. {fit}")
    for result in results:
        if own := own_text(result):
            yield from section(own.text, "====") if isinstance(own, Heading) else ["", *comment(own.text)]
            continue
        yield from section(result.title)
        if calls := _calls(result, fits):
            yield "\n\n".join(calls)
        for note in result.notes:
            yield from [] if note in of_the_data else comment(f"Note: {note}")


def _gap_skippers(document: Document, fits: dict[str, str | UserError]) -> Iterator[str]:
    """A formula's `mean(x)` or `poly(x, 2)` passes over gaps here. It cannot be rewritten, as it names a
    coefficient."""
    formulas = [parse(spec.formula) for spec in document.models if isinstance(fits[spec.name], str)]
    calls = [node for formula in formulas for node in walk(formula) if isinstance(node, Call)]
    for name in sorted({node.function for node in calls if "na.rm" not in node.keywords} & {*STATISTICS}):
        yield f"{name} <- skipping_gaps({'stats' if name in ('median', 'sd') else 'base'}::{name})"
    if any(node.function == "poly" and _may_have_gaps(node, document.table) for node in calls):
        yield "poly <- poly_with_gaps"


def _may_have_gaps(node: Call, table: Table) -> bool:
    first = node.arguments[0]
    return not (isinstance(first, Name) and first.name in table) or table[first.name].missing_count > 0

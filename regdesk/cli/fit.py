"""Fit a model to a data file and print analyses of it, as the window would."""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from regdesk.analyses.analysis import Analysis, catalogue, find_analysis
from regdesk.analyses.options import Choice, Flag, ModelChoice, ModelChoices, Option
from regdesk.cli.curve_flags import add_curve_arguments, with_curve
from regdesk.cli.file_flags import add_file_arguments
from regdesk.cli.names import column_name, with_column_names
from regdesk.cli.option_flags import check_given_apply, flag
from regdesk.cli.printing import add_output_arguments, compute_shown, print_computed
from regdesk.cli.reading import read_document
from regdesk.cli.replacing import add_replace_argument, check_free
from regdesk.data.table import Table
from regdesk.engine.glm.links import LINKS, ChanceLink
from regdesk.engine.special import special
from regdesk.formula.deparse import deparse, r_name
from regdesk.formula.frame import expand_for
from regdesk.formula.parser import parse
from regdesk.formula.schema import Coding
from regdesk.formula.spec import CLASSICAL, LINEAR, STANDARD_ERRORS, TYPED, ModelSpec
from regdesk.formula.syntax import Chain, Name, substitute, variable_names
from regdesk.models.cache import Context
from regdesk.models.kinds import kind_of, kinds
from regdesk.models.model import Model, ModelKind, Suitability
from regdesk.models.pooling.limits import FEWEST_IMPUTATIONS, USUAL_IMPUTATIONS
from regdesk.models.proposal import best_other_kind, is_successes_and_failures, outcome_column
from regdesk.project.document import Document
from regdesk.project.results import context_for
from regdesk.results.result import Result
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed, with_article

_OF_EVENTS = "binomial"
"""The family for an outcome that is given an event, or that no other suits."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_arguments(parser)
    add = parser.add_argument
    add("formula", metavar="FORMULA", help='in R\'s language, such as "y ~ a + b"')
    add("--show", default="summary", metavar="NAME,NAME", help="the analyses, which are listed below")
    add_output_arguments(parser)
    add("--save", type=Path, metavar="PROJECT.regdesk", help="also save it all as a project")
    add_replace_argument(parser, "--save")
    add = parser.add_argument_group("the model").add_argument
    add("--family", choices=list(kinds()), metavar="NAME", help=f"the kind of model: {', '.join(kinds())}")
    add("--link", choices=list(LINKS), metavar="NAME", help=f"the family's link: {', '.join(LINKS)}")
    add("--event", metavar="LEVEL", help="the outcome's level that counts as the event")
    add("--firth", action="store_true", help="Firth's penalty, for separation or few events")
    add("--ml", action="store_true", help="a linear mixed model by maximum likelihood, and not REML")
    add("--laplace", action="store_true", help="a logistic or Poisson mixed model without quadrature")
    add("--weights", metavar="WEIGHTS", help='a column, or an expression such as "1/x^2"')
    add("--level", type=float, default=0.95, help="the confidence level (0.95)")
    add("--reference", action="append", default=[], metavar="COL=LEVEL", help="a reference level")
    add("--coding", choices=[coding.value for coding in Coding], default="treatment", help="of categories")
    add("--se", choices=STANDARD_ERRORS[1:], type=str.upper, help="robust standard errors")
    add("--cluster", metavar="COL", help="standard errors clustered by this column")
    add("--impute", type=int, metavar="M", help=f"pool over M imputations, such as {USUAL_IMPUTATIONS}")
    add("--helpers", metavar="COL,COL", help="other variables that help to impute")
    add("--impute-seed", type=int, metavar="N", help=f"of the imputations ({ModelSpec.imputation_seed})")
    add("--against", action="append", default=[], metavar="FORMULA", help="a model to compare with")
    add_curve_arguments(parser)


def add_further_arguments(parser: argparse.ArgumentParser) -> None:
    """To know these, every analysis has to be loaded."""
    add = parser.add_argument_group("the analyses", f"--show takes: {', '.join(catalogue())}").add_argument
    for key, uses in _analysis_options().items():
        # BooleanOptionalAction would take a flag that begins with --no- for a negation.
        switch: Any = "store_true" if key.startswith("no_") else argparse.BooleanOptionalAction
        action = switch if isinstance(uses[0][1], Flag) else "append"
        add(
            flag(key),
            action=action,
            dest=f"option_{key}",
            default=None,
            **_help(key, uses),
        )


def _analysis_options() -> dict[str, list[tuple[Analysis, Option]]]:
    uses: dict[str, list[tuple[Analysis, Option]]] = {}
    for analysis in catalogue().values():
        for option in analysis.options:
            if not isinstance(option, ModelChoice | ModelChoices):
                uses.setdefault(option.key, []).append((analysis, option))
    return uses


def _help(key: str, uses: list[tuple[Analysis, Option]]) -> dict[str, Any]:
    users: dict[str, list[str]] = {}
    for analysis, option in uses:
        words = f" ({', '.join(word for word, _ in option.choices)})" if isinstance(option, Choice) else ""
        users.setdefault(option.label + words, []).append(analysis.name)
    text = "; ".join(f"{', '.join(names)}: {label}" for label, names in users.items()).replace("%", "%%")
    return {"help": text} if isinstance(uses[0][1], Flag) else {"help": text, "metavar": key.upper()}


def run(arguments: argparse.Namespace) -> None:
    analyses = [find_analysis(name.strip()) for name in dict.fromkeys(arguments.show.split(","))]
    _check(arguments, analyses)
    with ThreadPoolExecutor(1) as meanwhile:
        # Loaded later, for the first p-value, scipy would leave the other cores idle.
        meanwhile.submit(special)
        document = read_document(arguments)
    spec = with_curve(_spec(arguments, document.table), arguments)
    formulas = [*arguments.against, arguments.formula]
    as_read = document.table
    for number, formula in enumerate(formulas, start=0 if arguments.against else 1):
        named = replace(spec, formula=with_column_names(formula, document.table), name=f"M{number}")
        document = document.with_new_model(named, results=())
    for column in set(as_read.columns).difference(document.table.columns):
        print(f"Note: {column.name} names groups, so its text counts as labels after all.", file=sys.stderr)
    context = context_for(document)
    _check_references(context.fit(document.models[-1]))
    document = _with_analyses(document, context, analyses, arguments)
    results = compute_shown(document, context, in_words=bool(arguments.words or arguments.save))
    if arguments.save:
        _save(document, list(results.values()), arguments.save)
    print_computed(document, results, arguments)


def _save(document: Document, results: list[Result], path: Path) -> None:
    from regdesk.project.file import save_project
    from regdesk.report.html_view import html_page
    from regdesk.ui.features.projects.sources import remember_source

    save_project(document, path, html_page(path.stem, results))
    remember_source(path, document)


def _check_references(model: Model) -> None:
    levels = {variable.label: variable.levels for variable in model.schema.variables if variable.levels}
    for label, level in model.spec.references:
        if label not in levels:
            raise UserError(f"--reference: {label} is not a categorical predictor of this model.")
        if level not in levels[label]:
            raise UserError(f"--reference: {label} has no level “{level}”. It has {listed(levels[label])}.")


def _check(arguments: argparse.Namespace, analyses: list[Analysis]) -> None:
    if arguments.save and arguments.save.suffix.lower() != ".regdesk":
        raise UserError(f"--save: a project's name ends in .regdesk, and “{arguments.save.name}” does not.")
    if arguments.save:
        check_free(arguments.save, arguments)
    if not 0 < arguments.level < 1:
        raise UserError("--level must lie between 0 and 1, such as 0.95.")
    if arguments.impute is None and (arguments.helpers or arguments.impute_seed is not None):
        raise UserError("--helpers and --impute-seed apply only with --impute.")
    if arguments.impute is not None and arguments.impute < FEWEST_IMPUTATIONS:
        raise UserError(
            f"--impute needs {FEWEST_IMPUTATIONS} or more imputations, such as {USUAL_IMPUTATIONS}."
        )
    if arguments.se and arguments.cluster:
        raise UserError("Give --se or --cluster, not both: clustered errors are already robust.")
    given = {
        name for name, value in vars(arguments).items() if name.startswith("option_") and value is not None
    }
    for key, uses in _analysis_options().items() if given else ():
        if f"option_{key}" in given and not any(user in analyses for user, _ in uses):
            users = " or ".join(user.name for user, _ in uses)
            raise UserError(f"{flag(key)} applies only with --show {users}.")


def _spec(arguments: argparse.Namespace, table: Table) -> ModelSpec:
    references = []
    for text in arguments.reference:
        name, _, level = text.partition("=")
        name = column_name(name, table)
        references.append((r_name(name) if name in table else name, level))
    kind = _kind(arguments, table)
    return ModelSpec(
        arguments.formula,
        weights=arguments.weights
        and _weights(arguments.weights, arguments.formula, table, arguments.curve == TYPED),
        level=arguments.level,
        references=tuple(references),
        coding=arguments.coding,
        se=arguments.se or CLASSICAL,
        cluster=arguments.cluster and column_name(arguments.cluster, table),
        kind=kind.name,
        link=arguments.link if "link" in kind.settings else None,
        event=arguments.event,
        firth=arguments.firth,
        ml=arguments.ml,
        laplace=arguments.laplace,
        imputations=arguments.impute or 0,
        imputation_seed=ModelSpec.imputation_seed if arguments.impute_seed is None else arguments.impute_seed,
        helpers=tuple(
            column_name(name.strip(), table) for name in (arguments.helpers or "").split(",") if name
        ),
    )


def _kind(arguments: argparse.Namespace, table: Table) -> ModelKind:
    kind = kinds()[arguments.family or (LINEAR if arguments.curve else _implied_kind(arguments, table))]
    for setting in ("link", "event", "firth"):
        # Naming a family's only link does no harm.
        is_own_link = setting == "link" and arguments.link in kind.links
        if getattr(arguments, setting) and setting not in kind.settings and not is_own_link:
            takers = listed([each.name for each in kinds().values() if setting in each.settings])
            raise UserError(
                f"--{setting} does not apply to {with_article(kind.title)} model. Its --family is one of "
                f"{takers}."
            )
    formulas = [arguments.formula, *arguments.against]
    usable = {each for text in formulas for each in kind_of(ModelSpec(text, kind=kind.name)).settings}
    for setting, taker in (("ml", "linear"), ("laplace", "logistic or Poisson")):
        if getattr(arguments, setting) and setting not in usable:
            raise UserError(
                f"--{setting} applies only to a {taker} model with groups, such as y ~ x + (1 | g)."
            )
    return kind


def _implied_kind(arguments: argparse.Namespace, table: Table) -> str:
    """A number stays linear unless a flag calls for a yes/no model."""
    outcome = expand_for(with_column_names(arguments.formula, table), table).outcome
    is_chance = isinstance(LINKS.get(arguments.link), ChanceLink)
    if is_chance or arguments.event or arguments.firth or is_successes_and_failures(outcome):
        return _OF_EVENTS
    if not (column := outcome_column(table, outcome)).is_text:
        return LINEAR
    suitability, kind = best_other_kind(column)
    return kind.name if suitability > Suitability.POSSIBLE else _OF_EVENTS


def _weights(text: str, formula: str, table: Table, is_typed: bool) -> str:
    """Unless the data have variables of those names, y is the outcome and x the only numeric predictor."""
    if (name := column_name(text, table)) in table:
        return r_name(name)
    tree = parse(with_column_names(formula, table))
    outcome, *predictors = (
        tree.operands if isinstance(tree, Chain) and is_typed else expand_for(deparse(tree), table).variables
    )
    stand_ins = {}
    for letter, nodes in (("y", [outcome]), ("x", predictors)):
        names = {name for node in nodes for name in variable_names(node) if name in table}
        if len(numbers := [name for name in names if not table[name].is_text]) == 1 and letter not in table:
            stand_ins[Name(letter)] = Name(numbers[0])
    return deparse(substitute(parse(with_column_names(text, table)), lambda name: stand_ins.get(name, name)))


def _with_analyses(
    document: Document, context: Context, analyses: list[Analysis], arguments: argparse.Namespace
) -> Document:
    model_id = document.models[-1].id
    for analysis in analyses:
        values = {option.key: option.initial_for_command(context, model_id) for option in analysis.options}
        for option in analysis.options:
            if (given := getattr(arguments, f"option_{option.key}", None)) is not None:
                values[option.key] = given if isinstance(option, Flag) else _parsed(option, given, context)
        if len(analyses) == 1:
            check_given_apply(
                analysis, values, [k for k in values if getattr(arguments, f"option_{k}", None)]
            )
        document = document.with_new_block(analysis.name, values)
    return document


def _parsed(option: Option, texts: list[str], context: Context) -> Any:
    value = option.parse(texts, context)
    for name in option.columns(value):
        value = option.with_variable_renamed(value, name, column_name(name, context.table))
    return value

"""What a report holds: its methods, its outline, and each fact once."""

import io
import re
import zipfile
from dataclasses import replace

import docx
import numpy as np
import pytest

from regdesk import __version__
from regdesk.formula.captions import Captions
from regdesk.formula.conditions import condition_words
from regdesk.formula.parser import parse
from regdesk.formula.spec import ModelSpec, ParameterSetting
from regdesk.project.derived import refreshed
from regdesk.project.document import Document, Filter
from regdesk.project.edits.recipes import Binned, Recoded
from regdesk.project.exports import current_results
from regdesk.project.file import open_project
from regdesk.project.hierarchy import with_steps
from regdesk.project.outline import outline_of, with_scope, with_tick
from regdesk.project.panels import with_panels
from regdesk.project.presentation import Look, Presentation
from regdesk.project.report_settings import WHOLE
from regdesk.project.results import compute_block, context_for
from regdesk.report.html_view import Drawing
from regdesk.report.items import Console, Picture, Style, Title, Voice, Words
from regdesk.report.pages import Cover, PaperSize
from regdesk.report.publication import PublicationTable, plain
from regdesk.report.word import word_document
from regdesk.results.digits import Digits
from regdesk.results.plots import Rule, plots_of
from regdesk.support.errors import UserError
from tests.helpers.every_kind import KINDS, outcomes, specs_of
from tests.helpers.models import table_of
from tests.helpers.paths import VERSIONS
from tests.helpers.reports import items_of, moderation, survey, text_of

PIXEL = bytes.fromhex(
    "89504e470d0a1a0a0000000d49484452000000010000000108000000003a7e9b55"
    "0000000a49444154789c636000000002000148afa4710000000049454e44ae426082"
)


def labels(document):
    return [str(item.label) for item in items_of(document) if isinstance(item, PublicationTable | Picture)]


def test_the_methods_account_for_every_row_and_variable():
    text = text_of(moderation())
    # Row 1 is both under age and excluded by hand, and counts once: 250 - 24 - 2 - 6 = 218.
    for statement in (
        "The data had 250 rows.",
        "Stress was the mean of 3 items (Q1, Q2 and Q3), with Q2 reverse-scored on a scale from 1 to 5",
        "kept only if Age was at least 18, which excluded 24 rows (4 for lack of a value).",
        "by hand removed 2 rows (rows 100 and 150). That left 224 rows.",
        "Step 1 had Age and Gender; Step 2 added Stress (centred) and Support (centred);",
        "removed 6 rows with missing values (in Support), leaving 218.",
        "α = .05, with 95% confidence intervals",
        f"regdesk {__version__}",
    ):
        assert text.count(statement) == 1, statement
    assert not re.search("Filtered out|left out|same rows|scale\\(|`", text)


def test_a_reader_gets_one_table_of_the_steps_and_everything_is_still_there():
    document = moderation()
    assert labels(document) == ["Table 1", "Figure 1"]
    items = items_of(document)
    assert not any(isinstance(item, Console) for item in items)
    assert {item.voice for item in items if isinstance(item, Words)} == {Voice.REMARK}
    assert text_of(document).count("The coefficient of Stress (centred) × Support (centred)") == 1
    whole = with_scope(document, everything=True)
    titles = [item.text for item in items_of(whole) if isinstance(item, Title) and item.level == 2]
    assert titles == [result.title for result in current_results(document, context_for(document))]
    assert "Filtered out" not in text_of(whole)


def test_without_the_methods_a_fact_is_said_where_it_first_applies():
    document = moderation()
    assert text_of(replace(document, report=replace(document.report, methods=False))).count("26 of 250") == 1
    record = text_of(document, Style())
    assert record.count("26 of 250") == 1 and "> summary(M1.1)" in record and "Method" not in record


def test_unticking_the_steps_brings_back_each_models_table():
    document = moderation()
    (steps,) = [block for block in document.blocks if block.analysis == "compare"]
    assert labels(with_tick(document, steps.id, WHOLE, False)) == [
        "Table 1",
        "Table 2",
        "Table 3",
        "Figure 1",
    ]
    assert labels(with_tick(document, document.blocks[-1].id, "figure:0", False)) == ["Table 1"]
    for block in document.blocks:
        document = with_tick(document, block.id, WHOLE, False)
    with pytest.raises(UserError, match="Nothing is ticked"):
        items_of(document)


def test_a_warning_outlives_the_summary_that_gave_it():
    table = outcomes()
    twice = replace(table["x"], name="twice", values=2 * table["x"].values)
    document = Document(replace(table, columns=(*table.columns, twice)))
    steps = with_steps(document, ModelSpec("count ~ x + h + twice", kind="poisson"), ["count ~ x"], None)
    (summary,) = [each for each in steps.blocks if each.analysis == "summary" and each.model_ids == [2]]
    aliased = next(n for n in compute_block(steps, summary, context_for(steps)).result.notes if "twice" in n)
    text = text_of(steps)
    assert labels(steps) == ["Table 1"] and text.count(f"Step 2: {aliased}") == 1
    assert text.count("as much as Step 2 allows") == text.count("as much as Step 1 allows") == 1
    alone = document.with_new_model(ModelSpec("count ~ x + twice", kind="poisson"), ("summary", "anova"))
    text = text_of(with_tick(alone, 1, WHOLE, False), Style(publication=True, words=False))
    assert aliased in text and text.count("p-values may be far too small") == 1 and "check-up" not in text


def test_a_warning_on_every_step_is_said_once():
    text = text_of(moderation(cluster="age"))
    assert text.count("With so few clusters") == text.count("were clustered by Age") == 1


def test_checks_go_to_the_appendix_with_their_heading_and_note():
    document = survey().with_new_model(ModelSpec("wellbeing ~ stress + age"))
    for analysis, options in (
        ("heading", {"text": "Assumptions"}),
        ("vif", {"model": 1}),
        ("note", {"text": "All is well."}),
        ("heading", {"text": "Plots"}),
        ("fitted-curve", {"model": 1}),
        ("fitted-curve", {"model": 1}),
        ("f-distribution", {"model": 1}),
    ):
        document = document.with_new_block(analysis, options)
    assert labels(document)[:3] == ["Table 1", "Figure 1", "Table A1"]
    assert re.search("Plots .* Appendix: checks =+ Assumptions .* All is well.$", text_of(document))


def test_a_plot_that_two_analyses_make_is_shown_once():
    document = moderation()
    figures = [each for each in labels(document.with_new_block("slopes", {"model": 3})) if "Figure" in each]
    assert figures == ["Figure 1", "Figure 2"]
    other = document.with_new_block("interaction-plot", {"model": 3, "at": {"age": ["20"]}})
    assert labels(other) == ["Table 1", "Figure 1", "Figure 2"]


def test_a_table_and_sentence_that_two_analyses_make_are_shown_once():
    document = survey().with_new_model(ModelSpec("wellbeing ~ stress * gender"), ("means", "slopes"))
    whole, short = text_of(with_scope(document, everything=True)), text_of(document)
    for words in ("The simple slopes of Stress were", "Differences between the slopes"):
        assert (whole.count(words), short.count(words)) == (2, 1)


def test_a_plot_that_is_a_panel_is_not_shown_alone_too():
    document = survey()
    for x in ("age", "stress"):
        document = document.with_new_block("scatter", {"x": x, "y": "wellbeing"})
    context = context_for(document)
    chosen = [(block.id, compute_block(document, block, context).result, 0) for block in document.blocks]
    assert [each for each in labels(with_panels(document, chosen, 2)) if "Figure" in each] == ["Figure 1"]


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_has_its_methods_and_one_table(kind):
    document = Document(outcomes(n=120)).with_new_model(*specs_of(kind, "x + z"))
    text = text_of(document)
    method = "quasi-likelihood" if "quasi" in kind else "maximum likelihood"
    assert re.search(f"The model was an? [^.]+ regression of [^.]+, fitted by {method}", text)
    assert text.count("missing values") == 1 and "(in z), leaving 118" in text
    assert labels(document) == ["Table 1"] and "press" not in text


@pytest.mark.parametrize(
    ("spec", "once"),
    [
        (ModelSpec("amount ~ x + (x | site)"), ["correlated random intercepts and slopes of x by site"]),
        (ModelSpec("amount ~ x + z", imputations=20), ["2 of z", "imputed 20 times", "Rubin's rules"]),
        (ModelSpec("amount ~ x", cluster="site"), ["were clustered by site (31 clusters)", "so few"]),
        (ModelSpec("amount ~ x", se="HC3", level=0.99), ["robust to unequal variance", "α = .01, with 99%"]),
        (
            ModelSpec("amount ~ 0 + x", weights="time"),
            ["was no intercept", "weighted by time", "through zero"],
        ),
        (
            ModelSpec("amount ~ x", curve="exponential-growth", parameters=(ParameterSetting("K", low=0),)),
            ["nonlinear regression (Exponential growth)", "K was constrained to be at least 0"],
        ),
    ],
)
def test_the_settings_of_a_model_are_said_once(spec, once):
    text = text_of(Document(outcomes()).with_new_model(spec))
    assert [text.count(each) for each in once] == [1] * len(once)
    assert ", using " not in text


def test_the_methods_follow_the_rows_through_each_reshaping():
    document = open_project(VERSIONS / "2-steps.regdesk").document
    text = text_of(document.with_new_block("describe", {}))
    assert re.search(
        r"\(week1.csv\) had 2 rows.* stacked into weight.* giving 6 rows. Rows were kept only if "
        r"weight was not 24, which excluded 1 row. That left 5 rows. "
        r"The rows of each diet and day were summarised",
        text,
    )
    assert "Left behind" not in text and "varies within groups: mouse" in text


def test_totals_and_recodings_are_in_words_and_unused_variables_are_not():
    table = table_of(x=np.arange(12.0), y=np.arange(12.0) ** 1.5 % 7, g=list("abc" * 4))
    made = {
        "band": Binned("x", (3, 7)).expression(table),
        "pair": Recoded("g", {"a": "first", "b": "first", "c": "last"}).expression(table),
        "unused": "x^2",
    }
    columns = (replace(table["x"], name=name, expression=text) for name, text in made.items())
    table = replace(table, columns=(*table.columns, *columns), set_aside={11: "Total"})
    document = refreshed(Document(table, excluded_ids=frozenset({11}), filters=(Filter("x > 99", False),)))
    text = text_of(document.with_new_model(ModelSpec("y ~ band + pair")))
    assert "band was x in groups, cut after 3 and 7." in text
    assert "pair was g recoded (a and b as first; c as last)." in text
    assert "set aside (1 row). That left 11 rows." in text
    assert "unused" not in text and "kept only" not in text


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("a > 1 & b == 'x' | c <= -2", "(a was above 1 and b was x) or c was at most −2"),
        ("a != 1 & (b < 2 | is.na(b))", "a was not 1 and (b was below 2 or b was missing)"),
        ("!(g %in% c('p', 'q'))", "g was not one of p, q"),
        ("!(a > 1 & b > 1)", "it was not the case that (a was above 1 and b was above 1)"),
    ],
)
def test_a_filter_in_words(code, words):
    assert condition_words(parse(code), Captions()) == words


def test_word_gets_styles_fields_svg_and_a_current_mode():
    document = moderation().with_new_block("vif", {"model": 3})
    document = replace(document, report=replace(document.report, title="A <b> title", authors="Ann & Bo"))
    cover = Cover("A <b> title", "Ann & Bo", PaperSize.LETTER)
    content = word_document(cover, items_of(document), lambda _: Drawing(PIXEL, 600, 400, b"<svg/>"))
    word, members = docx.Document(io.BytesIO(content)), zipfile.ZipFile(io.BytesIO(content))
    assert [(each.style.name, each.text) for each in word.paragraphs[:3]] == [
        ("Title", "A <b> title"),
        ("Author", "Ann & Bo"),
        ("Heading 1", "Method"),
    ]
    assert (word.sections[0].page_width.inches, word.core_properties.author) == (8.5, "Ann & Bo")
    captions = [each.text.split("\n")[0] for each in word.paragraphs if each.style.name == "Caption"]
    assert captions[:3] == ["Table 1", "Figure 1", "Table A1"]
    body, sheet = (members.read(f"word/{name}.xml").decode() for name in ("document", "styles"))
    assert re.findall(r"SEQ (\w+)", body)[:3] == ["Table", "Figure", "Table_A"]
    assert set(re.findall(r'Style w:val="(\w+)"', body)) <= set(re.findall(r'styleId="(\w+)"', sheet))
    assert word.part.related_parts[re.search(r'svgBlip[^>]*r:embed="(\w+)"', body)[1]].blob == b"<svg/>"
    assert members.read("word/media/image1.png") == PIXEL
    assert re.search(r'"compatibilityMode"[^>]*w:val="15"', members.read("word/settings.xml").decode())


@pytest.mark.parametrize(
    ("terms", "blank"),
    [
        ("age + gender", []),
        ("age * gender", [2]),
        ("age * stress", [1, 2]),
        ("age + I(age^2) + stress", [1, 2]),
        ("age + age:stress", [1, 2]),
        ("scale(stress, scale = FALSE) * scale(support, scale = FALSE)", []),
    ],
)
def test_a_beta_is_that_of_standardising_or_is_left_to_that_analysis(terms, blank):
    document = survey().with_new_model(ModelSpec(f"wellbeing ~ {terms}"), ("summary", "standardized"))
    _, standardised = current_results(document, context_for(document))
    expected = np.array([np.nan, *standardised.tables["coefficients"]["estimate"]])
    expected[blank] = np.nan
    first, *rest = [item for item in items_of(document) if isinstance(item, PublicationTable)]
    shown = {column.field.key: column.field.values for column in first.columns}
    assert shown.get("beta", expected * np.nan) == pytest.approx(expected, nan_ok=True)
    assert len(rest) == bool(blank)
    assert ("of Gender holds where Age is 0." in text_of(document)) == (terms == "age * gender")


def test_digits_for_a_table_or_project_spare_numbers_without_units():
    def cells(document):
        table = next(item for item in items_of(document) if isinstance(item, PublicationTable))
        return {column.field.key: column.cells for column in table.columns}

    document = moderation()
    steps = next(block for block in document.blocks if block.analysis == "compare")
    own = replace(steps, presentation=Presentation({"table:models": Look(digits=Digits(0))}))
    usual = cells(document)
    for rounded in map(cells, (replace(document, digits=Digits(0)), document.with_block(own))):
        assert {key for key in usual if usual[key] != rounded[key]} == {"estimate", "std.error", "interval"}


def test_the_check_up_names_the_most_influential_row_beside_the_largest_residual():
    x = np.append(np.linspace(-1, 1, 59), 4)
    y = x + np.resize([-1.0, 1.0], 60)
    y[30], y[59] = 7, 6.5
    text = text_of(Document(table_of(x=x, y=y)).with_new_model(ModelSpec("y ~ x"), ("check-up",)))
    assert "The largest residual stands out. Row 31 accounts for" in text
    assert "the most influential are rows 60 and 31" in text and "Check for slips" not in text


def test_readers_see_steps_and_models_and_not_our_names_for_them():
    steps = moderation().with_new_block("check-up", {"model": 3})
    assert not re.search(r"M\d", text_of(steps)) and text_of(steps).count("F(1, 212)") == 1
    one = survey().with_new_model(ModelSpec("wellbeing ~ stress"), ("summary", "fitted-curve"))
    assert not re.search(r"M\d|Model 1", text_of(one))
    assert "Model 2 was" in text_of(one.with_new_model(ModelSpec("wellbeing ~ age", "M2")))
    assert "Model Main was" in text_of(one.with_model(replace(one.models[0], name="Main")))
    mediator = Document(table_of(M1=[1, 2, 4, 3], y=[2, 1, 5, 7])).with_new_model(ModelSpec("y ~ M1"))
    assert "The predictor was M1." in text_of(mediator)


def test_a_check_up_gives_its_verdicts_and_the_plots_of_its_concerns():
    document = survey().with_new_model(ModelSpec("wellbeing^4 ~ stress"), ("check-up",))
    (result,) = current_results(document, context_for(document))
    concerns = sum(each in ("Needs attention", "Worth a look") for each in result.tables["checks"]["verdict"])
    shown = labels(document)
    assert shown[0] == "Table A1" and all("Figure" in each for each in shown[1:])
    # Two concerns may share a plot.
    assert 0 < len(shown[1:]) <= concerns < len(result.figures)
    test = min(key for key in result.details if key.startswith("table"))
    assert len(labels(with_tick(document, document.blocks[0].id, test, True))) == len(shown) + 1


def test_slopes_are_in_full_once_and_the_johnson_neyman_region_is_in_words():
    text = text_of(survey().with_new_model(ModelSpec("wellbeing ~ stress * support"), ("slopes",)))
    assert "The simple slopes of Stress were significantly negative where Support is" in text
    assert re.search("the slope of Stress was significantly negative from .*; not significant from", text)
    assert "The band is the 95% confidence interval" in text and "CI lower" not in text


def test_correlations_have_one_exhibit_and_a_sentence_on_the_outcome():
    document = survey().with_new_block("correlations", {"variables": ["q1", "stress", "wellbeing"]})
    assert labels(document) == ["Table 1"] and "correlation of Q1 with Stress" in text_of(document)
    assert "correlation of Wellbeing with" in text_of(document.with_new_model(ModelSpec("wellbeing ~ age")))


def test_whole_numbers_that_were_given_have_no_decimals():
    document = survey().with_new_model(ModelSpec("wellbeing ~ age"), ())
    (table,) = [
        item
        for item in items_of(document.with_new_block("predict", {"model": 1, "at": {"age": ["20", "30"]}}))
        if isinstance(item, PublicationTable)
    ]
    assert table.columns[1].cells == ["20", "30"]


def test_a_yes_or_no_outcome_is_in_a_readers_words():
    work = table_of(x=np.arange(40.0) % 7, works=["no", "yes", "yes", "no"] * 10)
    work = replace(work, columns=(work["x"], replace(work["works"], label="In work")))
    spec = ModelSpec("works ~ x", kind="binomial")
    text = text_of(Document(work).with_new_model(spec, ("summary", "classification", "roc")))
    assert "the chance that “In work” is yes" in text and "No-information rate" in text
    assert "Observed yes" not in text and re.search(r"Fitted rows \.\d+ \.\d+ \[\.\d+, \.\d+]", text)


def test_the_sentences_of_the_steps_read_as_a_paper_has_them():
    text = text_of(moderation())
    assert "The regression of Wellbeing on Age and Gender was not significant, R² = .003" in text
    assert "Adding Age" not in text and "Adding Stress (centred) and Support (centred) significantly" in text
    assert "In Step 3, each term was adjusted for the others. The coefficient of Age was" in text


def test_no_figure_shows_a_reader_the_name_of_a_model():
    document = survey().with_new_model(ModelSpec("wellbeing ~ age + support"))
    for analysis in ("f-distribution", "diagnostics", "fitted-curve", "coefficient-plot", "check-up"):
        document = document.with_new_block(analysis, {"model": 1})
    results = current_results(document, context_for(document))
    document = with_panels(document, [(document.blocks[at].id, results[at], 0) for at in (-3, -2)], 2)
    document = with_tick(document, document.blocks[-6].id, WHOLE, True)
    figures = [item.figure for item in items_of(document) if isinstance(item, Picture)]
    texts = [figure.title for figure in figures]
    for plot in (plot for figure in figures for plot in plots_of(figure)):
        labels = (layer.label for layer in plot.layers if isinstance(layer, Rule))
        texts += [plot.title, plot.x.label, plot.y.label, *plot.legend, *plot.caption, *labels]
    assert any(figure.title.startswith("(A) ") for figure in figures)
    assert any(plot.x.label == "F" for figure in figures for plot in plots_of(figure))
    assert not [text for text in texts if "M1" in text]


def test_the_methods_say_how_samples_were_read_off():
    dose = np.repeat([0.0, 1, 2, 4, 8], 2)
    table = table_of(dose=dose, signal=0.2 * dose + np.tile([0.09, 0.11], 5))
    table = table.with_column(replace(table["dose"], label="Protein"))
    document = Document(table).with_new_model(ModelSpec("signal ~ dose"))
    options = {"model": 1, "response": "0.5, 0.52, 0.9, 0.88", "replicates": 2, "dilution": "10"}
    methods = text_of(document.with_new_block("read-off", options)).split("Results")[0]
    assert "Values of Protein for 2 samples were read off the model" in methods
    assert "Replicates were averaged" in methods and "dilution factors" in methods
    assert "read off" not in text_of(document.with_new_block("read-off", {"model": 1})).split("Results")[0]


def table_one(group, **settings):
    # By group, the ages have means of 22 and 42 and an SD of 2; the weights are alike.
    table = table_of(age=[20, 22, 24, 40, 42, 44], weight=[60, 70, 80, 61, 70, 80], smoker=group)
    table = table.with_column(replace(table["smoker"], label="Smokes"))
    options = {"variables": ["age", "weight"], "group": "smoker", "tests": True}
    document = Document(table, **settings).with_new_block("describe-groups", options)
    return document, next(item for item in items_of(document) if isinstance(item, PublicationTable))


@pytest.mark.parametrize(
    ("levels", "heading"),
    [((0, 1), "Smokes = 0"), (("no", "yes"), "Smokes = no"), (("daily", "never"), "daily")],
)
def test_table_one_names_the_variable_of_a_bare_code_and_has_its_sentence(levels, heading):
    document, table = table_one([levels[0]] * 3 + [levels[1]] * 3)
    assert plain(table.columns[1].heading) == heading
    assert (
        f"Of the 6 rows, Smokes was {levels[0]} in 3 (50.0%) and {levels[1]} in 3 (50.0%). The groups "
        "differed "
        "significantly in age (p < .001). The difference between the groups was not significant for weight."
    ) in text_of(document)


@pytest.mark.parametrize(
    ("digits", "cell"), [(None, "22.00 (2.00)"), (Digits(0), "22 (2)"), (Digits(3, True), "22.0 (2.00)")]
)
def test_table_one_follows_the_projects_digits(digits, cell):
    assert table_one([0, 0, 0, 1, 1, 1], digits=digits)[1].columns[1].cells[:2] == ["3", cell]


def test_a_result_refused_for_imputation_offers_the_complete_rows():
    document = survey().with_new_model(ModelSpec("wellbeing ~ support", imputations=5), ())
    for analysis, imputations in (("check-up", [0]), ("roc", [])):
        refused = document.with_new_block(analysis, {"model": 1})
        _, *offers = compute_block(refused, refused.blocks[-1], context_for(refused)).result.parts
        assert [offer.step.spec.imputations for offer in offers] == imputations


def decay(*shown):
    x = np.arange(0, 250, 10.0)
    table = table_of(days=x, mass=80 + 100 * np.exp(-x / 200) + np.random.default_rng(1).normal(0, 0.3, 25))
    return Document(table).with_new_model(ModelSpec("mass ~ days", curve="exponential-decay"), shown)


def test_a_curve_is_reported_with_its_half_life_a_caution_and_one_plot():
    document = decay("summary")
    text, lowest = text_of(document), document.table["mass"].data.min()
    half_life = float(
        re.search(r"In the curve fitted to mass, K was .*? Half- ?life was (\d+) \(95% CI", text)[1]
    )
    assert half_life == pytest.approx(200 * np.log(2), rel=0.05)
    assert f"Plateau lies below the lowest value measured, {lowest:.0f}, so it is an extrapolation" in text
    with_own = document.with_new_block("fitted-curve", {"model": 1, "x_axis": "log"})
    for each, is_logarithmic in ((document, False), (with_own, True)):
        (picture,) = (item for item in items_of(each) if isinstance(item, Picture))
        assert picture.figure.x.logarithmic == is_logarithmic


def test_the_methods_tell_of_a_bootstrap():
    text = text_of(decay().with_new_block("bootstrap", {"model": 1, "reps": 100, "seed": 1}))
    assert "Bootstrap percentile intervals came from 100 resamples of the 25 rows." in text
    assert "The bootstrap 95% CI was" in text and "= 0 and" not in text


@pytest.mark.parametrize("everything", [False, True])
def test_the_outline_lists_no_title_twice(everything):
    random, site = np.random.default_rng(2), np.repeat(np.arange(12), 8)
    counts = random.poisson(np.exp(1 + random.normal(0, 0.5, 12)[site]))
    table = table_of(y=counts, g=["a", "b"] * 48, site=[f"s{k}" for k in site])
    document = Document(table).with_new_model(ModelSpec("y ~ g + (1 | site)", kind="poisson"), ("check-up",))
    context = context_for(document := with_scope(document, everything))
    (result,) = current_results(document, context)
    (entry,) = outline_of(document, [result], context, Style(publication=True))
    titles, drawn = list(entry.exhibits.values()), [each.title for each in result.figures]
    assert len(set(titles)) == len(titles) and len(set(drawn)) < len(drawn)
    listed = sum(key.startswith("figure") for key in entry.exhibits)
    assert listed == len(drawn if everything else set(drawn))


def test_categories_have_a_legend_title_and_held_values_are_for_all_rows():
    random = np.random.default_rng(4)
    grades = {name: random.choice(["p", "q", "r"], 90).tolist() for name in ("y", "g", "h")}
    document = Document(table_of(**grades)).with_new_model(ModelSpec("y ~ g + h", kind="ordinal"), ())
    for name in ("fitted-curve", "predict"):
        document = document.with_new_block(name, {"model": 1})
    (picture,) = (item for item in items_of(document) if isinstance(item, Picture))
    assert picture.figure.legend_title == "y"
    assert re.search(r"Values held fixed .{0,80}\bAll p", text_of(document))


def titles_over(document, words):
    """Of the tables whose notes have them."""
    tables = (item for item in items_of(document) if isinstance(item, PublicationTable))
    return [table.title for table in tables if words in plain(table.note)]


def compared(*specs, shown=("summary",)):
    document = Document(outcomes())
    for number, spec in enumerate(specs, 1):
        document = document.with_new_model(replace(spec, name=f"M{number}"), shown)
    return document.with_new_block("compare", {"models": [spec.id for spec in document.models]})


@pytest.mark.parametrize(
    ("analysis", "words", "title"),
    [
        ("slopes", "Held at the mean", "Slope of"),
        ("slopes", "(Tukey) for 3 groups", "Differences between the slopes"),
        ("contrasts", "Averaged equally", "Estimated marginal means"),
        ("contrasts", "The control is", "Planned contrasts"),
        ("contrasts", "is in residual SDs", "Cohen's d"),
        ("predict", "Held at the mean", "Values held fixed"),
        ("predict", "Extrapolation in row", "Predicted ln amount"),
        ("predict", "the mean is larger", "Predicted median amount"),
        ("assumptions", "follows the order of the rows", "Durbin-Watson"),
    ],
)
def test_a_note_stands_under_the_table_that_it_explains(analysis, words, title):
    document = Document(outcomes()).with_new_model(ModelSpec("log(amount) ~ x * g + I(x^2) + h + z"), ())
    options = {"predict": {"at": {"x": ["50"]}}, "contrasts": {"factor": "g"}}.get(analysis, {})
    (found,) = titles_over(document.with_new_block(analysis, {"model": 1, **options}), words)
    assert found.startswith(title)


def test_the_note_on_held_out_groups_stands_under_their_errors():
    document = compared(ModelSpec("amount ~ x + (1 | site)"), ModelSpec("amount ~ x + h + (1 | site)"))
    assert titles_over(document, "are held out") == ["Prediction error"]


def test_a_note_on_coefficients_goes_where_they_go():
    specs = ModelSpec("amount ~ x", kind="gamma"), ModelSpec("amount ~ x")
    assert titles_over(compared(*specs, shown=()), "different scales") == ["Regressions of amount"]
    assert titles_over(compared(*specs), "different scales") == []


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("log(amount) ~ x", "all on the log scale of amount. Those of Model 1 compare means, and those of"),
        ("log10(amount) ~ x", "(Model 1: log means of amount and Model 2: log₁₀ amount), so their sizes"),
        ("log(amount) ~ x + offset(z)", "different scales"),
        ("amount ~ x", "(Model 1: log means and Model 2: amount), so their sizes cannot"),
    ],
)
def test_a_comparison_names_the_scale_of_each_models_coefficients(formula, expected):
    assert expected in text_of(compared(ModelSpec("amount ~ x", kind="gamma"), ModelSpec(formula), shown=()))


@pytest.mark.parametrize("settings", [{}, {"kind": "gamma"}, {"imputations": 3}])
def test_a_reader_never_meets_rs_name_for_the_intercept_only_model(settings):
    text = text_of(compared(ModelSpec("amount ~ x + z", **settings)))
    assert "Intercept-only model" in text and ".null" not in text

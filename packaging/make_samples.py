"""Write resources/samples, which the self-test reads.

Needs R, with jsonlite, MASS, nnet and lme4, and LibreOffice.

Each data file is the example ToothGrowth, written by a program other than regdesk. The jamovi and JASP
files are put together here, and hold only the parts that carry data.
"""

import json
import sqlite3
import subprocess
import zipfile
from contextlib import closing
from functools import partial
from pathlib import Path

import pandas as pd
import pyreadstat

RESOURCES = Path(__file__).resolve().parents[1] / "resources"
SAMPLES = RESOURCES / "samples"
SOURCE = RESOURCES / "examples" / "ToothGrowth.csv"
R_SCRIPT = """
saveRDS(ToothGrowth, "sample.rds", compress = "xz")
save(ToothGrowth, file = "sample.rdata", compress = "bzip2")
formula <- "mpg ~ wt * factor(am) + log(hp)"
rows <- coef(summary(lm(as.formula(formula), mtcars)))
colnames(rows) <- c("estimate", "std.error", "statistic", "p.value")
coefficients <- data.frame(term = rownames(rows), rows, row.names = NULL)
stored <- list(program = R.version.string, example = "mtcars", formula = formula, coefficients = coefficients)
jsonlite::write_json(stored, "r-results.json", digits = NA, auto_unbox = TRUE, pretty = TRUE)
"""
R_KINDS = """
cases <- list()
case <- function(title, example, formula, estimates, ..., tolerance = 1e-4, gaps = NULL) {
  d <- read.csv(file.path("..", "examples", paste0(example, ".csv")), stringsAsFactors = TRUE)
  for (name in names(gaps)) d[gaps[[name]] + 1, name] <- NA
  f <- as.formula(formula)
  cases[[title]] <<- list(example = example, model = list(formula = formula, ...), tolerance = tolerance,
    estimates = as.vector(eval(substitute(estimates))))
  cases[[title]]$gaps <<- gaps
}
for (kind in c("binomial", "quasibinomial"))
  case(kind, "mtcars", "am ~ wt", coef(glm(f, kind, d)), kind = kind)
for (kind in c("poisson", "quasipoisson"))
  case(kind, "mtcars", "carb ~ wt", coef(glm(f, kind, d)), kind = kind)
case("negative binomial", "mtcars", "hp ~ wt", coef(MASS::glm.nb(f, d)), kind = "negative-binomial")
case("gamma", "mtcars", "mpg ~ wt", coef(glm(f, Gamma("log"), d)), kind = "gamma")
case("ordinal", "mtcars", "factor(gear) ~ wt",
  with(MASS::polr(f, d, control = list(reltol = 1e-14)), c(coefficients, zeta)), kind = "ordinal")
case("multinomial", "mtcars", "factor(gear) ~ wt", coef(nnet::multinom(f, d, reltol = 1e-14, trace = FALSE)),
  kind = "multinomial")
case("mixed", "ChickWeight", "weight ~ Time + (1 + Time | Chick)", lme4::fixef(lme4::lmer(f, d)))
# So few of these groups meet that the fit uses sparse matrices.
case("crossed", "ChickWeight", "Time ~ Diet + (1 | Chick) + (1 | weight:Diet)", lme4::fixef(lme4::lmer(f, d)))
case("logistic mixed", "ChickWeight", "I(weight > 40 + 7 * Time) ~ Time + (1 | Chick)",
  lme4::fixef(lme4::glmer(f, d, binomial)), kind = "binomial", laplace = TRUE, tolerance = 1e-2)
case("Poisson mixed", "ChickWeight", "weight ~ log(Time + 1) + (1 | Chick)",
  lme4::fixef(lme4::glmer(f, d, poisson)), kind = "poisson", tolerance = 1e-3)
case("Michaelis-Menten", "Puromycin", "rate ~ conc", coef(nls(rate ~ SSmicmen(conc, Vmax, Km), d)),
  curve = "michaelis-menten")
case("typed", "Puromycin", "rate ~ a * conc^b", coef(nls(f, d, c(a = 200, b = 0.3))), curve = "typed")
# With gaps in the outcome alone, imputations pool to the fit of the complete rows, but for Monte Carlo error.
case("pooled", "mtcars", "mpg ~ wt", coef(lm(f, d)), imputations = 50, tolerance = 0.03,
  gaps = list(mpg = c(2, 9, 24)))
jsonlite::write_json(cases, "r-kinds.json", digits = 8, auto_unbox = TRUE, pretty = TRUE)
"""


def write_jamovi(data: pd.DataFrame, codes: pd.Series, levels: list[str]) -> None:
    fields = [
        {"name": "len", "type": "number", "measureType": "Continuous"},
        {"name": "supp", "type": "integer", "measureType": "Nominal", "dataType": "Text"},
        {"name": "dose", "type": "number", "measureType": "Continuous"},
    ]
    columns = (data["len"].to_numpy("<f8"), codes.to_numpy("<i4"), data["dose"].to_numpy("<f8"))
    with zipfile.ZipFile(SAMPLES / "sample.omv", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("metadata.json", json.dumps({"dataSet": {"rowCount": len(data), "fields": fields}}))
        archive.writestr("xdata.json", json.dumps({"supp": {"labels": list(enumerate(levels))}}))
        archive.writestr("data.bin", b"".join(column.tobytes() for column in columns))


def write_jasp(data: pd.DataFrame, codes: pd.Series, levels: list[str]) -> None:
    rows = {"rowNumber": data.index}
    for number, (decimals, integers) in enumerate([(data["len"], -1), ("nan", codes), (data["dose"], -1)]):
        rows |= {f"Column_{number}_DBL": decimals, f"Column_{number}_INT": integers}
    tables = {
        "DataSets": {"id": [1]},
        "Columns": {"id": range(3), "colIdx": range(3), "name": data.columns},
        "Labels": {"id": range(2), "columnId": 1, "value": range(2), "ordering": range(2), "label": levels},
        "DataSet_1": rows,
    }
    tables["Columns"]["columnType"] = ["scale", "nominal", "scale"]
    tables["Labels"]["originalValueJson"] = [json.dumps(level) for level in levels]
    with closing(sqlite3.connect(":memory:")) as database:
        for name, columns in tables.items():
            pd.DataFrame(columns).to_sql(name, database, index=False)
        with zipfile.ZipFile(SAMPLES / "sample.jasp", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("internal.sqlite", database.serialize())


def main() -> None:
    SAMPLES.mkdir(exist_ok=True)
    data = pd.read_csv(SOURCE)
    subprocess.run(["Rscript", "-"], input=R_SCRIPT + R_KINDS, text=True, cwd=SAMPLES, check=True)
    for suffix in ("xlsx", "xls", "ods"):
        subprocess.run(["soffice", "--headless", "--convert-to", suffix, SOURCE], cwd=SAMPLES, check=True)
        (SAMPLES / f"{SOURCE.stem}.{suffix}").replace(SAMPLES / f"sample.{suffix}")
    for suffix, write in {
        "sav": pyreadstat.write_sav,
        "zsav": partial(pyreadstat.write_sav, compress=True),
        "por": pyreadstat.write_por,
        "dta": pyreadstat.write_dta,
        "sas7bdat": pyreadstat.write_sas7bdat,
        "xpt": pyreadstat.write_xport,
    }.items():
        write(data, SAMPLES / f"sample.{suffix}")
    data.to_parquet(SAMPLES / "sample.parquet")
    data.to_csv(SAMPLES / "sample.txt", sep=";", decimal=",", index=False, encoding="utf-16")
    supplement = data["supp"].astype("category").cat
    for put_together in (write_jamovi, write_jasp):
        put_together(data, supplement.codes, list(supplement.categories))


if __name__ == "__main__":
    main()

"""Simulated studies with values missing at random, and their true coefficients."""

import numpy as np

from tests.helpers.models import table_of


def lose(random, values, driver, share=0.3):
    """The chance of a gap rises with `driver`, which stays observed."""
    z = (driver - driver.mean()) / driver.std()
    gaps = random.random(len(values)) < 1 / (1 + np.exp(-(np.log(share / (1 - share)) + z)))
    if values.dtype.kind == "U":
        return [None if gap else str(value) for gap, value in zip(gaps, values, strict=True)]
    return np.where(gaps, np.nan, values)


def _predictors(random, rows):
    z = random.normal(size=rows)
    return 0.5 * z + random.normal(size=rows), z


def plain(random, rows):
    x, z = _predictors(random, rows)
    y = 1 + x - z / 2 + random.normal(size=rows)
    return table_of(y=y, x=lose(random, x, y), z=lose(random, z, y, 0.15)), "y ~ x + z", {}, [1, 1, -0.5]


def interaction(random, rows):
    x, z = _predictors(random, rows)
    y = x + z + x * z + random.normal(size=rows)
    return table_of(y=y, x=lose(random, x, y), z=lose(random, z, y, 0.2)), "y ~ x * z", {}, [0, 1, 1, 1]


def square(random, rows):
    x = 1 + random.normal(size=rows)
    y = 1 - 2 * x + x**2 + random.normal(size=rows)
    return table_of(y=y, x=lose(random, x, y)), "y ~ x + I(x^2)", {}, [1, -2, 1]


def categories(random, rows):
    z = random.normal(size=rows)
    codes = (np.outer(z, [0, 0.5, -0.5]) + random.gumbel(size=(rows, 3))).argmax(axis=1)
    y = z + (codes == 1) - z * (codes == 2) + random.normal(size=rows)
    groups = lose(random, np.array(list("abc"))[codes], y)
    return table_of(y=y, g=groups, z=z), "y ~ g * z", {}, [0, 1, 0, 1, 0, -1]


def logistic(random, rows):
    x, z = _predictors(random, rows)
    y = (random.logistic(size=rows) < x - z / 2 + x * z / 2).astype(float)
    return table_of(y=y, x=lose(random, x, y), z=z), "y ~ x * z", {"kind": "binomial"}, [0, 1, -0.5, 0.5]


def counts(random, rows):
    x, z = _predictors(random, rows)
    y = random.poisson(np.exp(0.5 + 0.4 * x - 0.3 * z)).astype(float)
    table = table_of(y=y, x=lose(random, np.exp(x), y), z=z)
    return table, "y ~ log(x) + z", {"kind": "poisson"}, [0.5, 0.4, -0.3]


def helped(random, rows):
    """The outcome's gaps depend on a variable that is not in the model."""
    x = random.normal(size=rows)
    y = x + random.normal(size=rows)
    earlier = y + random.normal(size=rows) / 2
    table = table_of(y=lose(random, y, earlier, 0.35), x=lose(random, x, earlier, 0.1), earlier=earlier)
    return table, "y ~ x", {"helpers": ("earlier",)}, [0, 1]


STUDIES = {each.__name__: each for each in (plain, interaction, square, categories, logistic, counts, helped)}


def survey(seed=0, rows=120):
    """An outcome of every sort, and predictors of every sort, all with gaps."""
    random = np.random.default_rng(seed)
    x, z = _predictors(random, rows)
    codes = random.integers(3, size=rows)
    eta = (x - z + x * (codes == 1)) / 3
    columns = {
        "y": 3 * eta + random.normal(size=rows),
        "passed": np.where(random.logistic(size=rows) < 2 * eta, "yes", "no"),
        "visits": random.poisson(np.exp(1 + eta) * random.gamma(2, 0.5, rows)).astype(float),
        "cost": random.gamma(4, np.exp(eta / 2)),
        "x": x,
        "g": np.array(["a", "b", "-c"])[codes],
        "dose": 2.0 ** random.integers(3, size=rows),
        "days": random.uniform(1, 3, rows),
    }
    gappy = {name: lose(random, values, z, 0.08) for name, values in columns.items()}
    return table_of(**gappy, z=z, w=random.uniform(0.5, 2, rows), site=[*"uvwxyz"] * (rows // 6))

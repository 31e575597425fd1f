"""The bootstrap of several coefficients at once: joint tests, and the scatter of two."""

import math

import numpy as np

from regdesk.analyses.comparing.hypotheses import matrix_code
from regdesk.analyses.resampling.bootstrapped import Bootstrapped
from regdesk.engine.bootstrap import Cloud, cloud_of, resampling_p_value
from regdesk.formula.deparse import r_value
from regdesk.formula.restrictions import Restrictions
from regdesk.models.model import Model
from regdesk.results import heads
from regdesk.results.plots import Axis, Ink, Layer, Line, Plot, Points
from regdesk.results.r_layout import r_vector
from regdesk.results.result import Field, Note, Part, Reading, ResultTable, Role
from regdesk.results.wording import Italic, apa_p, level_text, sentence
from regdesk.support.phrases import listed
from regdesk.support.records import dataclass


@dataclass(frozen=True, eq=False)
class JointTest:
    restrictions: Restrictions
    cloud: Cloud | None
    distance: float = math.nan
    as_far: float = math.nan
    p_value: float = math.nan

    @property
    def label(self) -> str:
        return listed(self.restrictions.labels, most=4)


def joint_test(boot: Bootstrapped, restrictions: Restrictions) -> JointTest:
    found = boot.model.combinations(restrictions.matrix)
    coordinates, departures = found.coordinates, found.values - restrictions.values
    cloud = cloud_of(boot.refits.steps, coordinates)
    if cloud is None or found.covariance.any_rests_on_one_unit(
        np.asarray(np.linalg.qr(coordinates).Q, np.float64)
    ):
        return JointTest(restrictions, None)
    distance = cloud.distance(departures)
    as_far = cloud.as_far(distance)
    return JointTest(restrictions, cloud, distance, as_far, resampling_p_value(as_far, len(cloud.distances)))


def joint_code(model: Model, tests: list[JointTest]) -> list[str]:
    """Continues `refits_code`."""
    return [
        f"bootstrap_test(refits, {matrix_code(model, test.restrictions)}, "
        f"{r_vector(map(r_value, test.restrictions.values.tolist()))})"
        for test in tests
        if test.cloud is not None
    ]


def joint_parts(model: Model, tests: list[JointTest]) -> list[Part]:
    fields = (
        Field("hypothesis", "", [test.label for test in tests], Role.LABEL),
        Field("statistic", heads.head("Distance", "*D*²"), [test.distance for test in tests], Role.STATISTIC),
        Field("df", None, [len(test.restrictions.values) for test in tests], Role.COUNT),
        Field(
            "as.extreme",
            heads.head("As.far", "Resamples as far"),
            [test.as_far for test in tests],
            Role.COUNT,
        ),
        Field("p.value", heads.P_VALUE, [test.p_value for test in tests], Role.P_VALUE),
    )
    parts: list[Part] = [ResultTable("joint", "Bootstrap joint test", fields, digits=4)]
    for test in tests:
        if test.cloud is None:
            reason = (
                "it rests on a single row or cluster, or on too few resamples. Test fewer, or resample more"
            )
            parts.append(Note(f"The joint test of {test.label} is undefined: {reason}."))
            continue
        reps = len(test.cloud.distances)
        verdict = "hard to reconcile" if test.p_value < 1 - model.spec.level else "compatible"
        parts.append(
            Reading(
                f"{f'{test.as_far:,}' if test.as_far else 'None'} of the {reps:,} resamples lie as far from "
                f"the estimates as the hypothesis ({test.label}) does, so the data are {verdict} with it."
            )
        )
        statistic = (Italic("D"), f"² = {test.distance:.2f}, ")
        opening = f"In a bootstrap test of {test.label} ({reps:,} resamples), "
        parts.append(sentence(opening, statistic, apa_p(test.p_value), "."))
    return parts


def joint_plot(boot: Bootstrapped, lines: list[int], test: JointTest) -> Plot:
    model, centre = boot.model, boot.estimates[lines]
    layers: list[Layer] = [Points(boot.draws[lines[0]], boot.draws[lines[1]], noun="Resample")]
    if test.cloud is not None:
        outline = centre[:, None] + test.cloud.ellipse(model.spec.level)
        layers.append(Line(outline[0], outline[1]))
    layers.append(Points(centre[:1], centre[1:], noun="Estimate", colour=Ink.FIT))
    layers.append(
        Points(np.zeros(1), np.zeros(1), names={0: "Both zero"}, noun="Null point", colour=Ink.ALERT)
    )
    x, y = (Axis(model.names[model.estimable[line]]) for line in lines)
    return Plot(
        f"Joint bootstrap with {level_text(model.spec.level)} ellipse ({model.name})", x, y, tuple(layers)
    )

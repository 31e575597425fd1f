"""Panels that show the same variable on an axis give it the same range."""

from collections.abc import Sequence
from dataclasses import replace

from regdesk.results.plots import Plot
from regdesk.results.styling import axis_key
from regdesk.ui.plots.viewport import Range, Scale, Viewport

_LEAST_SHARE = 0.15
"""Of the common range, that each panel must need. The residuals of two outcomes share only a name."""


def with_common_ranges(plots: Sequence[Plot], views: Sequence[Viewport]) -> list[Viewport]:
    across = _common(plots, [(view.x, view.x_scale) for view in views], upright=False)
    up = _common(plots, [(view.y, view.y_scale) for view in views], upright=True)
    return [
        replace(view, x=x, x_scale=x_scale, y=y, y_scale=y_scale)
        for view, (x, x_scale), (y, y_scale) in zip(views, across, up, strict=True)
    ]


def _common(
    plots: Sequence[Plot], own: list[tuple[Range, Scale]], upright: bool
) -> list[tuple[Range, Scale]]:
    alike: dict[tuple[str, bool, bool], list[int]] = {}
    for index, (plot, (span, scale)) in enumerate(zip(plots, own, strict=True)):
        axis = plot.y if upright else plot.x
        if (axis.label or axis.style.title is not None) and not (axis.categories or plot.diagram):
            has_break = scale.zero >= span[0]
            alike.setdefault((axis_key(plot, upright), scale.logarithmic, has_break), []).append(index)
    common = list(own)
    for members in alike.values():
        spans, scales = zip(*(own[index] for index in members), strict=True)
        whole = _union(spans)
        if min(high - low for low, high in spans) >= _LEAST_SHARE * (whole[1] - whole[0]):
            marked = next((scale.marked for scale in scales if scale.marked), None)
            lowest = min(scales, key=lambda scale: scale.zero)
            for index in members:
                common[index] = whole, replace(lowest, marked=marked)
    return common


def _union(spans: Sequence[Range]) -> Range:
    return min(low for low, _ in spans), max(high for _, high in spans)

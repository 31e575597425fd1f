"""Very many points as a picture. Every point lands in a pixel, so no outlier is lost."""

import numpy as np
from PySide6.QtGui import QColor, QImage

from regdesk.engine.arrays import Floats, Ints
from regdesk.ui.plots.viewport import Viewport

_CHUNK = 65_536


class PixelGrid:
    """The viewport's pixels, with a border that takes whatever is out of view or NaN."""

    def __init__(self, view: Viewport, scale: float) -> None:
        self._view, self._scale = view, scale
        self.width = max(1, round(view.rect.width() * scale))
        self.height = max(1, round(view.rect.height() * scale))

    def cells(self, x: Floats, y: Floats) -> Ints:
        cells = np.empty(len(x), dtype=np.intp)
        x, y = self._view.x_scale.position(x), self._view.y_scale.position(y)
        # In pieces that stay in the cache.
        for start in range(0, len(x), _CHUNK):
            piece = slice(start, start + _CHUNK)
            rows = _steps(y[piece], self._view.y[1], self._view.y[0], self.height)
            rows *= self.width + 2
            rows += _steps(x[piece], *self._view.x, self.width)
            cells[piece] = rows
        return cells

    def counts(self, cells: Ints) -> Ints:
        counts = np.bincount(cells, minlength=(self.width + 2) * (self.height + 2))
        return counts.reshape(self.height + 2, self.width + 2)[1:-1, 1:-1]

    def picture(self, counts: Ints, colour: QColor, faintest: float) -> QImage:
        """Each point is a small disc, and ink deepens with the logarithm of how many overlap."""
        covered = _disc_sums(counts.astype(np.float32), max(1, round(1.6 * self._scale)))
        depth = np.log(np.maximum(covered, 1))
        depth *= 255 * (1 - faintest) / max(float(depth.max()), 2.0)
        depth += 255 * faintest
        depth *= covered > 0
        # Qt stalls every thread while it packs a picture into an SVG or PDF. Few shades pack quickly.
        shades = depth.astype(np.uint8) >> 3
        image = QImage(shades.data, self.width, self.height, self.width, QImage.Format.Format_Indexed8).copy()
        image.setColorTable([shade * 255 // 31 << 24 | colour.rgb() & 0xFFFFFF for shade in range(32)])
        return image


def _steps(values: Floats, start: float, stop: float, count: int) -> np.ndarray:
    steps = values - (start - (stop - start) / count)
    steps *= count / (stop - start)
    np.fmin(np.fmax(steps, 0, out=steps), count + 1, out=steps)
    return steps.astype(np.int32)


def _disc_sums(counts: np.ndarray, radius: int) -> np.ndarray:
    """Sums over a disc, built from horizontal runs of growing length."""
    height, width = counts.shape
    padded = np.pad(counts, radius)
    run, reach, total = padded[:, radius : radius + width].copy(), 0, np.zeros_like(counts)
    for offset in range(radius, -1, -1):
        while (reach + 1) ** 2 + offset**2 <= radius**2 + radius:
            reach += 1
            run += padded[:, radius - reach :][:, :width]
            run += padded[:, radius + reach :][:, :width]
        for top in {radius - offset, radius + offset}:
            total += run[top : top + height]
    return total

"""Arithmetic on pairs of doubles, which carry about 30 significant digits."""

from __future__ import annotations

from typing import Any

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.blocks import inner_products
from regdesk.support.records import dataclass

_SPLITTER = 2.0**27 + 1


@dataclass(slots=True)
class Twofold:
    """The unevaluated sum `high + low`, where `high` is that sum rounded to a double."""

    high: Floats
    low: Floats

    @staticmethod
    def of(values: Floats) -> Twofold:
        return Twofold(values, np.zeros_like(values))

    def __getitem__(self, index: Any) -> Twofold:
        return Twofold(self.high[index], self.low[index])

    def __setitem__(self, index: Any, value: Twofold) -> None:
        self.high[index] = value.high
        self.low[index] = value.low

    def __add__(self, other: Twofold) -> Twofold:
        leading = exact_sum(self.high, other.high)
        return exact_sum(leading.high, leading.low + (self.low + other.low))

    def __sub__(self, other: Twofold) -> Twofold:
        return self + Twofold(-other.high, -other.low)

    def __mul__(self, other: Twofold) -> Twofold:
        leading = exact_product(self.high, other.high)
        return _tidied(leading.high, leading.low + (self.high * other.low + self.low * other.high))

    def __truediv__(self, other: Twofold) -> Twofold:
        quotient = self.high / other.high
        return _tidied(quotient, (self - other * Twofold.of(quotient)).high / other.high)

    def sqrt(self) -> Twofold:
        root = np.sqrt(self.high)
        return _tidied(root, (self - exact_product(root, root)).high / (2 * root))


def _tidied(large: Floats, small: Floats) -> Twofold:
    high = large + small
    return Twofold(high, small - (high - large))


def exact_sum(a: Floats, b: Floats) -> Twofold:
    """Knuth's error-free addition."""
    high = a + b
    b_part = high - a
    return Twofold(high, (a - (high - b_part)) + (b - b_part))


def _halves(values: Floats) -> tuple[Floats, Floats]:
    scaled = _SPLITTER * values
    upper = scaled - (scaled - values)
    return upper, values - upper


def exact_product(a: Floats, b: Floats) -> Twofold:
    """Dekker's error-free multiplication."""
    high = a * b
    (a1, a2), (b1, b2) = _halves(a), _halves(b)
    return Twofold(high, ((a1 * b1 - high) + a1 * b2 + a2 * b1) + a2 * b2)


def cross_products(lines: Twofold) -> Twofold:
    """`lines @ lines.T` to about 28 digits, at BLAS speed (Ozaki's splitting).

    Each line is cut into slices so short that their products, and the sums of those, round nowhere.
    """
    bits = (52 - lines.high.shape[1].bit_length()) // 2
    _, exponents = np.frexp(np.abs(lines.high).max(axis=1, keepdims=True))
    rounder = np.ldexp(1.5, exponents + 52 - bits)
    first = (lines.high + rounder) - rounder
    rest = lines.high - first
    rounder *= 2.0**-bits
    second = (rest + rounder) - rounder
    third = (rest - second) + lines.low
    rest += lines.low
    middle, tail = inner_products(first, second), inner_products(first, third)
    return exact_sum(inner_products(first, first), middle + middle.T) + Twofold.of(
        tail + tail.T + inner_products(rest, rest)
    )

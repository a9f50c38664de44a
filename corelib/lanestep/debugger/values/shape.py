"""A value is one number per lane. Its shape says at a glance what they have in common."""

from dataclasses import dataclass, replace
from enum import Enum
from itertools import pairwise
from typing import Any

import numpy as np

from lanestep.debugger.values.scalars import Number
from lanestep.wording import plural

#: Quoted, since importing numpy.ma would slow the start.
type Numbers = np.ma.MaskedArray[Any, np.dtype[Any]]

#: At most one lane in this many may differ from the rest and still count as an outlier.
_OUTLIER_SHARE = 8
#: Among varied numbers, an outlier lies this many times the spread of the middle ones beyond them.
_OUTLIER_DISTANCE = 20


class Kind(Enum):
    UNIFORM = "uniform"
    RAMP = "ramp"
    OUTLIERS = "outliers"
    VARIED = "varied"


@dataclass(frozen=True)
class Shape:
    """Lane n holds `base + step * n`, apart from the outliers. For VARIED, base and step mean nothing."""

    kind: Kind
    base: Number
    step: Number
    outliers: tuple[int, ...]
    nans: tuple[int, ...]
    infinities: tuple[int, ...]
    #: The extremes of the finite numbers.
    low: Number
    high: Number
    summary: str


def shape_of(numbers: Numbers, pointee_size: int | None = None) -> Shape | None:
    """The shape of the lanes that are not masked. A ramp of pointers is told in elements."""
    lanes = np.flatnonzero(~np.ma.getmaskarray(numbers))
    if not len(lanes):
        return None
    values = numbers.data[lanes]
    if values.dtype.kind == "u" and pointee_size is None and (wrapped := _wrapped_ramp(numbers)):
        return wrapped
    nans = infinities = lanes[:0]
    if values.dtype.kind == "f":
        nans, infinities = lanes[np.isnan(values)], lanes[np.isinf(values)]
    # Python's numbers, because differences of 64-bit integers do not fit NumPy's.
    by_lane: dict[int, Number] = dict(zip(lanes.tolist(), values.tolist(), strict=True))
    special = [*nans.tolist(), *infinities.tolist()]
    finite = {lane: number for lane, number in by_lane.items() if lane not in special}
    ordered = sorted(finite.values())
    base: Number
    step: Number
    outliers: list[int]
    if not finite:
        first = by_lane[int(lanes[0])]
        same = len(nans) == len(lanes) or all(number == first for number in by_lane.values())
        kind, base, step, outliers = Kind.UNIFORM if same else Kind.VARIED, first, 0, []
        ordered = [first]
    else:
        kind, base, step, outliers = _fit(finite, ordered, values.dtype)
        if special and kind is Kind.UNIFORM:
            kind = Kind.OUTLIERS
    parts = [_pattern(kind, base, step, ordered, pointee_size)] if finite else []
    if values.dtype.kind == "b" and kind is not Kind.UNIFORM:
        rarer = bool(2 * values.sum() <= len(values))
        parts = [f"{str(rarer).lower()} in {_lanes(lanes[values == rarer].tolist())}"]
    elif outliers:
        parts.append(f"{'outlier in' if kind is Kind.VARIED else 'except'} {_lanes(outliers)}")
    parts += [f"{len(found)} {label}" for found, label in ((nans, "NaN"), (infinities, "inf")) if len(found)]
    return Shape(
        kind,
        base,
        step,
        tuple(outliers),
        tuple(nans.tolist()),
        tuple(infinities.tolist()),
        ordered[0],
        ordered[-1],
        ", ".join(parts).replace(", except", " except"),
    )


def _wrapped_ramp(numbers: Numbers) -> Shape | None:
    """An unsigned ramp that has gone below zero, as `i - 1` does in lane 0."""
    signed = np.ma.MaskedArray(numbers.data.view(f"i{numbers.itemsize}"), np.ma.getmaskarray(numbers))
    below = np.flatnonzero(signed.filled(0) < 0).tolist()
    shape = shape_of(signed) if 0 < len(below) < signed.count() else None
    if shape is None or shape.kind is not Kind.RAMP or shape.outliers:
        return None
    summary = f"{shape.summary}, wrapped in {_lanes(below)}"
    return replace(
        shape, outliers=tuple(below), low=int(numbers.min()), high=int(numbers.max()), summary=summary
    )


def _fit(
    finite: dict[int, Number], ordered: list[Number], dtype: np.dtype[Any]
) -> tuple[Kind, Number, Number, list[int]]:
    """Medians find the line through most lanes, whatever the few others hold."""
    low, high = ordered[0], ordered[-1]
    if low == high:
        return Kind.UNIFORM, low, 0, []
    lanes, allowed = list(finite), len(finite) // _OUTLIER_SHARE
    is_float = dtype.kind == "f"
    neighbours = pairwise(lanes)
    slopes = sorted(
        (finite[b] - finite[a]) / (b - a) if is_float else (finite[b] - finite[a]) // (b - a)
        for a, b in neighbours
    )
    step = slopes[len(slopes) // 2]
    base = sorted(number - step * lane for lane, number in finite.items())[len(lanes) // 2]
    # Rounding moves a float off the line by an ulp, and an ulp of the step by one for each lane.
    reach = max(abs(base), abs(base + step * lanes[-1]))
    slack = min(reach * float(np.finfo(dtype).eps) * len(lanes), abs(step) / 4) if is_float else 0
    off = [lane for lane, number in finite.items() if not abs(number - base - step * lane) <= slack]
    if len(off) <= allowed and (len(lanes) > 2 or not step):
        return Kind.RAMP if step else Kind.OUTLIERS, 0 if abs(base) <= slack else base, step, off
    inner_low, inner_high = ordered[allowed], ordered[-1 - allowed]
    margin = (inner_high - inner_low) * _OUTLIER_DISTANCE
    far = [lane for lane, number in finite.items() if not inner_low - margin <= number <= inner_high + margin]
    return Kind.VARIED, 0, 0, far if margin else []


def _short(number: Number) -> str:
    return f"{number:.4g}" if isinstance(number, float) or abs(number) >= 10**12 else str(number)


def _lanes(lanes: list[int]) -> str:
    if len(lanes) > 4:
        return f"{len(lanes)} lanes"
    return f"{plural(len(lanes), 'lane')} {' '.join(map(str, lanes))}"


def _pattern(kind: Kind, base: Number, step: Number, ordered: list[Number], pointee_size: int | None) -> str:
    if kind is Kind.UNIFORM:
        return "all lanes"
    if kind is Kind.VARIED:
        if pointee_size:
            return f"{len(set(ordered))} addresses"
        return f"{_short(ordered[0])} to {_short(ordered[-1])}"
    if not step:
        return "one address" if pointee_size else _short(base)
    if pointee_size:
        if step == pointee_size:
            return "consecutive"
        return f"stride {step} bytes" if step % pointee_size else f"stride {step // pointee_size}"
    term = "lane" if abs(step) == 1 else f"{_short(abs(step))} * lane"
    if not base:
        return f"-{term}" if step < 0 else term
    return f"{_short(base)} {'-' if step < 0 else '+'} {term}"

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from lanestep.debugger.values.levels import sparks
from lanestep.debugger.values.shape import Kind, shape_of

LANES = np.arange(64)


def with_lanes(numbers, **changes):
    numbers = numbers.copy()
    for lane, number in changes.items():
        numbers[int(lane.removeprefix("lane"))] = number
    return np.ma.masked_array(numbers)


@pytest.mark.parametrize(
    ("numbers", "kind", "summary"),
    [
        (with_lanes(LANES * 0 + 5), Kind.UNIFORM, "all lanes"),
        (with_lanes(LANES), Kind.RAMP, "lane"),
        (with_lanes(LANES + 64), Kind.RAMP, "64 + lane"),
        (with_lanes(10 - 3 * LANES), Kind.RAMP, "10 - 3 * lane"),
        (with_lanes((1 + LANES * 0.1).astype("f4")), Kind.RAMP, "1 + 0.1 * lane"),
        (with_lanes(LANES, lane0=99), Kind.RAMP, "lane except lane 0"),
        (with_lanes(LANES * 0, lane3=1, lane7=2), Kind.OUTLIERS, "0 except lanes 3 7"),
        (with_lanes(LANES * 0.0, lane9=np.nan), Kind.OUTLIERS, "0, 1 NaN"),
        (with_lanes(LANES * np.nan), Kind.UNIFORM, "64 NaN"),
        (with_lanes(LANES % 8), Kind.VARIED, "0 to 7"),
        (with_lanes(np.sin(LANES), lane5=1e9), Kind.VARIED, "-1 to 1e+09, outlier in lane 5"),
        (np.ma.masked_array(LANES * 2, LANES % 3 > 0), Kind.RAMP, "2 * lane"),
    ],
)
def test_shapes(numbers, kind, summary):
    shape = shape_of(numbers)
    assert (shape.kind, shape.summary) == (kind, summary)


def test_pointers_are_told_in_elements():
    addresses = (2**63 + 12 * LANES.astype(object)).astype("u8")
    assert shape_of(np.ma.masked_array(addresses), 12).summary == "consecutive"
    assert shape_of(np.ma.masked_array(addresses), 4).summary == "stride 3"


def test_no_lanes_have_no_shape():
    assert shape_of(np.ma.masked_array(LANES, True)) is None


def test_sparkline_marks_gaps_and_nans():
    numbers = np.ma.masked_array([0, 7, np.nan, 3, 1], [0, 0, 0, 1, 0])
    assert sparks(numbers, 1) == [(0, 0), (1, 7), (2, -1), None, (4, 1)]


@given(arrays(st.sampled_from(["i1", "u8", "i8", "f2", "f4", "f8", "?"]), 32), arrays(bool, 32))
def test_a_shape_never_lies(data, mask):
    numbers = np.ma.masked_array(data, mask)
    shape = shape_of(numbers)
    assert [cell is None for cell in sparks(numbers, 4)] == mask.reshape(8, 4).all(axis=1).tolist()
    assert (shape is None) == mask.all()
    if shape and shape.kind is not Kind.VARIED:
        for lane in set(np.flatnonzero(~mask).tolist()) - {*shape.outliers, *shape.nans, *shape.infinities}:
            assert abs(data[lane].item() - shape.base - shape.step * lane) <= abs(shape.step) / 2

"""Random programs of accesses and barriers: the checker against a plain statement of what a race is."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lanestep

SOURCE = Path(__file__).with_name("programs") / "steps.hip"
THREADS, BLOCKS = 96, 2
READ, WRITE, BARRIER = range(3)


@st.composite
def access(draw):
    first = draw(st.sampled_from([0, 0, 5, 32, 64]))
    last = min(first + draw(st.sampled_from([0, 15, 31, 95])), THREADS - 1)
    start, stride = draw(st.sampled_from([0, 0, 1, 32, 100])), draw(st.sampled_from([1, 1, 1, 0, 2]))
    return (
        draw(st.sampled_from([READ, WRITE])),
        first,
        last,
        start,
        stride,
        draw(st.sampled_from([0, 512, 512, 512])),
    )


def has_race(steps, shared, lanes, lock_step):
    touches, phase = {}, 0
    for number, (kind, first, last, start, stride, apart) in enumerate(steps):
        phase += kind == BARRIER
        for block in range(BLOCKS) if kind != BARRIER else ():
            for thread in range(first, last + 1):
                word = start + (thread - first) * stride + block * apart
                touches.setdefault((word, block * shared), []).append((kind, block, thread, phase, number))

    def ordered(one, other):
        (_, block, thread, phase, number), (_, block2, thread2, phase2, number2) = one, other
        in_step = lock_step and thread // lanes == thread2 // lanes and number != number2
        return block == block2 and (thread == thread2 or phase != phase2 or in_step)

    pairs = (pair for each in touches.values() for pair in combinations(each, 2))
    return any(WRITE in (one[0], other[0]) and not ordered(one, other) for one, other in pairs)


@pytest.fixture(scope="module", params=[("h100", 32, False), ("mi300x", 64, True)], ids=lambda each: each[0])
def device(request):
    name, lanes, lock_step = request.param
    return lanestep.load(SOURCE, device=name), lanes, lock_step


@settings(max_examples=120)
@given(
    steps=st.lists(access() | st.just((BARRIER, 0, 0, 0, 0, 0)), min_size=1, max_size=4), shared=st.booleans()
)
def test_a_race_is_reported_exactly_when_there_is_one(device, steps, shared):
    module, lanes, lock_step = device
    kernel = module.in_shared if shared else module.in_global
    arrays = np.zeros(1024, np.int32), np.zeros(1024), np.array(steps, np.int32)
    try:
        kernel[BLOCKS, THREADS](*arrays, len(steps), np.zeros(BLOCKS * THREADS, np.int32), check=True)
        kinds = set()
    except lanestep.KernelError as error:
        kinds = {finding.kind for finding in error.findings}
    assert kinds == ({"race"} if has_race(steps, shared, lanes, lock_step) else set())

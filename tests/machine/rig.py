"""Runs kernels on a bare Machine, with no host program."""

import struct

import numpy as np

from lanestep.machine.dispatch import Launch
from lanestep.machine.events import EventKind
from lanestep.machine.machine import Machine
from lanestep.machine.memory import Allocation, Kind
from lanestep.machine.profiles import load_profile
from lanestep.toolchain.build import build


def triple(size):
    return (*size, 1, 1)[:3] if isinstance(size, tuple) else (size, 1, 1)


class Rig:
    def __init__(self, path, device="mi300x", optimised=True, **options):
        profile = load_profile(device)
        built = build([path], profile.build_target, [], host=False)
        self.machine = Machine(profile, built, optimised, **options)

    def put(self, array):
        allocation = self.machine.memory.allocate(array.nbytes, Kind.DEVICE)
        self.machine.memory.write(allocation.address, array.tobytes())
        return allocation

    def get(self, allocation, dtype=np.uint32):
        return np.frombuffer(self.machine.memory.view(allocation), dtype).copy()

    def launch(self, name, grid, block, *arguments, **options):
        kernel = self.machine.image.kernel(0, name)
        packed = bytearray(kernel.argument_bytes)
        for argument, (offset, size) in zip(arguments, kernel.parameters, strict=True):
            if isinstance(argument, float):
                struct.pack_into("<f" if size == 4 else "<d", packed, offset, argument)
            else:
                value = argument.address if isinstance(argument, Allocation) else argument
                packed[offset : offset + size] = (value % (1 << 8 * size)).to_bytes(size, "little")
        return self.machine.launch(Launch(kernel, triple(grid), triple(block), bytes(packed), **options))

    def run(self, name, grid, block, *arguments, **options):
        self.launch(name, grid, block, *arguments, **options)
        event = self.machine.run()
        assert event.kind is EventKind.FINISHED, event

"""A machine's state as plain values, to compare one moment with another."""

from lanestep.machine.waves import WaveState


def memory_of(machine):
    return {each.address: bytes(machine.memory.view(each)) for each in machine.memory.allocations}


def state_of(machine):
    """All that a user could look at."""
    waves = [
        (
            (wave.id, wave.unit, wave.state is WaveState.BARRIER, wave.held, wave.lane_pcs()),
            [wave.read_lanes(register) for register in wave.program.registers],
            [wave.read_memory(each.address, each.size) for each in wave.program.objects if each.shared],
        )
        for wave in machine.waves()
    ]
    counts = [
        (each.id, each.queued, each.finished) for each in machine.dispatches if each.finished < each.total
    ]
    return machine.clock, counts, waves, memory_of(machine)

"""The simulated device. Only `pause` and a dispatch's counts may be used while another thread runs it."""

import struct
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import asdict
from itertools import islice
from math import prod
from typing import TYPE_CHECKING, Any

lazy import numpy as np

from lanestep.errors import LanestepError
from lanestep.lowering.isa import CONSTANTS, SPECIALS
from lanestep.lowering.program import FIELD_MASK, Frame, Program, Register, Style, Variable
from lanestep.machine._core import ffi, lib
from lanestep.machine.dispatch import Dispatch, Launch
from lanestep.machine.events import NEVER, Event, EventKind, Fault, Steering, Watch
from lanestep.machine.image import Image
from lanestep.machine.loading import LoadedProgram, Probe, allocated
from lanestep.machine.masks import ALL_LANES, lanes_of
from lanestep.machine.memory import Memory
from lanestep.machine.occupancy import capacity, demand
from lanestep.machine.services import explain_fault, serve
from lanestep.machine.waves import Wave, register_lanes
lazy from lanestep.lowering.probes import lower_probe

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from lanestep.machine.history.recorder import History
    from lanestep.machine.profiles import Profile
    from lanestep.toolchain.build import Build


_MOST_PRELOADED = 32
_FREE_RUN = Steering()
_LAUNCH_SPECIALS = 8 * SPECIALS.index("grid_dim_x")
# Compilers turn much recursion into loops, so a smaller limit would refuse programs that work.
_LEAST_STACK = 16 * 1024


class Machine:
    def __init__(
        self,
        profile: Profile,
        build: Build,
        optimised: bool = False,
        seed: int = 0,
        jobs: int = 1,
        vgprs: int | None = None,
    ) -> None:
        self.profile = profile
        self.jobs = min(jobs, lib.MAX_WORKERS)
        limits = ffi.new("Capacity *", asdict(capacity(profile)))
        self.core = allocated(
            lib.ls_create(limits, profile.wave_size, self.jobs, seed % (1 << 64)), lib.ls_destroy
        )
        self.memory = Memory(self.core, profile.memory_bytes)
        self.image = Image(
            build, Style(profile.wave_size, profile.vendor == "nvidia", optimised), self.memory, vgprs
        )
        self.on_output: Callable[[bytes], object] = lambda _: None
        self.stack_limit = 1024
        self.heap_limit = 8 << 20
        # Changes whenever workgroups may have come or gone.
        self.generation = 0
        # Set by a History while it records.
        self.history: History | None = None
        self._dispatches: dict[int, Dispatch] = {}
        self._loaded: dict[Program, LoadedProgram] = {}
        self._watches: Sequence[Watch] = ()
        self._core_watches = None
        self._mid_step = False

    @property
    def clock(self) -> int:
        """Wave instructions executed."""
        return int(self.core.state.clock)

    @property
    def keep_going(self) -> bool:
        """After a fault, running on skips the faulty access or ends the faulty lanes."""
        return bool(self.core.keep_going)

    @keep_going.setter
    def keep_going(self, value: bool) -> None:
        self.core.keep_going = value

    @property
    def catch_placement(self) -> bool:
        return bool(self.core.catch_placement)

    @catch_placement.setter
    def catch_placement(self, value: bool) -> None:
        self.core.catch_placement = value

    @property
    def dispatches(self) -> list[Dispatch]:
        """The unfinished ones, in order of launch."""
        return list(self._dispatches.values())

    @property
    def placed_waves(self) -> int:
        """Those of all resident workgroups, whether or not they have ended."""
        return sum(each.resident * each.waves_per_group for each in self.dispatches)

    def dispatch(self, dispatch_id: int) -> Dispatch:
        return self._dispatches[dispatch_id]

    def find_dispatches(self, candidates: Iterable[Dispatch]) -> None:
        """Follows the core, once its history has put it in another state."""
        known, core = {dispatch.id: dispatch for dispatch in candidates}, self.core.state.dispatches
        self._dispatches = {}
        while core:
            dispatch = self._dispatches[core.id] = known[core.id]
            dispatch.core, core = core, core.next
        self.generation += 1
        self._mid_step = False

    def loaded(self, program: Program) -> LoadedProgram:
        if program not in self._loaded:
            self._loaded[program] = LoadedProgram(program, self.image.address_of, self.jobs)
        return self._loaded[program]

    def preload(self) -> None:
        """Readies the kernels that earlier runs launched, so that their first launches need not."""
        for kernel in islice(self.image.lowered_kernels(), _MOST_PRELOADED):
            self.loaded(kernel.program)
            _ = kernel.name, kernel.usage

    def launch(self, launch: Launch) -> Dispatch:
        """The launch must have passed `limits`. Its first workgroups are placed at once."""
        kernel, cluster = launch.kernel, launch.cluster or (1, 1, 1)
        loaded = self.loaded(kernel.program)
        depth_limit = min(max(self.stack_limit, _LEAST_STACK) // kernel.program.least_stack_frame, FIELD_MASK)
        flags = launch.cooperative | bool(launch.cluster) << 1
        registers = loaded.registers.ljust(CONSTANTS["ARGUMENTS"] + len(launch.arguments), b"\0")
        struct.pack_into("<8Q", registers, _LAUNCH_SPECIALS, *launch.grid, *cluster, flags, depth_limit)
        arguments = launch.arguments[: kernel.argument_bytes]
        registers[CONSTANTS["ARGUMENTS"] : CONSTANTS["ARGUMENTS"] + len(arguments)] = arguments
        del registers[kernel.program.register_bytes :]
        needs = demand(self.profile, kernel.usage, prod(launch.block), launch.dynamic_shared)
        buffer = ffi.from_buffer("uint8_t[]", registers)
        shape = (launch.grid, launch.block, cluster, launch.dynamic_shared, launch.extent)
        description = ffi.new("Launch *", (loaded.core, *shape, vars(needs), buffer, len(buffer)))
        core = lib.ls_launch(self.core, description)
        if not core:
            raise LanestepError("this machine has no memory left for another launch")
        dispatch = self._dispatches[core.id] = Dispatch(launch, needs.waves, core)
        if self.history:
            self.history.launched(dispatch, description, registers)
        return dispatch

    def cancel(self) -> None:
        if self.history:
            self.history.forget()
        lib.ls_cancel(self.core)
        self._dispatches.clear()
        self.generation += 1

    def pause(self) -> None:
        lib.ls_pause(self.core)

    @staticmethod
    def pc_set(program: Program, pcs: Collection[int]) -> Any:
        """As the core's `stop_at`."""
        marks = bytearray(len(program.instructions))
        for pc in pcs:
            marks[pc] = 1
        return ffi.from_buffer("uint8_t[]", marks)

    def _steer(self, steering: Steering) -> Any:
        """Returns what the core now points to, which must be kept until it has run."""
        until = NEVER if steering.until is None else steering.until
        if steering.budget is not None:
            until = min(until, self.clock + steering.budget)
        focus = self.wave(steering.focus) if steering.focus else None
        focus_until, stop_at = NEVER, ffi.NULL
        if focus and steering.instructions is not None:
            focus_until = focus.executed + steering.instructions
        if focus and steering.stop_at is not None:
            stop_at = self.pc_set(focus.program, steering.stop_at)
        if focus and (stop_at or steering.instructions) and not self._mid_step:
            lib.ls_stand(focus.core)
        lanes = ALL_LANES if steering.lane is None else 1 << steering.lane
        serial = until != NEVER and not steering.roughly
        heeds_traps = True
        flags = (steering.alone, steering.admit, steering.gather, heeds_traps, serial)
        self.core.steering = (until, steering.focus or 0, focus_until, lanes, stop_at, *flags)
        return stop_at

    def run(self, steering: Steering | None = None) -> Event:
        """Runs, without the GIL, until there is something to tell."""
        steering = steering or _FREE_RUN
        focus = self.wave(steering.focus) if steering.focus else None
        pointed_to = self._steer(steering)
        while True:
            raw = self.history.run() if self.history else lib.ls_run(self.core)
            self.generation += 1
            event = self.event_of(raw)
            if event.kind is not EventKind.SERVICE:
                break
            if fault := serve(self, event):
                event = fault
                break
        del pointed_to
        self._mid_step = event.kind in (EventKind.BUDGET, EventKind.FINISHED) and focus is not None
        if event.kind is EventKind.STEPPED and focus:
            event.wave, event.dispatch = focus, focus.dispatch
        return event

    def event_of(self, raw: Any) -> Event:
        kind = EventKind(raw.kind)
        if kind is EventKind.FINISHED:
            return Event(kind, self._dispatches.pop(raw.dispatch))
        event = Event(
            kind,
            self._dispatches.get(raw.dispatch),
            self.wave(raw.wave) if raw.wave else None,
            raw.lanes,
            raw.pc,
        )
        if kind in (EventKind.FAULT, EventKind.WATCH):
            event.size, event.write = raw.size, raw.write
            event.addresses = {lane: raw.addresses[lane] for lane in lanes_of(raw.lanes)} if raw.size else {}
        if kind is EventKind.WATCH:
            event.watch = self._watches[raw.watch]
        elif kind is EventKind.FAULT:
            event.fault = Fault(raw.fault)
            explain_fault(event)
        return event

    def set_traps(self, program: Program, traps: Mapping[int, Probe | None]) -> None:
        """Replaces a program's traps. One with a condition fires for the lanes where that is not zero."""
        loaded = self.loaded(program)
        for pc in {*loaded.traps, *traps}:
            condition = traps.get(pc)
            lib.ls_set_trap(loaded.core, pc, pc in traps, condition.core if condition else ffi.NULL)
        loaded.traps = dict(traps)

    def set_watches(self, watches: Sequence[Watch]) -> None:
        rows = [(w.address, w.size, w.lanes, w.group or 0, w.wave or 0, w.read, w.write) for w in watches]
        self._watches = list(watches)
        self.core.watches = self._core_watches = ffi.new("Watch[]", rows)
        self.core.watch_count = len(rows)
        self.core.epoch += 1

    def probe(
        self,
        program: Program,
        lines: Sequence[str],
        inputs: Mapping[str, Variable | Register],
        results: Sequence[str],
        frame: Frame | None = None,
    ) -> Probe:
        """Compiles straight-line IR for the waves of `program`. An input stands for a variable's value if
        that is in a register, and else for its address. Loads of bad addresses give zero."""
        lowered = lower_probe(self.image.linker, self.image.style, program, lines, inputs, results, frame)
        return Probe(LoadedProgram(lowered.program, self.image.address_of), lowered.imports, lowered.results)

    def evaluate(self, probe: Probe, waves: Sequence[Wave]) -> NDArray[np.uint64]:
        """The results' bits, by result, wave and lane; inactive lanes are computed too."""
        lanes = self.profile.wave_size
        values = np.empty((len(probe.results), len(waves), lanes), np.uint64)
        for number, wave in enumerate(waves):
            registers = lib.ls_evaluate(self.core, probe.core, wave.core)
            for row, result in zip(values, probe.results, strict=True):
                row[number] = register_lanes(registers, result, lanes)
        return values

    def wave(self, wave_id: int) -> Wave | None:
        """The wave, while it is resident and has not ended."""
        group = lib.ls_find_group(self.core, wave_id)
        return Wave(self, wave_id, group) if group and group.live >> wave_id - group.first_wave & 1 else None

    def waves(self) -> list[Wave]:
        found, group = [], self.core.state.first_resident
        while group:
            found += [Wave(self, group.first_wave + index, group) for index in lanes_of(group.live)]
            group = group.next
        return found

    def wave_table(self) -> NDArray[Any]:
        """A record for each of `waves()`, with the fields of the core's WaveRow."""
        fields = [(name, f"<u{ffi.sizeof(field.type)}") for name, field in ffi.typeof("WaveRow").fields]
        rows = np.empty(self.core.state.resident_waves, fields)
        return rows[: lib.ls_list_waves(self.core, ffi.from_buffer("WaveRow[]", rows), ffi.NULL)]

    def lane_pcs(self) -> NDArray[np.int32]:
        """By wave, as in `wave_table`, and lane: -1 for a lane that is unused or has ended."""
        pcs = np.empty((self.core.state.resident_waves, self.profile.wave_size), np.int32)
        return pcs[: lib.ls_list_waves(self.core, ffi.NULL, ffi.from_buffer("int32_t[]", pcs))]

    def unit_table(self) -> NDArray[Any]:
        """What each unit has given out: `groups`, `lds`, `barriers`; by SIMD `slots`, `vgprs`, `sgprs`."""
        limits, size = self.core.capacity, ffi.sizeof("Unit")
        shapes = dict.fromkeys(("groups", "lds", "barriers"), "<u4")
        shapes |= dict.fromkeys(("slots", "vgprs", "sgprs"), f"({limits.simds},)<u4")
        offsets = [ffi.offsetof("Unit", name) for name in shapes]
        layout = np.dtype(
            {"names": list(shapes), "formats": list(shapes.values()), "offsets": offsets, "itemsize": size}
        )
        return np.frombuffer(ffi.buffer(self.core.state.units, limits.units * size), layout).copy()

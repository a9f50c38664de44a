"""Running on to the first line of a kernel or of one workgroup."""

from math import prod
from typing import TYPE_CHECKING

from lanestep.debugger.codemap import kernel_name
from lanestep.debugger.commands.registry import CommandError
from lanestep.debugger.points.stoppoints import Stoppoint
from lanestep.debugger.stops import Stop, StopKind
from lanestep.machine.coordinates import Triple, flatten, parenthesised

if TYPE_CHECKING:
    from lanestep.debugger.codemap import CodeMap
    from lanestep.debugger.session import Session
    from lanestep.machine.dispatch import Dispatch
    from lanestep.machine.waves import Wave


class KernelEntry(Stoppoint):
    """Stops at the first line of any kernel; given a dispatch and a block, in that workgroup only."""

    def __init__(self, session: Session, dispatch: int | None = None, block: Triple | None = None) -> None:
        super().__init__(session, "entry")
        self._dispatch, self._block = dispatch, block

    @property
    def gathers(self) -> bool:
        return self._block is None

    def traps(self, code: CodeMap) -> dict[int, str]:
        axes = zip("xyz", self._block or (), strict=False)
        return {code.kernel_start: " && ".join(f"blockIdx.{axis} == {at}" for axis, at in axes)}

    def trapped(self, wave: Wave, lanes: int) -> Stop | None:
        if self._dispatch not in (None, wave.dispatch.id):
            return None
        lead_in = f"{self.session.threads.title(wave)} stopped at the start of its kernel, "
        return Stop(
            StopKind.ENTRY, f"start of {kernel_name(wave.dispatch.launch.kernel)}", wave.id, lead_in=lead_in
        )


def run_to_kernel(session: Session, beside_users: bool = False) -> Stop:
    """Run until a kernel starts; `beside_users` lets breakpoints stop it sooner. The stop is not reported."""
    with session.breakpoints.standing_in(KernelEntry(session), beside_users=beside_users):
        return session.control.run()


def resident_group(session: Session, dispatch: int, block: Triple) -> list[Wave]:
    """The waves of a workgroup that have not ended; none if it is queued or finished."""
    table = session.machine.wave_table()
    mine = table["dispatch"] == dispatch
    for axis, at in zip("xyz", block, strict=True):
        mine &= table[axis] == at
    return [wave for id in table["id"][mine].tolist() if (wave := session.find_wave(id))]


def run_to_group(session: Session, dispatch: Dispatch, block: Triple) -> Stop:
    """Run until the first wave of a queued workgroup is at its first line. The stop is not reported."""
    launch = dispatch.launch
    x, y, z = cluster = launch.cluster or (1, 1, 1)
    clusters = launch.grid[0] // x, launch.grid[1] // y, launch.grid[2] // z
    placed_before = flatten((block[0] // x, block[1] // y, block[2] // z), clusters) * prod(cluster)
    if placed_before < dispatch.total - dispatch.queued:
        raise CommandError(
            f'Block {parenthesised(block)} has finished. "restart" and then "goto" reaches it.'
        )
    with session.breakpoints.standing_in(KernelEntry(session, dispatch.id, block)):
        return session.control.run()


def settle(session: Session, wave_id: int) -> Stop | None:
    """Bring a wave that has not begun to its first line, where its arguments have values."""
    wave = session.find_wave(wave_id)
    if wave and session.code_of(wave).is_before_start(wave.pc):
        with session.breakpoints.standing_in():
            return session.control.follow(wave_id, 0, stop_at={session.code_of(wave).kernel_start})
    return None

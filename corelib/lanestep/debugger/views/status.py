"""Where the session stands."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from lanestep.debugger.ids import lane_target_id, wave_target_id
from lanestep.debugger.launches import DispatchRow
from lanestep.debugger.sources import SourceLine
from lanestep.debugger.stack import focused_frame
from lanestep.debugger.stops import State, Stop
from lanestep.machine.coordinates import Triple

if TYPE_CHECKING:
    from lanestep.debugger.session import Session
    from lanestep.machine.occupancy import Resource


@dataclass(frozen=True)
class LaneStatus:
    """The focus, when it is on the device."""

    wave: int
    lane: int
    active: bool
    wave_target_id: str
    lane_target_id: str
    block: Triple
    thread_idx: Triple
    exec: int
    live: int
    used: int
    held: bool


@dataclass(frozen=True)
class StatusView:
    """`place` and `function` are the focused frame's; `device` is None when the focus is on the host."""

    state: State
    stop: Stop | None
    exit_status: int | None
    clock: int
    thread: int
    level: int
    function: str
    place: SourceLine | None
    device: LaneStatus | None
    #: How many wave instructions before the present the device stands, after going back.
    behind: int = 0


@dataclass(frozen=True)
class Progress:
    """The device while it runs. `dispatches` are the running ones and the last few before them."""

    clock: int
    dispatches: list[DispatchRow]
    waves_per_unit: list[int]
    in_use: dict[Resource, list[int]]
    history: list[tuple[int, int]]


def status_view(session: Session) -> StatusView:
    focus, control, frame = session.focus, session.control, focused_frame(session)
    device = None
    if wave := focus.wave:
        device = LaneStatus(
            wave.id,
            focus.lane,
            focus.is_active,
            wave_target_id(wave),
            lane_target_id(wave, focus.lane),
            wave.block,
            wave.thread_idx(focus.lane),
            wave.exec,
            wave.live,
            wave.used,
            wave.held,
        )
    function, place = (frame.function, frame.place) if frame else ("", None)
    return StatusView(
        session.state,
        control.stop,
        control.exit_status,
        session.clock,
        focus.thread,
        focus.level,
        function,
        place,
        device,
        history.behind if (history := session.history) and history.in_past else 0,
    )

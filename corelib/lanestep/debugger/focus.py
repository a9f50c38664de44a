"""The thread, lane and frame that commands and panes are about."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from lanestep.debugger.commands.registry import CommandError
from lanestep.debugger.numbering import MAIN_THREAD
from lanestep.machine.masks import has_lane, lowest_lane

if TYPE_CHECKING:
    from lanestep.debugger.session import Session
    from lanestep.lowering.program import Frame
    from lanestep.machine.waves import Wave


class Focus:
    """A wave and one of its lanes, or else a host thread. `level` 0 is the innermost frame."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.wave_id: int | None = None
        self.host_thread = MAIN_THREAD
        self.lane = 0
        self.level = 0
        #: By wave id, the lane that had the focus there since the last stop.
        self.chosen_lanes: dict[int, int] = {}

    @property
    def wave(self) -> Wave | None:
        """The focused wave; None on the host, or with no program."""
        return None if self.wave_id is None else self._session.find_wave(self.wave_id)

    @property
    def thread(self) -> int:
        return self.host_thread if self.wave_id is None else self._session.threads.number(self.wave_id)

    @property
    def is_on_host(self) -> bool:
        """Whether a host thread of a running program has it."""
        return self._session.is_live and self.wave_id is None

    @property
    def is_active(self) -> bool:
        wave = self.wave
        return wave is not None and has_lane(wave.exec, self.lane)

    def require_wave(self) -> Wave:
        self._session.require_live()
        if (wave := self.wave) is None:
            raise CommandError('The focus is on the host. Pick a wave with "thread N" (see "info threads").')
        return wave

    def frames(self) -> list[Frame]:
        """The focused lane's own stack, innermost first. It is empty if the lane has ended."""
        wave = self.require_wave()
        return wave.frames(self.lane) if has_lane(wave.live, self.lane) else []

    def frame(self) -> Frame:
        frames = self.frames()
        if not frames:
            used = has_lane(self.require_wave().used, self.lane)
            raise CommandError(
                f'Lane {self.lane} {"has ended" if used else "is unused"}: pick another with "lane N".'
            )
        return frames[min(self.level, len(frames) - 1)]

    def lane_in(self, wave: Wave) -> int:
        """The lane that stands for a wave: the one last chosen there, or else its lowest active one."""
        lane = self.lane if wave.id == self.wave_id else self.chosen_lanes.get(wave.id)
        return lane if lane is not None and has_lane(wave.live, lane) else lowest_lane(wave.exec)

    def select(self, wave: Wave, lane: int | None = None, level: int = 0) -> None:
        """Focus a wave, silently. With no lane given, its lowest active one."""
        self.wave_id, self.level = wave.id, level
        self.lane = lowest_lane(wave.exec or wave.live) if lane is None else lane

    def choose(self, wave: Wave, lane: int | None) -> None:
        """The same, and that lane then stands for its wave until the next stop."""
        self.select(wave, lane)
        self.chosen_lanes[wave.id] = self.lane

    def select_host(self, thread: int = MAIN_THREAD, level: int = 0) -> None:
        self.wave_id, self.host_thread, self.lane, self.level = None, thread, 0, level

    @contextmanager
    def kept(self) -> Iterator[None]:
        """Put the focus back afterwards, unless its wave has gone."""
        saved = self.wave_id, self.host_thread, self.lane, self.level
        try:
            yield
        finally:
            if saved[0] is None or self._session.find_wave(saved[0]):
                self.wave_id, self.host_thread, self.lane, self.level = saved

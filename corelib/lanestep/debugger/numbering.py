"""GDB's thread numbers, which host threads and waves share."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection
from typing import TYPE_CHECKING

from lanestep.debugger.codemap import kernel_name
from lanestep.machine.masks import ranges_text
from lanestep.wording import plural

if TYPE_CHECKING:
    from lanestep.machine.waves import Wave

MAIN_THREAD = 1
_MOST_RANGES = 8


class ThreadNumbers:
    """Thread 1 is the host's main thread. Waves follow in the order they are placed, and any other
    host thread takes the next number when it is first seen."""

    def __init__(self) -> None:
        #: For each host thread, the highest wave id that was numbered before it.
        self.hosts_after: list[int] = [0]
        #: What `thread name` has called threads, by number.
        self.names: dict[int, str] = {}

    def name(self, wave: Wave) -> str:
        return self.names.get(self.number(wave.id)) or kernel_name(wave.dispatch.launch.kernel)

    def title(self, wave: Wave) -> str:
        """`Thread 6 "scale"`."""
        return f'Thread {self.number(wave.id)} "{self.name(wave)}"'

    def listed(self, wave_ids: Collection[int]) -> str:
        """`thread 4`, or `threads 2-17 20`."""
        spans = ranges_text(sorted(map(self.number, wave_ids))).split()
        spans[_MOST_RANGES:] = ["..."] * (len(spans) > _MOST_RANGES)
        return f"{plural(len(wave_ids), 'thread')} {' '.join(spans)}"

    def number(self, wave_id: int) -> int:
        return wave_id + bisect_left(self.hosts_after, wave_id)

    def wave_id(self, number: int) -> int | None:
        """The id that a wave with this number has, or None if the number is a host thread's."""
        hosts = self.host_numbers()
        return None if number in hosts else number - bisect_right(hosts, number)

    def host_numbers(self) -> list[int]:
        return [wave_id + place for place, wave_id in enumerate(self.hosts_after, 1)]

    def add_host_thread(self, highest_wave_id: int) -> int:
        """Number a new host thread, leaving the numbers of all waves so far as they are."""
        self.hosts_after.append(max(highest_wave_id, self.hosts_after[-1]))
        return self.host_numbers()[-1]

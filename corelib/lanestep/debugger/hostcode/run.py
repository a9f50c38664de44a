"""One run's host code under GDB: its threads, its stops, and the commands that step and inspect it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from lanestep.debugger.commands.arguments import count, no_arguments
from lanestep.debugger.commands.breaks import split_watch
from lanestep.debugger.commands.registry import Command, CommandError
from lanestep.debugger.hostcode.points import HostPoints, HostWatchpoint, gdb_location
from lanestep.debugger.hostcode.side import HostThread
from lanestep.debugger.hostcode.values import HostValues
from lanestep.debugger.locations import Location, Site, parse_location, resolve
from lanestep.debugger.numbering import MAIN_THREAD
from lanestep.debugger.points.stoppoints import Dprintf, Stoppoint
from lanestep.debugger.points.watchpoints import LEFT_BLOCK
from lanestep.debugger.sources import SourceLine
from lanestep.debugger.stack import StackFrame
from lanestep.debugger.stops import Stop, StopKind
from lanestep.host.gdb import Gdb, HostFrame, HostStop, line_at
from lanestep.host.gdb_mi import GdbError, Record, quoted
from lanestep.machine.history.recorder import PastError
from lanestep.toolchain.demangle import without_signature

if TYPE_CHECKING:
    from lanestep.debugger.session import Session
    from lanestep.debugger.values.tree import Node
    from lanestep.host.execution import Execution

_STEPS = {
    "step": "-exec-step",
    "next": "-exec-next",
    "stepi": "-exec-step-instruction",
    "nexti": "-exec-next-instruction",
    "until": "-exec-until",
}
_WATCHES = ("watch", "rwatch", "awatch")
_EXPRESSIONS = (
    "print",
    "output",
    "printf",
    "set",
    "set variable",
    "whatis",
    "ptype",
    "x",
    "who-wrote",
    *_WATCHES,
)


class _Goal(NamedTuple):
    """Return to a stack of this depth. If that is still on `line`, or there is none, take the `step`."""

    depth: int
    step: str = ""
    line: int | None = None


class HostRun:
    """Starts GDB, and attaches it if the program has not ended. Raises GdbError."""

    def __init__(self, session: Session, execution: Execution) -> None:
        self._session = session
        self._gdb = gdb = Gdb(execution.executable, execution.post)
        try:
            if not execution.has_ended:
                gdb.attach(execution.pid)
                execution.is_traced = True
        except GdbError:
            gdb.close()
            raise
        self._points, self._values = HostPoints(session, gdb), HostValues(session, gdb)
        self._numbers = {1: MAIN_THREAD}  # the session's number for each of GDB's threads
        self._goal: _Goal | None = None
        self._stepping = 0  # the thread with that goal
        self._finishing = self._arrived = False
        self._scratch: str | None = None  # the breakpoint of an `until` or `advance`

    def close(self) -> None:
        self._points.forget_watches()
        self._gdb.close()

    def resolve(self, location: Location) -> list[Site]:
        found = self._gdb.locate(gdb_location(self._session, location))
        return list(
            dict.fromkeys(
                Site(SourceLine(each.file, each.line), without_signature(each.function)) for each in found
            )
        )

    def check_condition(self, site: Site, condition: str) -> None:
        made = self._gdb.mi.request(f"-break-insert -d -c {quoted(condition)} {line_at(*site.place)}")
        self._gdb.mi.request(f"-break-delete {made.results['bkpt']['number']}")

    def threads(self) -> list[HostThread]:
        listed = self._gdb.threads()
        numbers = {self._number(thread): target_id for thread, target_id in sorted(listed.items())}
        return [HostThread(number, numbers[number], str(self.frames(number)[0])) for number in numbers]

    def _number(self, thread: int) -> int:
        if thread not in self._numbers:
            newest = max((wave.id for wave in self._session.machine.waves()), default=0)
            self._numbers[thread] = self._session.threads.add_host_thread(newest)
        return self._numbers[thread]

    def _thread(self, number: int) -> int:
        return next(thread for thread, ours in self._numbers.items() if ours == number)

    def frames(self, number: int) -> list[StackFrame]:
        return [
            StackFrame(
                level, each.function, each.arguments, SourceLine(each.file, each.line) if each.file else None
            )
            for level, each in enumerate(self._gdb.frames(self._thread(number)))
        ]

    def _focused(self) -> tuple[int, HostFrame]:
        thread = self._thread(self._session.focus.host_thread)
        frames = self._gdb.frames(thread)
        return thread, frames[min(self._session.focus.level, len(frames) - 1)]

    def _frame_options(self) -> str:
        thread, frame = self._focused()
        return f"--thread {thread} --frame {frame.level}"

    def variables(self) -> list[Node]:
        return self._values.variables(self._frame_options())

    def node(self, expression: str) -> Node:
        frame = self._frame_options()
        if self._values.belongs_to_device(expression, frame):
            return self._session.evaluator.node(expression)
        return self._values.node(expression, frame)

    def focus_signal(self) -> None:
        """Moves the focus to the user's innermost frame in the thread that got a fatal signal."""
        if thread := self._gdb.thread_in_signal():
            self._focus(thread)

    def _focus(self, thread: int) -> None:
        level = next((level for level, frame in enumerate(self._gdb.frames(thread)) if frame.is_users), 0)
        self._session.focus.select_host(self._number(thread), level)

    def halt(self) -> None:
        self._gdb.halt()

    def resuming(self) -> None:
        if self._gdb.is_attached:
            self._points.update()
            self._gdb.release()

    def execute(self, command: Command, text: str) -> None:
        name, frame = command.name, self._frame_options()
        is_gpu_listing = name == "disassemble" and text.startswith("/gpu")
        expression = text or "$" * (name == "print")
        if is_gpu_listing or (name in _EXPRESSIONS and self._values.belongs_to_device(expression, frame)):
            command.handler(self._session, text)
        elif name == "advance" or (name == "until" and text):
            self._run_to(text)
        elif name in _STEPS:
            for _ in range(count(self._session, text)):
                if not self._step(_STEPS[name]) or self._session.control.interrupted:
                    break
        elif name == "finish":
            no_arguments(text)
            self._finish()
        elif name in _WATCHES:
            self._watch(command, text, frame)
        elif name == "who-wrote":
            if text and not (text := self._device_place(text, frame) or ""):
                raise GdbError("That is the host's own memory, and only the device has a history.")
            command.handler(self._session, text)
        else:
            with self._guarding_history():
                printed = self._values.run("set variable" if name == "set" else name, text, frame)
            self._session.console.show(printed)

    @contextmanager
    def _guarding_history(self) -> Iterator[None]:
        """Any expression may assign. In the past, a write to mapped memory would be lost on the way back."""
        history = self._session.history
        if not (history and history.in_past and history.mirrors.all):
            if history:
                history.host_writes.expect()
            yield
            return
        self._gdb.mi.console("set may-write-memory off")
        try:
            yield
        except GdbError as error:
            if "Writing to memory is not allowed" in str(error):
                raise PastError("the host shares memory with the device") from None
            raise
        finally:
            self._gdb.mi.console("set may-write-memory on")

    def _watch(self, command: Command, text: str, frame: str) -> None:
        expression, condition = split_watch(text)
        place = self._device_place(expression, frame)
        if place:
            command.handler(self._session, f"{place} if {condition}" if condition else place)
            return
        point = self._points.watch(command.name, expression, condition, frame)
        self._session.console.say(f"{point.title}: {expression}")

    def _device_place(self, expression: str, frame: str) -> str | None:
        """The same place in terms that need no host variable, if it lies in memory that kernels write."""
        try:
            address = int(self._values.evaluate(f"(unsigned long) &({expression})", frame))
        except GdbError:
            return None
        if self._session.machine.memory.find(address) is None:
            return None
        type_name = self._values.run("whatis", expression, frame).removeprefix("type = ").strip()
        return f"*({type_name} *) {address:#x}"

    def _step(self, step: str) -> bool:
        """Whether the step ended as planned."""
        thread = self._thread(self._session.focus.host_thread)
        frame = self._gdb.frames(thread)[0]
        return self._go(thread, _Goal(self._gdb.depth(thread) - frame.level, step, frame.line))

    def _finish(self) -> None:
        focus, (thread, frame) = self._session.focus, self._focused()
        frames = self.frames(focus.host_thread)
        if focus.level + 1 >= len(frames):
            raise CommandError('"finish" not meaningful in the outermost frame.')
        self._session.console.say(f"Run till exit from {frames[focus.level].numbered}")
        self._go(thread, _Goal(self._gdb.depth(thread) - frame.level - 1))

    def _run_to(self, text: str) -> None:
        if not text:
            raise CommandError("Argument required (a location).")
        site = resolve(self._session, parse_location(self._session, text))[0]
        if site.unit is not None:
            raise CommandError(f'{text} is device code. Use "tbreak {text}" and "continue".')
        focus, (thread, frame) = self._session.focus, self._focused()
        made = self._gdb.mi.request(f"-break-insert -p {thread} {line_at(*site.place)}")
        self._scratch = made.results["bkpt"]["number"]
        depth = self._gdb.depth(thread) - frame.level
        can_return = focus.level + 1 < len(self._gdb.frames(thread))
        try:
            self._go(thread, _Goal(depth - 1) if can_return else _Goal(depth, "-exec-continue"))
        finally:
            if self._gdb.is_attached:
                self._gdb.mi.request(f"-break-delete {self._scratch}")
            self._scratch = None

    def _go(self, thread: int, goal: _Goal) -> bool:
        """Moves a thread and runs the program. Any other stop, such as a kernel's, ends the step."""
        self._points.update()
        self._pursue(thread, goal)
        self._goal, self._stepping, self._arrived = goal, thread, False
        try:
            self._session.control.resume()
        finally:
            self._goal = None
            if self._gdb.is_attached:
                self._gdb.halt()
        return self._arrived

    def _pursue(self, thread: int, goal: _Goal) -> bool:
        """Sets the thread going towards its goal; False if it is there."""
        inside = self._gdb.depth(thread) - goal.depth
        self._finishing = inside > 0
        if self._finishing:
            self._gdb.move(thread, "-exec-finish", inside - 1)
        elif inside == 0 and goal.step and goal.line in (None, self._gdb.frames(thread)[0].line):
            self._gdb.move(thread, goal.step)
        else:
            return False
        return True

    def explain(self, stop: HostStop) -> Stop | None:
        """None if the program should run on."""
        self._gdb.acknowledge(stop)
        if not self._gdb.is_attached:
            return None
        details, explained = stop.details, None
        watched: Record = next((details[key] for key in ("wpt", "hw-rwpt", "hw-awpt") if key in details), {})
        in_gdb = details.get("bkptno") or details.get("wpnum") or watched.get("number")
        if point := self._points.owner(in_gdb) if in_gdb else None:
            explained = self._dprintf(point, stop) if isinstance(point, Dprintf) else self._hit(point, stop)
        elif stop.reason == "signal-received":
            before = f"{self._title(stop)} received signal {details['signal-name']}."
            explained = Stop(StopKind.PAUSE, "trap", before=before)
        if explained is None and self._goal and stop.thread == self._stepping:
            is_there = in_gdb == self._scratch if in_gdb else not self._finishing
            is_there |= bool(in_gdb) and self._goal.step == _STEPS["step"]
            if is_there or not self._pursue(stop.thread, self._goal):
                explained = self._step_ended(stop)
        if explained:
            self._focus(stop.thread)
        return explained

    def _title(self, stop: HostStop) -> str:
        name = self._gdb.threads()[stop.thread].partition(' "')[2]
        return f'Thread {self._number(stop.thread)} "{name}'

    def _is_in_users_code(self, thread: int) -> bool:
        """Past the end of main there is nothing to show."""
        return any(frame.is_users for frame in self._gdb.frames(thread))

    def _step_ended(self, stop: HostStop) -> Stop | None:
        if not self._is_in_users_code(stop.thread):
            return None
        self._arrived, details, after = True, stop.details, ""
        if self._goal and not (self._goal.step or self._scratch) and "gdb-result-var" in details:
            after = "Value returned is " + self._values.record(
                details["gdb-result-var"], details["return-value"]
            )
        return Stop(StopKind.STEP, "stepped", after=after)

    def _dprintf(self, point: Dprintf, stop: HostStop) -> Stop | None:
        """Not GDB's own dprintf, which stops the thread without a word if it fails."""
        _count_hit(point)
        try:
            text = self._values.run("printf", point.arguments, f"--thread {stop.thread} --frame 0")
        except GdbError as error:
            return point.failure(error)
        self._session.console.show(text)
        return None

    def _hit(self, point: Stoppoint, stop: HostStop) -> Stop | None:
        if stop.reason == "watchpoint-scope":
            self._session.breakpoints.delete(point)
            message = f"{point.title} {LEFT_BLOCK}"
            if self._is_in_users_code(stop.thread):
                return Stop(StopKind.WATCHPOINT, f"{point.what} left its scope", before=message)
            self._session.console.say(message)
            return None
        _count_hit(point)
        hit, summary = f"{self._title(stop)} hit {point.title}", point.title.lower()
        if isinstance(point, HostWatchpoint):
            before = f"{hit}: {point.what}\n\n{_values_seen(stop.details.get('value', {}))}"
            return Stop(StopKind.WATCHPOINT, summary, before=before, commands=point.commands)
        return Stop(StopKind.BREAKPOINT, summary, lead_in=f"{hit}, ", commands=point.commands)


def _count_hit(point: Stoppoint) -> None:
    """GDB has already passed the hits that were to be ignored."""
    point.hits, point.ignore = point.hits + point.ignore, 0
    point.count_hit()


def _values_seen(value: Record) -> str:
    if "old" in value:
        return f"Old value = {value['old']}\nNew value = {value['new']}"
    return f"Value = {value.get('value') or value.get('new')}"

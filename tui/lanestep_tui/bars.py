"""The header, which says where the program and the focus stand, and the footer of keys."""

import time
from functools import partial
from typing import TYPE_CHECKING

from lanestep.debugger.stops import State
from lanestep.machine.coordinates import parenthesised
from lanestep.machine.masks import has_lane
from lanestep.wording import counted
from lanestep_tui.drawing.charts import lane_strip
from lanestep_tui.drawing.spans import Line, Span, backed, clickable, first_fitting, fit, spread, width_of
from lanestep_tui.keys import Key, all_keys_of, find_key, keys_of
from lanestep_tui.panes.base import Pane
from lanestep_tui.prompt import Prompt

if TYPE_CHECKING:
    from lanestep_tui.workbench import Workbench

HEADER_HEIGHT = 2
SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
#: The footer's keys in each state of the program, by their hints, the most useful first.
_WHILE_RUNNING = ("pause", "input", "pane", "zoom")
_WHILE_STOPPED = (
    "next", "step", "continue", "break", "←→:lane", "[ ]:wave", "command", "back", "pane", "zoom",
    "run to cursor", "finish", "print", "go to", "find lanes", "palette", "restart",
)  # fmt: skip
_WITH_NO_RUN = ("restart", "check for races", "break", "command", "pane", "zoom", "palette")


def header(bench: Workbench) -> list[Line]:
    width = bench.size[0]
    name, device = (
        Span(f" {bench.session.target.name} ", "bold"),
        Span(f" {bench.session.profile.name} ", "dim"),
    )
    state = _state(bench)
    brand = Span(" lanestep ", "accent bold")
    switched_on = [Span(f" ✓ {each} ", "active") for each in ("checks", "profile") if bench.is_on(each)]
    choices = [name, device, brand], [name, device], [device], list[Span]()
    right = first_fitting(width - width_of(state), *(switched_on + choice for choice in choices), [])
    return [backed(line, "on-bar") for line in (spread(state, right, width), fit(_focus(bench), width))]


def _badge(text: str, colour: str, detail: str) -> Line:
    return [Span(f" {text} ", f"page on-{colour} bold"), Span(f" {detail} ")]


def _state(bench: Workbench) -> Line:
    status = bench.status
    if bench.running or (bench.worker.busy and status.state is State.NOT_STARTED):
        spinner = SPINNER[int(time.monotonic() * 10) % len(SPINNER)]
        if bench.session.state in (State.BUILDING, State.NOT_STARTED):
            return _badge(f"{spinner} BUILDING", "accent", bench.building)
        return _badge(f"{spinner} {'PAUSING' if bench.worker.pausing else 'RUNNING'}", "active", _work(bench))
    if status.state is State.NOT_STARTED:
        return _badge("NOT STARTED", "dim", "ctrl+r builds and starts it")
    summary = status.stop.summary if status.stop else ""
    if status.state is State.EXITED:
        return _badge(
            "EXITED", "bad" if status.exit_status else "dim", f"{summary}; ctrl+r restarts".lstrip("; ")
        )
    if status.behind:
        return _badge("◀◀ PAST", "waiting", f"{summary} · {counted(status.behind, 'instruction')} ago")
    if status.stop and status.stop.is_trouble:
        return _badge(
            f"✗ {status.stop.kind.name}", "bad", summary.removeprefix(f"{status.stop.kind.value}: ")
        )
    where = f" in {status.function} " if status.function and status.function not in summary else ""
    return [*_badge("STOPPED", "focus", summary), Span(where.lstrip(), "dim")]


def _work(bench: Workbench) -> str:
    unfinished = [row for row in bench.progress.dispatches if not row.done] if bench.progress else []
    if not unfinished:
        return "host code"
    row = unfinished[0]
    return f"{row.name}: {row.finished:,} of {counted(row.total, 'workgroup')} finished"


def _focus(bench: Workbench) -> Line:
    status, width = bench.status, bench.size[0]
    lane = status.device
    if bench.running or status.state is not State.STOPPED:
        return []
    if lane is None:
        where = f"  {status.function} at {status.place}" if status.place else ""
        return [Span(" host ", "dim"), Span(f"thread {status.thread}", "bold"), Span(where)]
    mood = "" if lane.active else " inactive" if has_lane(lane.live, lane.lane) else " ended"
    position = lane.wave_target_id.rpartition(" ")[2]
    before = [Span(" wave ", "dim"), Span(position, "bold"), Span(" held" * lane.held, "changed"), Span(" ")]
    after = [
        Span(" lane ", "dim"),
        Span(f"{lane.lane:<2}", "focus bold"),
        Span(" threadIdx ", "dim"),
        Span(parenthesised(lane.thread_idx), "bold"),
        Span(mood, "changed bold"),
    ]
    lanes = bench.session.profile.wave_size
    room = width - width_of(before) - max(width_of(after), 28)
    strip = lane_strip(lane.exec, lane.live, lanes, room, lane.lane, pick=bench.actions.select_lane)
    left = before + strip + after
    active = Span(f"  {lane.exec.bit_count()} of {lane.used.bit_count()} active", "dim")
    target = Span(f"thread {status.thread}  {lane.lane_target_id} ", "dim")
    if width_of([*left, active, target]) + 2 <= width:
        return spread([*left, active], [target], width)
    return first_fitting(width, [*left, active], left)


def footer(bench: Workbench) -> Line:
    width = bench.size[0]
    if bench.notice:
        return backed(fit([Span(" "), bench.notice], width), "on-bar")
    owner = bench.prompt if bench.prompt and bench.overlay is None else bench.active
    own = owner.hints() if isinstance(owner, Pane) else [each for each in keys_of(Prompt) if each.hint]
    hints, last = [_hint(bench, owner, each) for each in own], list[Span]()
    if bench.overlay is None and not bench.prompt:
        *shared, help_, quit_ = (
            _hint(bench, bench.actions, each)
            for each in _offered(bench)
            if not find_key(owner, each.names[0])
        )
        hints, last = (hints if not bench.running else []) + shared, help_ + quit_
    elif bench.overlay is None:
        last = _hint(bench, bench.actions, _hinted(bench, "interrupt" if bench.running else "f2:zoom"))
    line: Line = []
    for hint in hints:
        if width_of(line + hint + last) <= width:
            line += hint
    return backed(spread(line, last, width), "on-bar")


def _offered(bench: Workbench) -> list[Key]:
    is_stopped = bench.status.state is State.STOPPED
    hints = _WHILE_RUNNING if bench.running else _WHILE_STOPPED if is_stopped else _WITH_NO_RUN
    needless = "check for races" if bench.is_on("checks") else None
    return [_hinted(bench, hint) for hint in (*hints, "help", "quit") if hint != needless]


def _hinted(bench: Workbench, hint: str) -> Key:
    return next(each for each in all_keys_of(type(bench.actions)) if each.hint == hint)


def _hint(bench: Workbench, owner: object, binding: Key) -> Line:
    """A hint may name its own keys, as in "←→:lane"."""
    shown, _, label = binding.hint.rpartition(":")
    ink = "focus bold" if owner is bench.active else "accent bold"
    hint = [Span(f" {shown or binding.shown[0]}", ink), Span(f" {label} ", "dim")]
    return clickable(hint, partial(bench.use, owner, binding))

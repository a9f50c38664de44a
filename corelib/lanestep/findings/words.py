"""Phrases that all explanations share."""

from dataclasses import replace

from lanestep.findings.finding import Place
from lanestep.findings.render import short_path
from lanestep.machine.coordinates import Triple, parenthesised
from lanestep.machine.dispatch import Dispatch, Launch, position_in
from lanestep.machine.masks import lane_ranges
from lanestep.toolchain.demangle import without_signature


def thread_name(dispatch: Dispatch, block: Triple, wave_index: int, lane: int) -> str:
    flat = wave_index * dispatch.launch.kernel.program.lanes + lane
    return (
        f"thread {parenthesised(position_in(dispatch.size_of(block), flat))} of block {parenthesised(block)}"
    )


def kernel_name(dispatch: Dispatch) -> str:
    return without_signature(dispatch.launch.kernel.name)


def launch_shape(launch: Launch) -> str:
    return f"<<<{parenthesised(launch.grid)}, {parenthesised(launch.block)}>>>"


def lanes_detail(dispatch: Dispatch, block: Triple, wave_index: int, lanes: int) -> str:
    """Which lanes, of which launch."""
    launch = dispatch.launch
    place = place_of(launch.origin)
    launched = f", launched at {position(place)}" if place else ""
    where = f"{lane_ranges(lanes)} of wave {wave_index} in block {parenthesised(block)}"
    return f"{where} of {kernel_name(dispatch)}{launch_shape(launch)}{launched}"


def position(place: Place) -> str:
    return short_path(str(place))


def place_of(origin: object, label: str = "") -> Place | None:
    """Where a call of the host's, or a malloc of the device's, stands in the user's source."""
    location = getattr(origin, "location", None)
    if location is None:
        return None
    place = location if isinstance(location, Place) else Place(*location)
    return replace(place, label=label)


def known(*places: Place | None) -> list[Place]:
    return [place for place in places if place]

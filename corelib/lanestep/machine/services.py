"""What a wave asks of Python: printf, malloc and free, and the text of a failed assert."""

from typing import TYPE_CHECKING

from lanestep.machine.events import Event, EventKind, Fault
from lanestep.machine.masks import lanes_of, mask_of
from lanestep.machine.memory import BadAddressError, Kind
from lanestep.machine.printf import LONGEST_STRING, format_printf
from lanestep.machine.waves import Wave

if TYPE_CHECKING:
    from lanestep.machine.machine import Machine


class DeviceOrigin:
    """Where device code allocated or freed something."""

    def __init__(self, wave: Wave, pc: int) -> None:
        self._image = wave.machine.image
        self._unit = wave.program.function_at(pc).unit
        self._dbg = wave.program.instructions[pc].location

    @property
    def location(self) -> tuple[str, int] | None:
        place = self._image.debug_info(self._unit).user_location(self._dbg)
        return (place.file, place.line) if place else None


def _arguments(event: Event) -> dict[int, list[int]]:
    """The instruction's operands in each of the event's lanes."""
    assert event.wave
    columns = [
        event.wave.read_lanes(operand) for operand in event.wave.program.instructions[event.pc].operands
    ]
    return {lane: [column[lane] for column in columns] for lane in lanes_of(event.lanes)}


def explain_fault(event: Event) -> None:
    """Adds what the faulting instruction's operands say."""
    if event.wave and event.fault is Fault.ASSERT:
        lane = lanes_of(event.lanes)[0]
        event.assertion = event.wave.read_string(_arguments(event)[lane][0], lane).decode(errors="replace")
    elif event.fault is Fault.BAD_CALL:
        event.addresses = {lane: operands[0] for lane, operands in _arguments(event).items() if operands}


def serve(machine: Machine, request: Event) -> Event | None:
    """Does what a wave asked for. If some of its lanes ask amiss, does nothing and returns the fault, unless
    that has been reported and the program is to keep going."""
    wave = request.wave
    assert wave
    instruction = wave.program.instructions[request.pc]
    asked = _arguments(request)
    origin = DeviceOrigin(wave, request.pc)
    texts: dict[int, bytes] = {}
    amiss: dict[int, int] = {}
    freed = {}
    for lane, (first, *others) in asked.items():
        if instruction.note == "printf":
            try:
                texts[lane] = _printed(wave, lane, first, others)
            except BadAddressError as error:
                amiss[lane] = error.address
        elif instruction.note == "free" and first:
            found = machine.memory.find(first)
            if found and found.kind is Kind.HEAP and found.address == first and first not in freed:
                freed[first] = found
            else:
                amiss[lane] = first
    if amiss and not (machine.keep_going and wave.core.faulted_at == wave.executed):
        wave.core.faulted_at = wave.executed
        fault = Fault.BAD_FREE if instruction.note == "free" else Fault.BAD_ADDRESS
        lanes = mask_of(amiss)
        return Event(EventKind.FAULT, wave.dispatch, wave, lanes, request.pc, fault, addresses=amiss, size=1)

    for allocation in freed.values():
        machine.memory.free(allocation, origin)
    if texts:
        machine.on_output(b"".join(texts.values()))
    for lane, arguments in asked.items() if instruction.result else ():
        assert instruction.result
        if instruction.note == "malloc":
            result = _malloc(machine, arguments[0], origin)
        else:  # CUDA's printf counts its arguments, HIP's its characters
            result = len(arguments) - 1 if machine.image.style.nvidia else len(texts.get(lane, b""))
        wave.write(instruction.result, lane, result)
    wave.core.served_at = wave.executed
    return None


def _printed(wave: Wave, lane: int, template: int, arguments: list[int]) -> bytes:
    def read_string(address: int, limit: int) -> bytes:
        return wave.read_string(address, lane, limit)

    return format_printf(read_string(template, LONGEST_STRING), arguments, read_string)


def _malloc(machine: Machine, size: int, origin: DeviceOrigin) -> int:
    if machine.memory.used[Kind.HEAP] + size > machine.heap_limit:
        return 0
    try:
        return machine.memory.allocate(size, Kind.HEAP, origin=origin).address
    except MemoryError:
        return 0

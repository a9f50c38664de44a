"""Explains what the core and the runtime catch by themselves: bad addresses, bad frees, failed asserts."""

from itertools import groupby
from typing import TYPE_CHECKING

from lanestep.errors import LanestepError
from lanestep.findings.code import Code, code_of
from lanestep.findings.finding import Finding, Kind, Moment
from lanestep.findings.objects import Object, element_guess, global_object, object_near
from lanestep.findings.words import kernel_name, known, lanes_detail, place_of, position, thread_name
from lanestep.machine.events import Event, Fault
from lanestep.machine.memory import HOST_VISIBLE, WINDOW_END, WINDOW_START, Allocation
from lanestep.wording import counted

if TYPE_CHECKING:
    from lanestep.machine.machine import Machine
    from lanestep.machine.waves import Wave

# A null pointer plus an index of 32 bits stays below this; the host's heap and stack lie above the other.
_NEAR_NULL, _HOST_SPACE_END = 1 << 36, 1 << 48
_MOST_CALLERS = 6

_FREED_FIX = "free it only after its last use, and look for a destructor or an early free that runs too soon"
_HOST_POINTER_FIX = (
    "pass a pointer from hipMalloc or cudaMalloc and copy the data there, or use managed memory"
)


def _verb(write: bool | None) -> str:
    return "access" if write is None else "write" if write else "read"


def _near_null(address: int) -> bool:
    return address < _NEAR_NULL or address >= (1 << 64) - _NEAR_NULL


def device_fault(machine: Machine, event: Event) -> Finding:
    wave = event.wave
    if event.fault is Fault.NO_MEMORY or wave is None:
        raise LanestepError("this machine has no memory left for the waves of the kernel")
    code, moment = code_of(wave.dispatch), Moment(machine.clock, wave.id, event.lanes, event.pc)
    finding = _describe(machine, event, wave, code)
    who = thread_name(wave.dispatch, wave.block, wave.index, moment.lane)
    finding.places.insert(0, code.place(event.pc, who))
    finding.details.append(lanes_detail(wave.dispatch, wave.block, wave.index, event.lanes))
    callers = groupby(map(position, code.callers(wave, moment.lane)))
    for place, repeats in [(place, len(list(run))) for place, run in callers][:_MOST_CALLERS]:
        finding.details.append(f"called from {place}" + f", {repeats:,} calls deep" * (repeats > 1))
    finding.kernel, finding.moment = kernel_name(wave.dispatch), moment
    return finding


def _describe(machine: Machine, event: Event, wave: Wave, code: Code) -> Finding:
    match event.fault:
        case Fault.BAD_ADDRESS:
            return _bad_address(event, wave, code)
        case Fault.MISALIGNED:
            return _misaligned(event, wave, code)
        case Fault.BAD_FREE:
            return _bad_device_free(machine, event.address)
        case Fault.STACK_OVERFLOW:
            fix = "give the recursion a case that ends it, or raise the device's stack size limit"
            return Finding(
                Kind.STACK_OVERFLOW, "the recursion is deeper than a thread's stack can hold", fix=fix
            )
        case Fault.ASSERT:
            return Finding(Kind.ASSERT, f"assertion failed: {event.assertion}")
        case Fault.BAD_CALL:
            what = (
                "a null pointer"
                if _near_null(event.address)
                else f"{event.address:#x}, which is no device function"
            )
            fix = "take functions' addresses, and build objects with virtual functions, in device code"
            return Finding(Kind.BAD_POINTER, f"call through {what}", fix=fix)
        case Fault.UNREACHABLE:
            fix = "look for a path through the function that returns no value"
            return Finding(Kind.ASSERT, "reached code that the compiler took to be unreachable", fix=fix)
    return Finding(Kind.ASSERT, "the kernel executed a trap")


def _bad_address(event: Event, wave: Wave, code: Code) -> Finding:
    access = f"{_verb(event.write)} of {counted(event.size, 'byte')}"
    if not (found := object_near(wave.dispatch, event.address)):
        return _stray_pointer(access, event.address)
    target, offset = found
    guess = element_guess(code, event.pc)
    if not target.live:
        message = f"{_verb(event.write)} of {target.part(offset, guess)} after it was freed"
        return _about(target, Kind.USE_AFTER_FREE, message, _FREED_FIX)

    step = target.element_bytes(guess)
    side = "before its start" if offset < 0 else "past its end"
    message = f"{_verb(event.write)} of {target.part(offset, guess)}, {side}"
    finding = _about(target, Kind.OUT_OF_BOUNDS, message, _bounds_fix(target, offset, step))
    indices = [(offset + address - event.address) // step for address in event.addresses.values()]
    first, last = min(indices), max(indices)
    reached = f"index {first:,}" if first == last else f"indices {first:,} to {last:,}"
    room = f"{counted(target.size // step, 'element')} of {counted(step, 'byte')}"
    finding.details.append(f"that is {room}; this {access} reached {reached}")
    return finding


def _bounds_fix(target: Object, offset: int, step: int) -> str:
    if target.dynamic:
        return "check the third value of the launch, which gives the dynamic shared memory in bytes"
    if offset < 0:
        return "guard the lower edge, or look for an index that has overflowed"
    if offset // step == target.size // step:
        return "the index must stay below the count: look for a missing guard, a `<=`, or a size in elements"
    return "guard the index against the count, and check that the size was given in bytes"


def _stray_pointer(access: str, address: int) -> Finding:
    if _near_null(address):
        offset = f" (address {address:#x})" if address else ""
        fix = "check that the pointer was set, and that its allocation did not fail"
        return Finding(Kind.BAD_POINTER, f"{access} through a null pointer{offset}", fix=fix)
    if address < _HOST_SPACE_END and not WINDOW_START <= address < WINDOW_END:
        return Finding(
            Kind.BAD_POINTER, f"{access} through a host pointer ({address:#x})", fix=_HOST_POINTER_FIX
        )
    fix = "look for a pointer that was never set or was overwritten, or for an index that is far out of range"
    return Finding(Kind.BAD_POINTER, f"{access} at {address:#x}, which belongs to no object", fix=fix)


def _misaligned(event: Event, wave: Wave, code: Code) -> Finding:
    needed = code.instructions[event.pc].alignment + 1
    message = f"{_verb(event.write)} that needs an address divisible by {needed}"
    fix = f"pad the rows or offsets to a multiple of {needed} bytes, or use a narrower type here"
    if not (found := object_near(wave.dispatch, event.address)):
        return Finding(Kind.MISALIGNED, f"{message}, at {event.address:#x}", fix=fix)
    target, offset = found
    return _about(target, Kind.MISALIGNED, f"{message}, at byte {offset:,} of {target.title}", fix)


def _about(target: Object, kind: Kind, message: str, fix: str) -> Finding:
    return Finding(kind, message, target.places, [target.summary], fix, subject=target.name or "")


def _bad_device_free(machine: Machine, address: int) -> Finding:
    if allocation := machine.memory.nearest(address):
        return bad_free(machine, "free", allocation, address)
    fix = "in a kernel, free only what a kernel's malloc returned"
    return Finding(Kind.BAD_POINTER, f"free of {address:#x}, which no malloc returned", fix=fix)


def bad_free(machine: Machine, call: str, allocation: Allocation, address: int) -> Finding:
    target = global_object(machine.image, allocation)
    if address != allocation.address:
        message = f"{call} of a pointer {counted(address - allocation.address, 'byte')} into {target.title}"
        return _about(target, Kind.BAD_POINTER, message, "free the pointer just as it was allocated")
    if call == "free" and allocation.kind != "heap":
        fix = "only the host can free what the host allocated"
        return _about(
            target, Kind.BAD_POINTER, f"free of {target.title}, which no kernel's malloc returned", fix
        )
    fix = "free it once: look for a copied owner, or set the pointer to null after the first time"
    return _about(target, Kind.USE_AFTER_FREE, f"{call} frees {target.title} a second time", fix)


def bad_range(machine: Machine, call: str, address: int, size: int, write: bool) -> Finding:
    action = f"{call} {_verb(write)}s {counted(size, 'byte')}"
    allocation = machine.memory.nearest(address)
    if allocation is None:
        where = "a null pointer" if _near_null(address) else f"{address:#x}, where there are not that many"
        fix = "check the pointer, and that the size fits the host's buffer"
        return Finding(Kind.BAD_POINTER, f"{action} at {where}", fix=fix)
    target, offset = global_object(machine.image, allocation), address - allocation.address
    if not target.live:
        return _about(
            target, Kind.USE_AFTER_FREE, f"{action} of {target.title} after it was freed", _FREED_FIX
        )
    overrun = (
        f"{offset + size - target.size:,} past its end" if offset >= 0 else f"{-offset:,} before its start"
    )
    start = f" from byte {offset:,}" if offset else ""
    fix = "give the copy and the allocation the same size, both in bytes"
    return _about(target, Kind.OUT_OF_BOUNDS, f"{action}{start} of {target.title}, {overrun}", fix)


def host_fault(machine: Machine, address: int, write: bool | None) -> Finding | None:
    allocation = machine.memory.nearest(address)
    if allocation is None:
        return None
    target, offset = global_object(machine.image, allocation), address - allocation.address
    access = (
        f"the host {'accesses' if write is None else _verb(write) + 's'} byte {offset:,} of {target.title}"
    )
    if not target.live:
        return _about(target, Kind.USE_AFTER_FREE, f"{access} after it was freed", _FREED_FIX)
    if allocation.kind in HOST_VISIBLE:
        inside = 0 <= offset < target.size
        return (
            None
            if inside
            else _about(target, Kind.OUT_OF_BOUNDS, f"{access}, outside it", _bounds_fix(target, offset, 1))
        )
    fix = "copy the data with hipMemcpy or cudaMemcpy, or allocate it as managed memory"
    return _about(target, Kind.BAD_POINTER, f"{access} through a device pointer", fix)


def at_host_call(finding: Finding, origin: object) -> Finding:
    """Puts the host's line first, and its callers among the details."""
    finding.places[:0] = known(place_of(origin))
    callers = [frame.place for frame in getattr(origin, "frames", ())][1 : _MOST_CALLERS + 1]
    finding.details += [f"called from {position(place)}" for place in callers]
    return finding

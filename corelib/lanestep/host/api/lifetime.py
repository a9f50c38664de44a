"""What the stub reports by itself: the program's start, its device code, its signals, forks and exit."""

import signal
from functools import partial

from lanestep.errors import BuildError
from lanestep.host.api.launches import Function
from lanestep.host.calls import ApiError, Call, Handler, Wait, Waits, answers
from lanestep.host.origins import Origin
from lanestep.host.outcomes import Crashed, Found
from lanestep.machine.memory import WINDOW_END, WINDOW_START, Kind

# Wave instructions that the device may still run once the program has begun to exit.
_FAREWELL = 200_000_000
_IS_WRITE = (False, True, None)  # by the stub's Access


@answers("start")
def start(call: Call, load_address: int) -> None:
    call.runtime.origins.load_address = load_address
    # Device pointers must fault on the host. Where this is refused, the range stays unused all the same.
    call.channel.reserve(WINDOW_START, WINDOW_END - WINDOW_START)


@answers("unit")
def register_unit(call: Call, handle: int) -> None:
    tags = {unit.tag: unit.index for unit in call.runtime.build.units}
    if (index := tags.get(call.payload.decode(errors="replace"))) is None:
        raise BuildError("the program has loaded device code that was not part of its build")
    call.runtime.units[handle] = index


@answers("kernel")
def register_kernel(call: Call, unit: int, shadow: int) -> None:
    runtime = call.runtime
    # A template's instance may be in several units. The linker kept the first one's shadow.
    runtime.functions.setdefault(shadow, Function(runtime, runtime.units[unit], call.payload.decode()))


@answers("variable")
def register_variable(call: Call, unit: int, shadow: int) -> None:
    runtime = call.runtime
    variable = partial(runtime.machine.image.variable, runtime.units[unit], call.payload.decode())
    runtime.variables.setdefault(shadow, variable)


@answers("managed")
def register_managed(call: Call, unit: int) -> None:
    runtime = call.runtime
    allocation = runtime.machine.image.variable(runtime.units[unit], call.payload.decode())
    if allocation.address not in runtime.mappings.live:
        runtime.mappings.add(call.channel, allocation)
    runtime.variables[allocation.address] = lambda: allocation
    call.result = allocation.address


def admitted(call: Call, number: int, is_fault: int, address: int, access: int) -> bool:
    """Whether a signal came from a page that the checks had guarded. The access may then be tried again."""
    origin = call.runtime.origins.of("the host", call.payload)
    return _is_bad_access(number, is_fault) and call.runtime.mappings.admit(
        call.channel, address, _IS_WRITE[access], origin
    )


def _is_bad_access(number: int, is_fault: int) -> bool:
    return bool(is_fault) and number in (signal.SIGSEGV, signal.SIGBUS)


@answers("signal")
def signalled(call: Call, number: int, is_fault: int, address: int, access: int) -> Waits:
    """Answers 0 to have the access tried again, and 1 to let the signal end the process."""
    if admitted(call, number, is_fault, address, access):
        return
    runtime, at_address = call.runtime, _is_bad_access(number, is_fault)
    origin = runtime.origins.of("the host", call.payload)
    call.result = 1
    if call.channel.process != runtime.pid:
        return
    if at_address and (finding := runtime.inspector.host_fault(address, _IS_WRITE[access], origin)):
        runtime.outcomes.append(Found([finding], fatal=True, origin=origin))
    else:
        runtime.outcomes.append(Crashed(number, address if at_address else None, origin))
    runtime.crash_signal = number
    yield Wait(lambda: True)
    runtime.on_crash()


@answers("fork")
def forking(call: Call) -> None:
    call.runtime.mappings.before_fork(call.channel)


@answers("exit")
def exiting(call: Call) -> Waits:
    runtime = call.runtime
    if runtime.queues.busy:
        runtime.polls = 0
        yield Wait(lambda: not runtime.queues.busy, until=runtime.machine.clock + _FAREWELL)
        runtime.abandon_work()
    if runtime.inspector.checks:
        _note_leaks(call)


def _note_leaks(call: Call) -> None:
    runtime = call.runtime
    leaks: dict[Origin, list[int]] = {}
    for allocation in runtime.device.allocations.values():
        if allocation.kind is not Kind.REGISTERED and isinstance(allocation.origin, Origin):
            leaks.setdefault(allocation.origin, []).append(allocation.size)
    for origin, sizes in leaks.items():
        what = f"{sum(sizes):,} bytes from {origin.call}" + f" in {len(sizes):,} allocations" * (
            len(sizes) > 1
        )
        what += f" ({origin.variable})" if origin.variable else ""
        runtime.note(f"leak: {what} were never freed", origin)


def permitted(call: Call, handler: Handler) -> Handler:
    """The handler, if a forked process or the helper thread may make this call."""
    if not call.origin.call.startswith(("hip", "cuda")):
        return handler
    if call.channel.process != call.runtime.pid:
        raise ApiError(
            "NotInitialized", "A forked process cannot use the device, unless it calls exec first."
        )
    raise ApiError("NotPermitted", "A stream's callback may not call the runtime.")

"""Finds the value that a function has returned."""

from typing import TYPE_CHECKING

from lanestep.debugger.values.value import Held, InMemory, Value
from lanestep.ir.source_types import Record, Signature

if TYPE_CHECKING:
    from lanestep.debugger.session import Session
    from lanestep.lowering.program import Function
    from lanestep.machine.waves import Wave


def returned_text(session: Session, wave: Wave, lane: int, function: Function) -> str:
    """What `finish` says of a function that has just returned."""
    if function.subprogram is None:
        return ""
    image = session.machine.image
    info = image.debug_info(function.unit)
    signature = info.type(info.node(function.subprogram).link("type"))
    assert isinstance(signature, Signature)
    type_ = signature.result
    storage: Held | InMemory
    if function.results:
        data, registers = bytearray(type_.size), iter(function.results)
        for start, leaf in image.modules[function.unit].signatures[function.symbol].type.leaves:
            for offset in range(0, leaf.stored_size, 8):
                bits, size = wave.read_lane(next(registers), lane), min(leaf.stored_size - offset, 8)
                data[start + offset : start + offset + size] = bits.to_bytes(8, "little")[:size]
        storage = Held((bytes(data),))
    elif not (isinstance(type_.resolved, Record) and type_.resolved.members and function.parameters):
        return ""
    elif function.cycle is None:  # The caller passed the result's address first.
        storage = InMemory(wave.read_lane(function.parameters[0], lane))
    else:
        return f"Value returned has type: {type_}. Cannot determine contents"
    value = Value(type_, session.evaluator.viewpoint(wave, lane), storage)
    return f"Value returned is {session.evaluator.record(value)}"

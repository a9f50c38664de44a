"""Translates one IR function into blocks: its locals, phis, branches and calls."""

from lanestep.errors import BuildError, UnsupportedError
from lanestep.ir.model import Function, Instruction, Value
from lanestep.ir.types import I64, POINTER, Type
from lanestep.lowering.context import Context
from lanestep.lowering.graph import Block, Declaration, Op, Reg, Routine
from lanestep.lowering.isa import CONSTANTS
from lanestep.lowering.linking import kernel_parameters
from lanestep.lowering.numbers import Number, part_widths
from lanestep.lowering.primitives import Primitives
from lanestep.lowering.program import INSTANCE_SHIFT, LocalObject, Space


class LocatedError(Exception):
    """A refusal, on its way to being given its source line."""

    def __init__(self, cause: BuildError, unit: int, dbg: int | None) -> None:
        self.cause, self.unit, self.dbg = cause, unit, dbg


def _lifetime_marker(instruction: Instruction) -> str:
    """Which marker the instruction is, if any: start or end."""
    name = instruction.operands[0].data if instruction.opcode == "call" else None
    return name.split(".")[2] if isinstance(name, str) and name.startswith("llvm.lifetime.") else ""


def _promotable(function: Function) -> set[str]:
    """The scalar allocas that are only ever loaded and stored whole."""
    instructions = [instruction for block in function.blocks.values() for instruction in block]
    kinds = {i.result or "": i.pointee for i in instructions if i.opcode == "alloca" and not i.operands}
    roots = {name: name for name, kind in kinds.items() if kind and 0 < kind.bits <= 64}
    for instruction in instructions if roots else ():
        cast = instruction.operands[0] if instruction.opcode == "bitcast" else None
        if cast and cast.kind == "local" and cast.data in roots:
            roots[instruction.result or ""] = roots[cast.data]
    promotable = set(roots.values())
    for instruction in instructions if roots else ():
        if instruction.opcode == "declare" or instruction.result in roots or _lifetime_marker(instruction):
            continue
        for position, operand in enumerate(instruction.operands):
            if operand.kind == "local" and (root := roots.get(operand.data)):
                accessed = {("load", 0): instruction.type, ("store", 1): instruction.operands[0].type}
                kind, declared = accessed.get((instruction.opcode, position)), kinds[root]
                if not (kind and declared and kind.bits == declared.bits):
                    promotable.discard(root)
    return promotable


def _reverse_postorder(function: Function) -> list[str]:
    entry = next(iter(function.blocks))
    order, seen, stack = [], {entry}, [(entry, iter(function.blocks[entry][-1].labels))]
    while stack:
        successor = next((label for label in stack[-1][1] if label not in seen), None)
        if successor is None:
            order.append(stack.pop()[0])
        else:
            seen.add(successor)
            stack.append((successor, iter(function.blocks[successor][-1].labels)))
    return order[::-1]


class Translator(Primitives):
    def __init__(self, context: Context, routine: Routine) -> None:
        self.routine = routine
        self.function = context.linker.function(routine.symbol)
        self.blocks = {label: Block((rank, 0)) for rank, label in enumerate(self.function.blocks)}
        super().__init__(context, next(iter(self.blocks.values())), routine.symbol.unit)
        self.label = ""
        self.promotable = _promotable(self.function)
        # A promoted local's "address" is the register that holds it.
        self.promoted: set[Reg] = set()
        self.pointers: set[Reg] = set()
        self.objects: dict[Reg, LocalObject] = {}
        self.marked: set[Reg] = set()

    def translate(self) -> None:
        order = _reverse_postorder(self.function)
        entry = self.block
        try:
            self._receive_parameters()
            for label in order:
                for phi in self._phis(label):
                    self.values[phi.result or ""] = [
                        Reg(n, home=self.blocks[label]) for n in part_widths(phi.type)
                    ]
            for self.label in order:
                self.block = self.blocks[self.label]
                self.routine.blocks.append(self.block)
                for instruction in self.function.blocks[self.label]:
                    self._translate(instruction)
        except BuildError as error:
            raise LocatedError(error, self.unit, self.dbg) from error
        self._give_lifetimes(entry)

    def _phis(self, label: str) -> list[Instruction]:
        return [instruction for instruction in self.function.blocks[label] if instruction.opcode == "phi"]

    def _translate(self, instruction: Instruction) -> None:
        if instruction.opcode == "phi":
            return
        # Optimised code has instructions of no line; a fault there is best shown on the one before.
        self.dbg = instruction.dbg or (self.dbg if self.context.style.optimised else None)
        parts = self.compute(instruction)
        if instruction.result:
            self.values[instruction.result] = parts

    def _receive_parameters(self) -> None:
        if not self.routine.return_address:
            self._receive_arguments()
            return
        passed = iter(self.routine.parameters)
        for parameter in self.function.parameters:
            parts = [next(passed) for _ in part_widths(parameter.type)]
            parts = parts if self.routine.cycle is None else [self.copy(part) for part in parts]
            if parameter.passing == "byval" and parameter.pointee:
                alignment, source = parameter.pointee.alignment, Number(POINTER, parts)
                parts = [self._new_local(parameter.pointee.size)]
                self.move_bytes(
                    parts[0], source, self.number(I64, parameter.pointee.size), (alignment, alignment)
                )
            self.values[parameter.name] = parts

    def _receive_arguments(self) -> None:
        if any(routine.cycle is not None for routine in self.context.routines.values()):
            self.move(self.context.depth, self.constant(0, 64))
        for parameter, place in zip(self.function.parameters, kernel_parameters(self.function), strict=True):
            if parameter.pointee:
                whole = self.context.new_object(Space.ARGUMENTS, place.size)
                whole.offset = place.offset
                self.values[parameter.name] = [self.constant(whole.address, 64)]
                self.objects[self.constant(whole.address, 64)] = whole
            else:
                self.values[parameter.name] = self._argument(parameter.type, place.offset)

    def _argument(self, kind: Type, start: int) -> list[Reg]:
        parts = []
        for offset, leaf in kind.leaves:
            for n, width in enumerate(part_widths(leaf)):
                at = start + offset + 8 * n
                word = at - at % (width // 8)
                reg = Reg(width, fixed=CONSTANTS["ARGUMENTS"] + word, name=f"arg+{word}")
                used, reg = min(leaf.bits - 64 * n, width), self.op("shr", reg, 8 * (at - word))
                parts.append(reg if used == width else self.op("and", reg, (1 << used) - 1))
        return parts

    def _new_local(self, size: int) -> Reg:
        local = self.context.new_object(Space.PRIVATE, size)
        local.unit, local.function = self.routine.symbol
        local.recursive = self.routine.cycle is not None
        address = self.constant(local.address, 64)
        address = self.op("add", address, self.context.depth) if local.recursive else address
        self.objects[address] = local
        return address

    def _alloca(self, alloca: Instruction) -> list[Reg]:
        assert alloca.pointee
        if alloca.result in self.promotable:
            reg = Reg(part_widths(alloca.pointee)[0], mutable=True)
            self.promoted.add(reg)
            if alloca.pointee is POINTER:
                self.pointers.add(reg)
            return [reg]
        count = self.parts(alloca.operands[0])[0].number if alloca.operands else 1
        if count is None:
            raise UnsupportedError("alloca and variable-length arrays are not supported")
        return [self._new_local(count * alloca.pointee.size)]

    def _load(self, instruction: Instruction) -> list[Reg]:
        (address,) = self.parts(instruction.operands[0])
        return [self.copy(address)] if address in self.promoted else super()._load(instruction)

    def _store(self, instruction: Instruction) -> list[Reg]:
        (address,) = self.parts(instruction.operands[1])
        if address not in self.promoted:
            return super()._store(instruction)
        self.move(address, *self.parts(instruction.operands[0]))
        return []

    def _declare(self, declare: Instruction) -> list[Reg]:
        if self.context.style.optimised or declare.operands[0].kind != "local":
            return []
        (address,) = self.parts(declare.operands[0])
        declaration = Declaration(declare.indices[0], declare.dbg, declare.words[0], address)
        if address in self.objects:
            declaration.place = local = self.objects[address]
            local.metadata = local.metadata or declaration.metadata
        elif address in self.promoted:
            # So that `set var` changes one lane. A pointer may stay scalar, since accesses gain most by that.
            address.visible, address.vector = True, address not in self.pointers
        else:
            self.dbg = None
            declaration.place, declaration.indirect = Reg(64, mutable=True, visible=True), True
            self.move(declaration.place, address)
            self.promoted.add(declaration.place)
        self.routine.declarations.append(declaration)
        return []

    def _mark(self, marker: str, address: Reg) -> None:
        if self.context.style.optimised and address not in self.promoted:
            return
        self.marked.add(address)
        if marker == "start":
            self._begin_life(address)
        elif address.visible:
            self.append("keep", None, address)

    def _begin_life(self, address: Reg) -> None:
        if address in self.promoted:
            self.append(f"undefine_u{address.bits}", address, self.constant(0, address.bits))
        elif address in self.objects and self.objects[address].space is Space.PRIVATE:
            self.append("forget", None, address)

    def _give_lifetimes(self, entry: Block) -> None:
        """A variable without markers, such as a parameter, lives from the entry to every exit."""
        self.dbg = None
        places = (declaration.place for declaration in self.routine.declarations)
        unmarked = [place for place in places if isinstance(place, Reg) and place not in self.marked]
        body, entry.ops, self.block = entry.ops, [], entry
        for reg in unmarked:
            self._begin_life(reg)
        entry.ops += body
        for block in self.routine.blocks:
            if not block.successors:
                block.ops.insert(-1, Op("keep", None, list(unmarked), block))

    def _new_block(self) -> Block:
        self.routine.blocks.append(Block((self.block.rank[0], len(self.routine.blocks))))
        return self.routine.blocks[-1]

    def _jump(self, target: Block) -> None:
        self.append("jump", None).targets = [target]

    def _branch(self, condition: Reg, taken: Block | None = None) -> Block:
        """Goes on in the block for when `condition` holds, unless that is given; returns the other."""
        targets = self.append("branch", None, condition).targets
        targets += [taken or self._new_block(), self._new_block()]
        self.block = targets[1] if taken else targets[0]
        return targets[1]

    def _set_phis(self, label: str) -> None:
        moves: list[tuple[Reg, Reg]] = []
        for phi in self._phis(label):
            incoming = phi.operands[phi.labels.index(self.label)]
            moves += zip(self.values[phi.result or ""], self.parts(incoming), strict=True)
        # The phis of a block all take their values at once.
        written = {to for to, value in moves if to is not value}
        for to, value in [(to, self.copy(value) if value in written else value) for to, value in moves]:
            if to is not value:
                self.move(to, value)

    def _edge(self, label: str) -> Block:
        """The block to branch to on the way to `label`."""
        if self.function.blocks[label][0].opcode != "phi":
            return self.blocks[label]
        origin, dbg = self.block, self.dbg
        self.block = edge = self._new_block()
        self.dbg = dbg if self.context.style.optimised else None
        self._set_phis(label)
        self._jump(self.blocks[label])
        self.block, self.dbg = origin, dbg
        return edge

    def _br(self, branch: Instruction) -> list[Reg]:
        if branch.operands:
            condition, targets = (
                self.parts(branch.operands[0]),
                [self._edge(label) for label in branch.labels],
            )
            self.append("branch", None, *condition).targets = targets
        else:
            self._set_phis(branch.labels[0])
            self._jump(self.blocks[branch.labels[0]])
        return []

    def _switch(self, switch: Instruction) -> list[Reg]:
        value = self.scalar(switch.operands[0])
        edges = {label: self._edge(label) for label in switch.labels}
        for case, label in zip(switch.operands[1:], switch.labels[1:], strict=True):
            self._branch(self.compare("eq", value, self.scalar(case)).reg, edges[label])
        self._jump(edges[switch.labels[0]])
        return []

    def _ret(self, ret: Instruction) -> list[Reg]:
        if not self.routine.return_address:
            self.append("end", None)
            return []
        values = [part for operand in ret.operands for part in self.parts(operand)]
        for result, value in zip(self.routine.results, values, strict=True):
            self.move(result, value)
        self.append("return", None, self.routine.return_address)
        return []

    def _unreachable(self, _: Instruction) -> list[Reg]:
        if not self.block.ops or self.block.ops[-1].name != "fault":
            self.fault("unreachable")
        return []

    def _call(self, call: Instruction) -> list[Reg]:
        callee = call.operands[0]
        if marker := _lifetime_marker(call):
            self._mark(marker, *self.parts(call.operands[1]))
            return []
        targets = self.context.linker.call_targets(self.unit, call)
        if callee.kind in ("global", "assembly"):
            return self._enter(self.context.routines[targets[0]], call) if targets else super()._call(call)
        return self._call_through(callee, call)

    def _call_through(self, pointer: Value, call: Instruction) -> list[Reg]:
        """A call through a pointer is a choice among the functions that it could reach."""
        (address,), linker, after = self.parts(pointer), self.context.linker, self._new_block()
        results = [Reg(width, home=after) for width in part_widths(call.type)]
        for symbol in linker.call_targets(self.unit, call):
            otherwise = self._branch(self.op("eq", address, linker.function_address(*symbol)))
            for result, value in zip(results, self._enter(self.context.routines[symbol], call), strict=True):
                self.move(result, value)
            self._jump(after)
            self.block = otherwise
        self.fault("bad_call", address)
        self.block = after
        return results

    def _enter(self, callee: Routine, call: Instruction) -> list[Reg]:
        arguments, depth = self._arguments(call), self.context.depth
        if not callee.return_address:
            raise UnsupportedError("calls of kernels are not supported in device code")
        if [reg.bits for reg in arguments] != [reg.bits for reg in callee.parameters]:
            raise UnsupportedError("a call's arguments differ from the function's parameters")
        recursive = callee.cycle is not None and callee.cycle == self.routine.cycle
        if recursive:
            limit = self.op(
                "shl", self.emit("u64_from_u32", self.context.specials["depth_limit"]), INSTANCE_SHIFT
            )
            within = self._branch(self.op("le", limit, depth))
            self.fault("stack_overflow")
            self.block = within
        for parameter, argument in zip(callee.parameters, arguments, strict=True):
            self.move(parameter, argument)
        self.append("call", callee.return_address).callee = callee
        resumed = self._new_block()
        self._jump(resumed)
        self.block = resumed
        return [self.copy(result) for result in callee.results]

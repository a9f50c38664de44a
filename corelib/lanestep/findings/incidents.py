"""Turns the core's incidents into findings: races, uninitialised values, pointers, barriers and masks."""

from itertools import islice
from math import prod
from typing import Any

from lanestep.findings.checker import Checker
from lanestep.findings.code import Code, code_of
from lanestep.findings.finding import Finding, Kind, Moment, Place
from lanestep.findings.objects import Object, element_guess, global_object, local_object
from lanestep.findings.ordering import HOST
from lanestep.findings.words import kernel_name, known, lanes_detail, place_of, thread_name
from lanestep.lowering.program import Space
from lanestep.machine._core import lib
from lanestep.machine.coordinates import parenthesised
from lanestep.machine.dispatch import Dispatch
from lanestep.machine.image import Image
from lanestep.machine.masks import lane_ranges
from lanestep.wording import counted

_MOST_FORKS = 2
_STALE_POLL = (
    "the loop polls with neither volatile nor an atomic: "
    "a real compiler or cache may never show it the new value"
)


class _Party:
    """One side of an incident: a work-item, a copy, or the host."""

    def __init__(self, checker: Checker, raw: Any) -> None:
        _, self.operation, self.dispatch = checker.activities[raw.activity]
        self.group, self.wave, self.lane, self.pc = raw.group, raw.wave, raw.lane, raw.pc
        self.traits: int = raw.traits

    @property
    def kernel(self) -> Dispatch:
        assert self.dispatch
        return self.dispatch

    @property
    def code(self) -> Code:
        return code_of(self.kernel)

    @property
    def is_host(self) -> bool:
        return self.operation.timeline == HOST

    @property
    def name(self) -> str:
        if self.dispatch:
            return thread_name(self.dispatch, self.dispatch.block_of(self.group), self.wave, self.lane)
        return self.operation.title

    @property
    def access(self) -> str:
        manner = (
            "atomic "
            if self.traits & lib.ACCESS_ATOMIC
            else "volatile " * bool(self.traits & lib.ACCESS_VOLATILE)
        )
        return manner + ("write" if self.traits & lib.ACCESS_WRITE else "read")

    def place(self, label: str) -> Place | None:
        return self.code.place(self.pc, label) if self.dispatch else place_of(self.operation.origin, label)


class Incident:
    def __init__(self, checker: Checker, image: Image, raw: Any) -> None:
        self._checker, self._image, self._raw = checker, image, raw
        self.here, self.there = _Party(checker, raw.here), _Party(checker, raw.there)

    @property
    def plain_read(self) -> _Party:
        return self.there if self.here.traits & lib.ACCESS_WRITE else self.here

    @property
    def distance(self) -> int:
        """0 within a wave, 1 within a workgroup, 2 within an operation, else 3."""
        here, there = self.here, self.there
        apart = (here.wave != there.wave, here.group != there.group, here.operation is not there.operation)
        return max((number for number, differs in enumerate(apart, 1) if differs), default=0)

    def finding(self) -> Finding | None:
        """None if there is nothing to tell after all."""
        raw, here = self._raw, self.here
        describe = {
            lib.CAUSE_UNSET: self._unset,
            lib.CAUSE_READ_ONLY: self._read_only,
            lib.CAUSE_RETURNED: self._returned,
            lib.CAUSE_BARRIER_MISSED: self._barrier_missed,
            lib.CAUSE_BARRIER_ELSEWHERE: self._barrier_elsewhere,
            lib.CAUSE_GROUPS_ENDED: self._groups_ended,
            lib.CAUSE_LANES_ABSENT: self._lanes_absent,
            lib.CAUSE_CALLER_UNNAMED: self._caller_unnamed,
            lib.CAUSE_SOURCE_ABSENT: self._source_absent,
        }
        finding = describe.get(raw.cause, self._race)()
        if finding is None:
            return None
        finding.count = raw.count
        if dispatch := here.dispatch:
            finding.details.append(
                lanes_detail(dispatch, dispatch.block_of(here.group), here.wave, raw.lanes)
            )
            finding.moment = Moment(raw.clock, raw.wave, raw.lanes, here.pc)
        if dispatch := here.dispatch or self.there.dispatch:
            finding.kernel = kernel_name(dispatch)
        return finding

    def _object(self) -> Object:
        spot = self._raw.spot
        if spot.space == Space.GLOBAL:
            return global_object(
                self._image, self._checker.allocations[spot.object], self.here.dispatch or self.there.dispatch
            )
        return local_object(self.here.kernel, self.here.code.program.objects[spot.object])

    def _part(self, target: Object, *parties: _Party) -> str:
        guesses = (element_guess(party.code, party.pc) for party in parties if party.dispatch)
        guess = next(guesses, None)
        if guess is None:
            return f"byte {self._raw.spot.offset:,} of {target.title}"
        return target.part(self._raw.spot.offset, guess)

    def _race(self) -> Finding:
        here, there, target = self.here, self.there, self._object()
        between, fix = self._race_kind()
        several = here.operation is not there.operation
        labels = [
            f"{party.access} by {party.name}"
            + (f" in {kernel_name(party.dispatch)}" if several and party.dispatch else "")
            for party in (here, there)
        ]
        message = (
            f"{here.access} of {self._part(target, here, there)} races with {_a(there.access)} {between}"
        )
        details = [target.summary]
        if any(p.traits & lib.ACCESS_POLL and p.access == "read" for p in (here, there)):
            details.insert(0, _STALE_POLL)
            fix = "poll through a volatile pointer or an atomic, and fence before setting the flag"
        places = known(here.place(labels[0]), there.place(labels[1]))
        return Finding(Kind.RACE, message, places, details, fix, subject=target.name or "")

    def _race_kind(self) -> tuple[str, str]:
        here, there, cause = self.here, self.there, self._raw.cause
        if here.is_host or there.is_host:
            fix = "synchronise with the stream, an event or the device before the host touches the memory"
            return (
                "by the host, which has not waited" if there.is_host else "that the host has not waited for",
                fix,
            )
        if here.operation is not there.operation:
            fix = "record an event after the first and make the other stream wait for it, or use one stream"
            return "in another stream", fix
        if cause == lib.CAUSE_NO_FENCE:
            fence = "__threadfence_block()" if here.group == there.group else "__threadfence()"
            return (
                "that no fence has published",
                f"put {fence} between writing the data and setting the flag or lock",
            )
        if cause == lib.CAUSE_NARROW_FENCE:
            return (
                "that is fenced only for its own block",
                "other blocks need __threadfence(), not __threadfence_block()",
            )
        both_write = here.traits & there.traits & lib.ACCESS_WRITE
        if here.traits & there.traits & lib.ACCESS_ATOMIC:
            return (
                "by another block",
                "an atomic of block scope is not atomic for other blocks: use the plain form",
            )
        where = ("by another lane of its wave", "by another wave", "by another block")[self.distance]
        if self._is_lost_update():
            return where, "several threads add to it at once, so some additions are lost: use atomicAdd"
        if here.group != there.group:
            return where, "blocks do not wait for each other: use atomics, a second launch, or a grid barrier"
        if both_write and here.pc == there.pc:
            return where, "let one thread write it, give each thread its own place, or use an atomic"
        if here.wave != there.wave:
            return where, "put __syncthreads() between the two, in a loop also between one round and the next"
        return (
            where,
            "lanes need not run in step: put __syncthreads() between the two, or within a wave __syncwarp()",
        )

    def _is_lost_update(self) -> bool:
        """Whether both accesses belong to one `+=` or `++`."""
        code, first, last = self.here.code, *sorted((self.here.pc, self.there.pc))
        return code.adds_in_place(last) and code.place(first) == code.place(last)

    def _unset(self) -> Finding:
        here, there, code = self.here, self.there, self.here.code
        used = code.place(here.pc, f"used by {here.name}")
        if not self._raw.in_memory:
            name, declared = _variable_at(code, there.pc)
            message = f"{f'`{name}`' if name else 'a value'} is used before it has been set"
            fix = "give it a value where it is declared, or on every path that leads here"
            return Finding(Kind.UNINITIALIZED, message, known(used, declared), [], fix, subject=name)
        target = self._object()
        loaded = code.place(there.pc, "read here")
        places = known(used, loaded if str(loaded) != str(used) else None, target.created)
        fix = {
            Space.GLOBAL: "fill it first, and check that the memset or copy is given its size in bytes",
            Space.SHARED: "shared memory starts with leftovers: fill all of it, then __syncthreads()",
        }.get(self._raw.spot.space, "initialise it where it is declared")
        message = f"{self._part(target, there)} is used before it has been set"
        details = [target.summary, "nothing has been written there, or only a copy of another unset value"]
        return Finding(Kind.UNINITIALIZED, message, places, details, fix, subject=target.name or "")

    def _pointer_finding(self, kind: Kind, problem: str, fix: str) -> Finding:
        here, target = self.here, self._object()
        message = f"{here.access} of {self._part(target, here)}{problem}"
        places = known(here.place(here.name), target.created)
        return Finding(kind, message, places, [target.summary], fix, subject=target.name or "")

    def _read_only(self) -> Finding | None:
        if not self._checker.allocations[self._raw.spot.object].read_only:
            return None
        fix = "work on a copy, or declare it as a __device__ variable that is not const"
        return self._pointer_finding(Kind.BAD_POINTER, ", which is constant", fix)

    def _returned(self) -> Finding:
        fix = "a local ends with its function: return it by value, or let the caller provide the memory"
        return self._pointer_finding(Kind.USE_AFTER_FREE, " after its function has returned", fix)

    def _forks(self) -> list[Place]:
        code = self.here.code
        forks = islice(code.forks_before(self.here.pc), _MOST_FORKS)
        places = (code.place(fork, "threads can part ways here") for fork in forks)
        return list({str(place): place for place in places}.values())

    def _barrier_missed(self) -> Finding:
        here = self.here
        block = here.kernel.block_of(here.group)
        share = f"{self._raw.absent:,} of the {prod(here.kernel.size_of(block)):,} threads"
        message = f"{share} of block {parenthesised(block)} miss this barrier"
        places = known(here.place(f"{here.name} waits here"), *self._forks())
        fix = "all threads must reach it: guard the work and not the barrier, and give loops one count"
        return Finding(
            Kind.BARRIER, message, places, [f"{self.there.name} is the first that does not come"], fix
        )

    def _barrier_elsewhere(self) -> Finding | None:
        here, there = self.here, self.there
        if here.place("") == there.place(""):
            return None
        places = known(*(party.place(f"{party.name} waits here") for party in (here, there)))
        fix = "all threads of a block must meet at the same barrier: move it out of the branches"
        return Finding(Kind.BARRIER, "threads of one block wait at different barriers", places, [], fix)

    def _groups_ended(self) -> Finding:
        message = f"{counted(self._raw.absent, 'block')} ended without reaching this barrier"
        fix = "every block of the grid or cluster must make the same number of sync calls"
        return Finding(Kind.BARRIER, message, known(self.here.place(f"{self.here.name} waits here")), [], fix)

    def _mask_finding(self, problem: str, *others: Place | None) -> Finding:
        places = known(self.here.place(f"called by {self.here.name}"), *others)
        fix = "take the mask from a ballot before the lanes part, or keep idle lanes in with a neutral value"
        return Finding(Kind.SHUFFLE, f"the mask {self._raw.members:#x} {problem}", places, [], fix)

    def _lanes_absent(self) -> Finding:
        return self._mask_finding(
            f"names {lane_ranges(self._raw.absent)}, which took no part", *self._forks()
        )

    def _caller_unnamed(self) -> Finding:
        finding = self._mask_finding(f"leaves out {lane_ranges(self._raw.lanes)}, which made the call")
        finding.fix = (
            f"each caller must be in its own mask, and a wave here has {self.here.code.program.lanes} lanes"
        )
        return finding

    def _source_absent(self) -> Finding:
        shuffle, used = (
            self.there.code.place(self.there.pc),
            self.here.place(f"{self.here.name} uses the result"),
        )
        fix = "keep idle lanes in with a neutral value, or use the result only if its source took part"
        message = f"a shuffle reads lane {self.there.lane}, which took no part in it, and the result is used"
        return Finding(Kind.SHUFFLE, message, known(shuffle, used), [], fix)


def _a(noun: str) -> str:
    return f"an {noun}" if noun[0] in "aeiou" else f"a {noun}"


def _variable_at(code: Code, pc: int) -> tuple[str, Place | None]:
    """The name and declaration of the variable whose life begins at `pc`."""
    result = code.instructions[pc].result
    copy = code.instructions[pc + 1]
    if copy.kind == "copy" and copy.operands == (result,) and result and not result.is_vector:
        result = copy.result
    for variable in code.program.function_at(pc).variables:
        if result and variable.register and variable.register.offset == result.offset:
            source = code.debug_info(pc).variable(variable.metadata)
            location = code.debug_info(pc).user_location(variable.location)
            return source.name, location and Place(
                location.file, location.line, location.column, "declared here"
            )
    return "", None

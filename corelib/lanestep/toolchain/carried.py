"""What `lanestep cc` leaves in its objects, so that a program's device code can be compiled for any device.

Each object has one compressed record in a section of its own, and the linker joins those sections.
"""

import contextlib
import itertools
import json
import mmap
import os
import re
import struct
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from lanestep.errors import BuildError
from lanestep.toolchain import cache
from lanestep.toolchain.compilation import SEARCH_OPTIONS, Compilation
from lanestep.toolchain.inputs import contents_digest, file_digest
from lanestep.toolchain.passes import device_pass
from lanestep.toolchain.paths import RUNTIME
from lanestep.toolchain.source import Source, Target
from lanestep.toolchain.tools import run_tool

SECTION = ".lanestep"

_NAME = SECTION.encode() + b"\0"
_ELF, _ARCHIVE = b"\x7fELF", b"!<arch>\n"
_MEMBER_HEADER = struct.Struct("48x10s2x")  # size, in decimal
_ELF_HEADER = struct.Struct("<40xQ10xHHH")  # section headers: offset, size, count, names' index
_SECTION_HEADER = struct.Struct("<I20xQQ")  # name, offset, size


class CarriedSource(NamedTuple):
    """A source as it was compiled. Only a GPU source's files are kept whole; all have their hash."""

    source: Source
    digests: dict[str, str]
    contents: dict[str, str]  # bytes, as Latin-1

    def device_pass(self, target: Target) -> Compilation:
        """Compiles what the host object was compiled from, whatever has become of the files since."""
        if os.path.isdir(self.source.cwd) and all(
            file_digest(path) == known for path, known in self.digests.items()
        ):
            return device_pass(self.source, target)
        # A copy of the files, each at its old path under a new root, which the compiler then leaves out.
        copy = cache.obtain(cache.digest("sources", self.source, self.digests), self._unpack)
        root, source = str(copy.path), self.source

        def moved(path: str) -> str:
            return root + path if os.path.isabs(path) else path

        flags = [
            moved(flag) if option in SEARCH_OPTIONS or flag in self.digests else flag
            for option, flag in itertools.pairwise(("", *source.flags))
        ]
        # Another device may take an #if to a header that was not read then, and is still in its place.
        flags += [part for folder in self._search_path() for part in ("-idirafter", folder)]
        flags.append(f"-ffile-prefix-map={root}/=/")
        return device_pass(
            source._replace(name=moved(source.name), flags=tuple(flags), cwd=moved(source.cwd)), target
        )

    def _search_path(self) -> list[str]:
        given = [flag for option, flag in itertools.pairwise(self.source.flags) if option in SEARCH_OPTIONS]
        return [
            os.path.join(self.source.cwd, folder) for folder in (os.path.dirname(self.source.name), *given)
        ]

    def _unpack(self, root: Path) -> None:
        for folder in (self.source.cwd, *self._search_path(), *map(os.path.dirname, self.contents)):
            _under(root, folder).mkdir(parents=True, exist_ok=True)
        for path, text in self.contents.items():
            _under(root, path).write_bytes(text.encode("latin-1"))


def _under(root: Path, path: str) -> Path:
    """`..` cannot lead out of `root`, whatever a record says."""
    return root / os.path.normpath(f"/{path}").lstrip("/")


def source_record(source: Source, digests: dict[str, str]) -> bytes:
    """The record for an object compiled from these files."""
    contents = {path: Path(path).read_bytes() for path in digests} if source.has_device_code else {}
    for path, text in contents.items():
        if contents_digest(text) != digests[path]:
            raise BuildError(f"{path} changed while it was being compiled: build again")
    texts = {path: text.decode("latin-1") for path, text in contents.items()}
    return _packed({"source": source, "digests": digests, "contents": texts})


def program_record(uses_libraries: bool) -> bytes:
    """The record that marks a linked program. Shared libraries keep their own sources' records."""
    return _packed({"runtime": _runtime_version(), "uses_libraries": uses_libraries})


def _packed(record: dict[str, Any]) -> bytes:
    return zlib.compress(json.dumps(record).encode())


def _runtime_version() -> str:
    return cache.digest([path.read_bytes() for path in sorted(RUNTIME.iterdir()) if path.is_file()])


def is_binary(file: str | os.PathLike[str]) -> bool:
    """Whether it is an ELF file, and so no source."""
    if not os.path.isfile(file) or not os.access(file, os.R_OK):
        return False
    with open(file, "rb") as opened:
        return opened.read(4) == _ELF


def calls_runtime(path: str) -> bool:
    """Whether the linker took in the runtime's stub, which alone names this variable."""
    return b"LANESTEP_CHANNEL" in Path(path).read_bytes()


def read_program(path: str) -> list[CarriedSource]:
    """The sources of a program that `lanestep cc` linked, with those of its shared libraries."""
    records = _records(path)
    program = next((record for record in records if "runtime" in record), None)
    if program is None and records:
        raise BuildError(f"{path} is not a linked program: link it with `lanestep cc`")
    if program is None:
        raise BuildError(
            f"{path} was not built by `lanestep cc`: give its source files, or build it with that"
        )
    if program["runtime"] != _runtime_version():
        raise BuildError(f"{path} was linked by another version of lanestep: build it again")
    if program["uses_libraries"]:
        listed = os.fsdecode(run_tool(["ldd", os.path.abspath(path)]).output)
        for library in re.findall(r"^\t(?:.* => )?(.*/.*) \(0x", listed, re.MULTILINE):
            records += _records(library)
    return list(_sources(record for record in records if "source" in record))


def _sources(records: Iterable[dict[str, Any]]) -> Iterator[CarriedSource]:
    for record in {record["source"][-1]: record for record in records}.values():
        source = Source(*record["source"])
        yield CarriedSource(source._replace(flags=tuple(source.flags)), record["digests"], record["contents"])


def archived_records(archive: Path) -> bytes:
    """Those of a static library's relocatable members: device code may need one that host code does not."""
    contents, start, wanted = archive.read_bytes(), len(_ARCHIVE), []
    with _reading(str(archive)):
        while contents.startswith(_ARCHIVE) and start < len(contents):
            (size,), start = _MEMBER_HEADER.unpack_from(contents, start), start + _MEMBER_HEADER.size
            member = contents[start : start + int(size)]
            start += len(member) + len(member) % 2
            records = _unpacked(member) if member.startswith(_ELF) else ()
            wanted += [record for record in records if Source(*record["source"]).relocatable]
    return b"".join(map(_packed, wanted))


def _records(path: str) -> list[dict[str, Any]]:
    with _reading(path), open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as elf:
        return list(_unpacked(elf))


@contextlib.contextmanager
def _reading(path: str) -> Iterator[None]:
    try:
        yield
    except OSError, OverflowError, IndexError, ValueError, struct.error, zlib.error:
        raise BuildError(f"{path} is damaged, or is not for a 64-bit processor") from None


def _unpacked(elf: bytes | mmap.mmap) -> Iterator[dict[str, Any]]:
    table, size, count, names_index = _ELF_HEADER.unpack_from(elf)
    headers = [_SECTION_HEADER.unpack_from(elf, table + index * size) for index in range(count)]
    for name, start, length in headers:
        name += headers[names_index][1]
        rest = elf[start : start + length] if elf[name : name + len(_NAME)] == _NAME else b""
        while rest:
            stream = zlib.decompressobj()
            yield json.loads(stream.decompress(rest))
            rest = stream.unused_data

"""One run of clang over source files, cached by its command line and by all that it read."""

import itertools
import json
import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lanestep.toolchain import cache
from lanestep.toolchain.inputs import Inputs, collect_inputs, file_digest, read_dependency_file
from lanestep.toolchain.paths import zig_directory
from lanestep.toolchain.system import INCLUDE_VARIABLES
from lanestep.toolchain.tools import Argument, Outcome, clang, run_tool
lazy from lanestep.toolchain.respelling import respelled

SEARCH_OPTIONS = ("-I", "-isystem", "-iquote", "-idirafter")
_LAYOUT = 2  # of a product's folder


class Report(NamedTuple):
    """What a run of clang says beside its output. `listed` are the files that it read, as it found them."""

    warnings: str
    listed: list[str]


class Product:
    """The result of a compilation, in the cache."""

    def __init__(self, entry: cache.Entry) -> None:
        self.entry = entry
        self.path = entry.path / "output"

    @property
    def key(self) -> str:
        """A hash of all that went into it."""
        return self.entry.path.name

    @property
    def warnings(self) -> str:
        return (self.entry.path / "warnings").read_text(encoding="utf-8")

    @property
    def user_files(self) -> dict[str, str]:
        """The user's files that were read, with the hash that each had."""
        files: dict[str, str] = json.loads((self.entry.path / "files.json").read_bytes())
        return files

    @property
    def prerequisites(self) -> list[str]:
        """Every file that was read, spelled as clang found it."""
        listed: list[str] = json.loads((self.entry.path / "listed.json").read_bytes())
        return listed


class Compilation:
    """A command line for clang, without its output. Each search option and its folder are two arguments."""

    def __init__(self, arguments: Sequence[str], cwd: str, stdin: bytes = b"") -> None:
        self.arguments, self.cwd, self.stdin = arguments, cwd, stdin
        environment = [os.environ.get(name) for name in INCLUDE_VARIABLES]
        compiler = cache.stamp(zig_directory() / "zig")
        self._key = cache.digest(_LAYOUT, arguments, cwd, stdin, environment, compiler)
        self._manifest = cache.root() / f"{self._key}.json"
        self._product = self._look_up()

    @property
    def cached(self) -> bool:
        return self._product is not None

    def product(self) -> Product:
        """The result, compiled now if need be. Raises BuildError with clang's messages."""
        if self._product is None:
            with cache.workspace() as folder:
                self._product = self._compile(folder)
        return self._product

    def _look_up(self) -> Product | None:
        try:
            inputs = Inputs(*json.loads(self._manifest.read_bytes()))
            os.utime(self._manifest)
        except OSError, ValueError:
            return None
        entry = cache.find(cache.digest(self._key, inputs.fingerprint()))
        return Product(entry) if entry else None

    def _compile(self, folder: Path) -> Product:
        start = time.time_ns()
        warnings, files = self._run(folder)
        read = [path for path in map(self._absolute, files) if self._was_read(path)]
        inputs = collect_inputs(read, files, map(self._absolute, self._search_path()))
        fingerprint = inputs.fingerprint()
        digests = {os.path.normpath(path): file_digest(path) for path in inputs.user_files}
        (folder / "files.json").write_text(json.dumps(digests))
        (folder / "listed.json").write_text(json.dumps(files))
        (folder / "warnings").write_text(warnings, encoding="utf-8")
        if not inputs.settled_before(start):
            return Product(cache.publish(folder, os.urandom(16).hex()))
        cache.write_file(self._manifest, json.dumps(inputs).encode())
        return Product(cache.publish(folder, cache.digest(self._key, fingerprint)))

    def _run(self, folder: Path) -> Report:
        """Leaves the file `output` in `folder`."""
        return self._run_clang(folder, [])

    def _run_clang(self, folder: Path, extra: Sequence[str]) -> Report:
        # The driver's own -MD writes nothing for a device pass.
        rule = ["-dependency-file", str(folder / "rule"), "-MT", "output", "-sys-header-deps"]
        command = clang(*self.arguments, *extra, *for_front_end(*rule), "-o", folder / "output")
        outcome = run_tool(command, stdin=self.stdin, cwd=self.cwd)
        if not outcome.succeeded:
            outcome = self._retry_respelled(command, outcome)
        return Report(outcome.checked().messages, self._listed((folder / "rule").read_bytes()))

    def _listed(self, rule: bytes) -> list[str]:
        return read_dependency_file(rule, [*self.arguments, *self._search_path()])

    def _retry_respelled(self, command: list[Argument], outcome: Outcome) -> Outcome:
        """Runs a failed command again, for as long as it blames another file that can be respelled."""
        copies: dict[str, Path] = {}
        with cache.workspace() as folder:
            while not outcome.succeeded:
                texts = respelled(outcome.messages, self.cwd)
                if texts.keys() <= copies.keys():
                    break
                for name, text in texts.items():
                    copies.setdefault(name, folder / str(len(copies))).write_bytes(text)
                remaps = [part for name, copy in copies.items() for part in ("-remap-file", f"{name};{copy}")]
                outcome = run_tool([*command, *for_front_end(*remaps)], stdin=self.stdin, cwd=self.cwd)
        return outcome

    def _was_read(self, path: str) -> bool:
        """Whether clang read a file that it listed. One that is gone keeps the result uncached."""
        return True

    def _absolute(self, path: str) -> str:
        return str(Path(self.cwd, path))

    def _search_path(self) -> list[str]:
        pairs = itertools.pairwise(self.arguments)
        given = [folder for option, folder in pairs if option in SEARCH_OPTIONS]
        inherited = [os.environ[name].split(":") for name in INCLUDE_VARIABLES if name in os.environ]
        return [*given, *(folder for folders in inherited for folder in folders), self.cwd]


def for_front_end(*options: str) -> list[str]:
    """Driver arguments that hand `options` straight to clang's front end."""
    return [argument for option in options for argument in ("-Xclang", option)]

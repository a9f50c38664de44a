"""Precompiles the library headers at the top of a source, which take most of its compile time."""

import contextlib
import itertools
import re
from collections.abc import Sequence
from pathlib import Path

from lanestep.errors import BuildError
from lanestep.toolchain import cache
from lanestep.toolchain.compilation import SEARCH_OPTIONS, Compilation, Product, Report, for_front_end

_COMMENT = rb"/\*.*?\*/|//(?:[^\r\n\\]|\\(?![ \t]*[\r\n]))*(?=[\r\n])"
_INCLUDE = rb"\#[ \t]*include[ \t]*(<[\w./+-]+>)(?=[ \t]*(?:[\r\n]|/[/*]))"
_NEXT_INCLUDE = re.compile(rb"(?:\A\xef\xbb\xbf|\s|" + _COMMENT + rb")*+" + _INCLUDE, re.DOTALL)


def preamble(text: bytes) -> bytes:
    """The `#include <...>` lines that a source begins with, before which nothing can have been defined."""
    lines, position = [], 0
    while found := _NEXT_INCLUDE.match(text, position):
        lines.append(b"#include " + found[1] + b"\n")
        position = found.end()
    return b"".join(lines)


class PreambleCompilation(Compilation):
    """Compiles the source that is its last argument, from its precompiled preamble if there is one.

    Precompiling makes one build a third slower and later ones four times quicker, so it waits until the same
    preamble and options come a second time, as they do after an edit. The source still includes its headers,
    which their guards then skip. Users' headers may have no guard, so one among them rules precompiling out.
    """

    def _run(self, folder: Path) -> Report:
        # Any error is reported by the plain compilation, in the terms of the source alone.
        with contextlib.suppress(BuildError):
            if found := self._precompiled():
                precompiled, header = found
                report = self._run_clang(folder, for_front_end("-include-pch", str(precompiled.path)))
                read = dict.fromkeys([*report.listed, *precompiled.prerequisites])
                real = [path for path in read if path not in (header, str(precompiled.path))]
                return report._replace(listed=real)
        return super()._run(folder)

    def _precompiled(self) -> tuple[Product, str] | None:
        """The precompiled preamble, and the path of its text."""
        *options, name = (argument for argument in self.arguments if not argument.startswith("-cuid="))
        text = preamble(Path(self.cwd, name).read_bytes())
        cwd = self.cwd if _has_relative_paths(options) else "/"
        key = cache.digest("preamble", text, options, cwd)
        seen = cache.find(key)
        if seen is None:
            cache.obtain(key, lambda folder: (folder / "preamble.h").write_bytes(text))
            return None
        header = str(seen.path / "preamble.h")
        options += ["-fuse-cuid=none", *for_front_end("-emit-pch", "-fno-pch-timestamp")]
        precompiled = Compilation([*options, header], cwd).product()
        return (precompiled, header) if list(precompiled.user_files) == [header] else None


def _has_relative_paths(options: Sequence[str]) -> bool:
    pairs = itertools.pairwise(options)
    return any(
        option in (*SEARCH_OPTIONS, "-include") and not value.startswith("/") for option, value in pairs
    )

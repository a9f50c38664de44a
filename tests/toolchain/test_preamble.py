"""A precompiled preamble changes how long a build takes, and nothing else."""

import re
from pathlib import Path

import pytest

from lanestep.errors import BuildError
from lanestep.toolchain import cache
from lanestep.toolchain.build import build
from lanestep.toolchain.preamble import preamble
from lanestep.toolchain.source import Target


@pytest.mark.parametrize(
    ("text", "headers"),
    [
        (b"\xef\xbb\xbf/* a\n*/ #include <a>\r\n// \\brief\r\n# include<b/c.h> // d\nint x;", "<a> <b/c.h>"),
        (b"#include <a>\n#define NDEBUG\n#include <b>\n", "<a>"),
        (b'#include "a.h"\n#include <b>\n', ""),
        (b"// continued \\\n#include <a>\n", ""),
        (b"/* a */ int x; /* b */\n#include <a>\n", ""),
        (b"// a\r#define B\r#include <c>\r\n", ""),
    ],
)
def test_only_the_leading_library_headers_are_taken(text, headers):
    assert preamble(text).decode().replace("#include", "").split() == headers.split()


def test_edits_compile_alike_with_and_without_it(tmp_path, monkeypatch):
    monkeypatch.setenv("LANESTEP_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    Path("include").mkdir()

    def edited(ending):
        Path("a.hip").write_text(
            f"#include <climits>\n__global__ void k(int *p) {{ *p = INT_MAX; }}\n{ending}"
        )
        built = build(["a.hip"], Target("gfx942", 64), ["-Iinclude"], host=False)
        return built.sources, sorted(re.sub(r'checksum: "\w+"', "", built.units[0].ir(False)).split("\n"))

    def precompiled():
        return [path for path in cache.root().glob("*/output") if path.read_bytes().startswith(b"CPCH")]

    plain = edited("// one")
    assert not precompiled()
    assert edited("// two") == plain and precompiled()
    with pytest.raises(BuildError, match=r"a\.hip:3:1: error"):
        edited("mistake")
    Path("include/climits").write_text("#undef INT_MAX\n#define INT_MAX 7\nstruct Unguarded {};\n")
    assert any("store i32 7," in line for line in edited("// two")[1])

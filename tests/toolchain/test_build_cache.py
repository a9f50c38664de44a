"""A cached result is used only while it is what the compiler would make."""

import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from lanestep.toolchain import cache
from lanestep.toolchain.passes import plain_pass
from lanestep.toolchain.source import open_source


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("LANESTEP_CACHE", str(tmp_path / "cache"))
    for folder in ("src", "first", "second/nested"):
        (tmp_path / folder).mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    Path("src/main.c").write_text('#include "nested/value.h"\nconst char *text = VALUE;\n')
    define("second/nested/value.h", "original")


def define(header, value):
    Path(header).parent.mkdir(exist_ok=True)
    Path(header).write_text(f'#ifndef VALUE\n#define VALUE "<{value}>"\n#endif\n')


def compilation(*flags):
    return plain_pass(open_source("src/main.c", ["-Ifirst", "-Ilater", "-Isecond", *flags]), ["-O0"])


def compiles_to(value, *flags):
    return f"<{value}>".encode() in compilation(*flags).product().path.read_bytes()


def test_an_unchanged_file_is_not_compiled_again():
    assert not compilation().cached
    assert compiles_to("original")
    os.utime("src/main.c")
    Path("src/notes.txt").touch()
    assert compilation().cached


def test_an_edit_that_keeps_a_headers_size_and_time_is_seen():
    assert compiles_to("original")
    before = os.stat("second/nested/value.h")
    define("second/nested/value.h", "modified")
    os.utime("second/nested/value.h", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert compiles_to("modified")
    define("second/nested/value.h", "original")
    assert compilation().cached and compiles_to("original")


def test_flags_are_part_of_the_key():
    assert compiles_to("original")
    assert compiles_to("flag", '-DVALUE="<flag>"')


@pytest.mark.parametrize("folder", ["src", "first", "later"])
def test_a_header_that_newly_shadows_another_is_seen(folder):
    assert compiles_to("original")
    Path(folder).mkdir(exist_ok=True)
    define(f"{folder}/nested/value.h", "shadow")
    assert compiles_to("shadow")


def test_a_header_that_newly_shadows_the_systems_is_seen():
    Path("src/main.c").write_text('#include <errno.h>\n#include "nested/value.h"\nchar text[] = VALUE;\n')
    assert compiles_to("original")
    define("first/errno.h", "shadow")
    assert compiles_to("shadow")


def test_a_header_that_was_only_asked_after_is_seen():
    Path("src/main.c").write_text(
        '#if __has_include("local.h")\n#include "local.h"\n#endif\n'
        '#include "nested/value.h"\nconst char *text = VALUE;\n'
    )
    assert compiles_to("original")
    define("src/local.h", "local")
    assert compiles_to("local")


def test_the_search_path_from_the_environment_is_part_of_the_key(monkeypatch):
    Path("src/main.c").write_text("#include <setting.h>\nconst char *text = VALUE;\n")
    for name in ("one", "two"):
        define(f"{name}/setting.h", name)
        monkeypatch.setenv("CPATH", name)
        assert compiles_to(name)


def test_a_file_that_reads_the_clock_is_never_cached():
    Path("src/main.c").write_text("const char *text = __TIME__;\n")
    compilation().product()
    assert not compilation().cached


def test_builds_at_once_agree_and_leave_nothing_unfinished():
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(compiles_to, ["original"] * 4))
    assert not list(cache.root().glob("unfinished-*"))


def test_only_its_owner_can_enter_the_cache():
    folder = Path("cache", f"builds-{os.getuid()}")
    folder.mkdir(parents=True)
    folder.chmod(0o777)
    assert compiles_to("original")
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700


def test_pruning_takes_the_oldest_and_spares_what_is_in_use():
    def make(name, age):
        entry = cache.obtain(name, lambda folder: (folder / "data").write_bytes(bytes(100_000)))
        os.utime(entry.path, (age, age))
        return entry

    in_use = make("in-use", 1)
    make("old", 2)
    make("recent", 3)
    cache.prune(250_000)
    assert in_use.path.exists() and cache.find("recent") and not cache.find("old")


def test_an_unusable_cache_gives_way_to_a_temporary_one(tmp_path):
    Path("a file").touch()
    Path("tmp").mkdir()
    script = (
        "from lanestep.toolchain.passes import plain_pass\n"
        "from lanestep.toolchain.source import open_source\n"
        "print(plain_pass(open_source('src/main.c', ['-Isecond']), []).product().path.exists())"
    )
    environment = os.environ | {"LANESTEP_CACHE": "a file/cache", "TMPDIR": str(tmp_path / "tmp")}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("True\n", "")
    assert not os.listdir("tmp")

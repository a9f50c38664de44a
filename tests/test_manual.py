"""The manual's links lead somewhere, and its examples do what they show."""

import re
import shlex
import shutil
import subprocess
import sys
import textwrap

import pytest

import lanestep
from lanestep.demos.registry import find_demo
from lanestep.findings.suppressions import load_suppressions
from lanestep.machine.profiles import load_profile
from tests.debugger.values.stops import stopped_at
from tests.findings.bugs import BUGS
from tests.skips import needs_gdb
from tests.support import DOCS, ROOT, SHOWCASE, examples

PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
SOURCES = [
    f"/{path.relative_to(ROOT)}"
    for top in ("corelib", "csrc", "tests", "tui")
    for path in (ROOT / top).rglob("*")
]


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)


def links(page):
    """The file and the anchor of each link."""
    for target in re.findall(r"\]\((?!https://)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def is_shown_by(shown, output):
    """A closing `...` stands for the rest, and addresses and process ids may differ."""
    pattern = re.escape(shown.removesuffix("...\n")) + ".*" * shown.endswith("...\n")
    pattern = re.sub("0x[0-9a-f]+", "0x[0-9a-f]+", re.sub(r"LWP\\ \d+", "LWP [0-9]+", pattern))
    return re.fullmatch(pattern, output, re.DOTALL)


def replay(transcript, debugger):
    """Types each command of a transcript."""
    for exchange in transcript.split("(lanestep) ")[1:]:
        command, _, shown = exchange.partition("\n")
        assert is_shown_by(shown, debugger.execute(command))


@pytest.fixture
def program_of(tmp_path, monkeypatch):
    """`program_of(PAGE, NAME)` saves a page's program under that name, in the working directory."""
    monkeypatch.chdir(tmp_path)
    return lambda page, name: (tmp_path / name).write_text(*examples(page, "cpp"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_named_files_exist(page):
    for path, anchor in links(page):
        assert path.exists()
        assert not anchor or anchor in anchors(path)
    for name in re.findall(r"`((?:corelib|csrc|tests|tui)/[\w./-]+|[\w/]+\.py)`(?!:\n)", prose(page)):
        assert any(path.endswith(f"/{name.rstrip('/')}") for path in SOURCES), name


def test_the_readme_leads_to_every_page():
    assert set(PAGES[1:]) <= {path for path, _ in links(PAGES[0])}


def test_the_expressions_page_shows_real_answers(monkeypatch):
    monkeypatch.chdir(SHOWCASE.parent)
    with stopped_at("kernel") as debugger:
        replay(examples("expressions.md")[0], debugger)


def test_who_wrote_answers_as_shown(monkeypatch):
    demo = find_demo("softmax")
    monkeypatch.chdir(demo.path.parent)
    with lanestep.debug(demo.path, device=demo.device) as debugger:
        debugger.break_at(48, "isinf(weight)")
        debugger.resume()
        replay(examples("reverse.md")[0], debugger)


@needs_gdb
def test_the_host_code_session_goes_as_shown(program_of):
    program_of("host-code.md", "main.hip")
    with lanestep.debug("main.hip") as debugger:
        replay(*examples("host-code.md"), debugger)


def test_the_batch_example_prints_what_is_shown(cli, program_of):
    program_of("from-rocgdb.md", "shift.hip")
    done = cli(*shlex.split(*examples("from-rocgdb.md", "sh"))[1:])
    assert done.returncode == 0
    assert is_shown_by(*examples("from-rocgdb.md"), done.stdout)


def test_the_tables_for_other_debuggers_hold_working_commands(program_of):
    program_of("from-rocgdb.md", "shift.hip")
    rows = re.findall(r"^\| .*", prose(DOCS / "from-rocgdb.md").partition("## Batch runs")[0], re.MULTILINE)
    commands = [code for row in rows for code in re.findall("`([^`]+)`", row) if code[0].isalpha()]
    with lanestep.debug("shift.hip") as debugger:
        debugger.break_at(8)
        debugger.resume()
        answers = {command: debugger.execute(command) for command in commands}
    for command in ("thread find (3,0,0)[17,0,0]", "lane 17", "goto block (3,0,0) thread (17,0,0)"):
        assert re.search(r"[Tt]hread 14, lane 17\b", answers[command])
    for command in ("print *(@shared float *) 0x20", "print tile[8]", "x/fw local#0x20"):
        assert answers[command].split()[-1] == "8"


def test_the_example_note_is_a_real_one(cli, program_of):
    program_of("runtime.md", "sum.hip")
    done = cli("run", "sum.hip")
    assert done.returncode == 0
    assert is_shown_by(*examples("runtime.md"), done.stderr)


@pytest.mark.parametrize(
    ("language", "files"),
    [("c", "csrc/include/lanestep/api/*.h"), ("python", "corelib/lanestep/host/api/*.py")],
)
def test_the_example_call_is_the_runtimes_own(language, files):
    example = textwrap.dedent(*examples("runtime.md", language))
    assert any(example in path.read_text() for path in ROOT.glob(files))


def test_the_example_finding_is_a_real_one(cli):
    name = "oob-global-off-by-one.cu"
    report = cli("check", name, cwd=BUGS).stderr
    assert report.replace(name, "scale.cu").replace("  // BUG", "").startswith(examples("checks.md")[1])


def test_the_commands_that_open_the_checks_page_run(cli, tmp_path):
    shutil.copy(BUGS / "race-shared-raw.cu", tmp_path / "reduce.cu")
    lines = examples("checks.md")[0].splitlines()
    runs = [cli(*shlex.split(line, comments=True)[1:], cwd=tmp_path) for line in lines]
    assert [done.returncode for done in runs] == [66, 66, 0]
    assert '"kind": "race"' in (tmp_path / "report.json").read_text()
    assert "Profile:" in runs[-1].stderr


def test_the_example_suppressions_load(tmp_path):
    (tmp_path / "rules").write_text(examples("checks.md")[2])
    assert [rule.kind for rule in load_suppressions(tmp_path / "rules")] == ["race", "barrier", None]


def test_the_example_profile_loads(tmp_path):
    (tmp_path / "my.toml").write_text(*examples("devices.md", "toml"))
    profile = load_profile(tmp_path / "my.toml")
    assert (profile.target, profile.units, profile.lds_bytes) == ("gfx1030", 2, 32 << 10)


def test_the_occupancy_examples_run(cli):
    for line in examples("devices.md")[0].splitlines():
        arguments = [find_demo().path if word == "kernel.hip" else word for word in shlex.split(line)[1:]]
        assert "Limited by:" in cli(*arguments).stdout


def test_the_example_command_works():
    """In a process of its own, since a command stays registered."""
    script = [
        "import sys",
        "from lanestep_tui.cli.debug import open_session",
        *examples("commands.md", "python"),
        "print(open_session(sys.argv[1:]).output_of('info clock'), end='')",
    ]
    assert subprocess.check_output([sys.executable, "-c", "\n".join(script), SHOWCASE], text=True) == "0\n"

"""The command language: names, help, completion, scripts, edits, and lines that make no sense."""

import contextlib
import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lanestep.debugger.commands.registry import CommandError, all_commands, find_command
from lanestep.debugger.console import Channel
from lanestep.debugger.sources import SourceLine
from lanestep.errors import BuildError, LanestepError
from tests.debugger.command_page import PAGE, command_page
from tests.debugger.driving import PROGRAMS, TOUR, at, line_of


@pytest.mark.parametrize(
    ("line", "name", "text"),
    [
        ("b 12", "break", "12"),
        ("c", "continue", ""),
        ("n 3", "next", "3"),
        ("s", "step", ""),
        ("p/x i", "print", "/x i"),
        ("i b", "info breakpoints", ""),
        ("i th 2", "info threads", "2"),
        ("inf lo", "info locals", ""),
        ("i r", "info registers", ""),
        ("t a all bt", "thread apply", "all bt"),
        ("  disas\t/gpu ", "disassemble", "/gpu"),
        ("wa x", "watch", "x"),
        ("lane a", "lane", "a"),
        ("lane a + 1", "lane", "a + 1"),
        ("lanes w", "lanes", "w"),
        ("set var x = 1", "set variable", "x = 1"),
        ("set s = 1", "set", "s = 1"),
        ("set width = 1", "set", "width = 1"),
        ("set sched on", "set scheduler-locking", "on"),
    ],
)
def test_gdbs_abbreviations(line, name, text):
    command, rest = find_command(line)
    assert (command.name, rest) == (name, text)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("brak 3", 'Undefined command: "brak".  Did you mean "break"?'),
        ("info thraeds", 'Undefined info command: "thraeds".  Did you mean "info threads"?'),
        ("info a", 'Ambiguous info command "a": agents, all-registers, args.'),
        ("catch", '"catch" must be followed by one of: dispatch, hiperr, workgroup.'),
    ],
)
def test_a_wrong_command_gets_advice(line, message):
    with pytest.raises(CommandError) as raised:
        find_command(line)
    assert str(raised.value) == message


@given(st.data())
def test_a_shortened_name_finds_its_own_command_or_one_that_it_also_starts(data):
    command = data.draw(st.sampled_from(all_commands()))
    name = data.draw(st.sampled_from([command.name, *command.aliases]))
    space = data.draw(st.sampled_from([" ", "  ", "\t"]))
    assert find_command(f"{space.join(name.split())}{space}1") == (command, "1")
    *first, last = name.split()
    start = last[: data.draw(st.integers(1, len(last)))]
    with contextlib.suppress(CommandError):
        found, _ = find_command(" ".join([*first, start, "1"]))
        names = [each.split() for each in (found.name, *found.aliases)]
        assert any(
            words == first or [*words, ""][len(first)].startswith(start)
            for words in names
            if len(words) >= len(first)
        )


PIECES = """
    0 1 2 3 7 64 -1 2-4 4-2 99999999999999999999 ² all -all -s -q -- if thread lane block (1,0,0) ( ) , : ::
    " ' \\ * + - $ $_lane [ ] / /gpu /x i n out out[1] tile twice larger<int> tour.hip: tour.hip:22 22 end on
    é \x1b[2J \0
"""
WORDS = st.sampled_from(PIECES.split())
# These would leave the session, read files, or start the program afresh for every example.
NOT_FUZZED = ("quit", "source", "run", "start", "restart", "kill", "finding", "set args")
NAMES = st.sampled_from([command.name for command in all_commands() if command.name not in NOT_FUZZED])
LINES = st.builds(lambda name, words: " ".join([name, *words]), NAMES, st.lists(WORDS, max_size=4))


@settings(max_examples=400, suppress_health_check=list(HealthCheck))
@given(line=st.one_of(LINES, LINES, LINES, st.text(max_size=20)))
def test_any_line_is_carried_out_or_refused_with_a_message(tour, line):
    session = tour.session
    if not session.focus.wave:
        tour("delete", "set scheduler-locking off", "start")
    with contextlib.suppress(LanestepError):
        session.execute(line)
    if session.interpreter.prompt == ">":
        session.execute("end")
    session.complete(line)
    assert "\x1b" not in tour.heard[Channel.OUTPUT]


def test_help_covers_every_command(tour):
    listing = tour("help all")
    for command in all_commands():
        if command.help:
            assert f"{command.name} -- {command.summary}\n" in listing
            assert command.help in tour(f"help {command.name}")
    assert "catch workgroup -- " in tour("apropos retirement")


def test_the_commands_page_is_current():
    assert PAGE.read_text() == command_page(), "run `python -m tests.debugger.command_page`"


def test_completion(tour):
    complete = tour.session.complete
    assert complete("info thr") == ["info threads"]
    assert complete("set scheduler-locking s") == ["set scheduler-locking step"]
    tour("break @guard", "run")
    assert complete("b fac") == ["b factorial"]
    assert complete("b tour_") == ["b tour_parts.h:"]
    assert complete("b 22 if su") == ["b 22 if sum"]
    assert complete("thread apply all pri") == ["thread apply all print", "thread apply all printf"]


def test_an_empty_line_repeats_a_step_and_typed_lines_are_remembered(tour):
    assert all(map(tour.session.enter, ["start", "next", "", "print i", ""]))
    assert tour.mark == "if"
    assert not tour.session.enter("nonsense")
    assert 'Undefined command: "nonsense"' in tour.heard[Channel.ERROR]
    assert tour.session.interpreter.history == ["start", "next", "print i", "nonsense"]


def test_list_carries_on_and_follows_the_focus(tour):
    def numbers(line):
        return [int(row.partition("\t")[0]) for row in tour(line).splitlines()]

    assert numbers("list 3,5") == [3, 4, 5]
    assert numbers("list") == list(range(6, 16))
    tour("break @guard", "run")
    assert numbers("list")[5] == line_of("guard")
    assert "template <class T>" in tour("list larger")
    assert "out of range" in tour.error("list 999")


def test_print_elements_limits_an_array(tour):
    tour("break @rotated", "run")
    assert tour("set print elements 3", "print tile").endswith("{0, 1, 2...}\n")
    assert tour("set print elements unlimited", "print tile").endswith(" 126, 127}\n")


def test_a_script_as_windows_saves_it(tour, tmp_path):
    script = tmp_path / "my script.gdb"
    lines = [
        "# café",
        "set pagination off",
        "",
        "break \\",
        f" {at('guard')}",
        "\trun",
        "print n",
        "bogus",
        "p 1",
    ]
    text = "\r\n".join(lines)
    script.write_bytes(text.encode("utf-8-sig"))
    assert tour.error(f"source {script}").startswith(f"{script}:8: Error in sourced command file:\nUndefined")
    assert tour.value("$") == 190
    script.write_bytes(text.encode("utf-16"))
    assert "UTF-16" in tour.error(f"source {script}")
    assert "limit of 16 MiB" in tour.error("source /dev/zero")
    script.write_text(f"source {script}")
    assert "nested at most" in tour.error(f"source {script}")


def test_restart_builds_an_edit_and_breakpoints_move_with_their_lines(debug, tmp_path):
    folder = tmp_path / 'a "b" [é] if: 1'
    folder.mkdir()
    source = folder / "my tour.hip"
    text = TOUR.read_text()
    source.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    shutil.copy(PROGRAMS / "tour_parts.h", folder)
    debugger, line = debug(source), line_of("guard")
    debugger(
        f"break {SourceLine(str(source), line).spec} if i == 4",
        f"tbreak my tour.hip:{line - 1}",
        "run",
        "continue",
    )
    before = debugger.value("sum")

    source.write_text("broken\n" + text)
    assert "has changed since it was built" in (listing := debugger("list"))
    assert f"{line}\t  if (i < n)" in listing
    with pytest.raises(BuildError):
        debugger("restart")
    assert debugger.value("sum") == before

    source.write_text("\n\n" + text.replace("sum += k;", "sum += 2 * k;"))
    assert f"{line + 2}\t  if (i < n)" in debugger("restart", "continue")
    assert debugger.value("sum") == before + 3


def test_arguments_and_input_reach_the_program(tour, grids, tmp_path):
    assert "exited with code 02" in tour("run 'two words' $HOME")
    assert "before two words\n" in tour.heard[Channel.STDOUT]
    debugger = grids("input")
    debugger("input 41", "start")
    assert debugger.value("n") == 41
    (tmp_path / "in").write_text("7\n")
    debugger(f"start input < {tmp_path / 'in'}")
    assert debugger.value("n") == 7

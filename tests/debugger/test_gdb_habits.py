"""What people who know GDB and cuda-gdb type without thinking."""

import shutil

import pytest

from tests.debugger.driving import PROGRAMS
from tests.skips import needs_gdb


@pytest.fixture
def habits(debug):
    return debug(PROGRAMS / "habits.hip")


def test_stepping_visits_the_test_of_every_round_of_a_loop(habits):
    habits("tbreak @while", "run")
    assert habits.walk("next", 4) == ["up", "while", "up", "while"]
    habits("next")
    assert habits.walk("next", 4) == ["down", "do-test", "down", "do-test"]
    habits("next")
    assert habits.walk("next", 4) == ["again", "own-line", "again", "own-line"]


@pytest.mark.parametrize("mark", ["while", "do-test", "own-line"])
def test_a_breakpoint_on_a_loops_test_sees_later_rounds(habits, mark):
    habits(f"break @{mark} if n == {0 if mark == 'do-test' else 2}", "run")
    assert habits.mark == mark


def test_finish_shows_a_struct_that_is_returned_through_memory(habits):
    shown = habits("break @path if x == 70", "run", "delete", "finish")
    assert "is $1 = {ends = {{x = 70, y = 1}, {x = 2, y = 3}}, lengths = {0.5, 0, 0, 0}}" in shown


def test_until_says_when_the_lane_went_another_way(habits):
    assert "Lane 0 did not pass habits.hip" in habits("start", "until @rare")


def test_a_watched_bit_field_is_told_from_its_neighbours(habits):
    assert "Old value = 0\nNew value = 9\n" in habits("tbreak @high", "run", "watch bits.high", "continue")
    assert "Old value = 9\nNew value = 2\n" in habits("continue")
    assert "from 9 to 2" in habits("who-wrote bits.high")
    assert "from 0 to 9" in habits("who-wrote bits.high")


def test_print_settings(habits):
    habits("tbreak @sum", "run", "set print pretty on")
    assert habits("print path.ends[1]") == "$1 = {\n  x = 2,\n  y = 3\n}\n"
    assert habits("info locals ^pa").startswith("path = {\n  ends = {{\n      x = 0,\n      y = 1\n    }, {")
    assert habits("output weights") == "{0 <repeats 16 times>}"
    assert habits("set print repeats unlimited", "output weights").count("0") == 16


@needs_gdb
def test_print_settings_and_the_thread_number_on_the_host(habits):
    habits("break @origin", "run", "set print pretty on")
    assert "\n  x = 4,\n  y = 5" in habits("print origin")
    assert habits("print $_thread") == "$2 = 1\n"


@needs_gdb
def test_own_variables_pass_between_host_and_device(habits):
    habits("set $step = 2", "break @origin", "run", "set $x = origin.x + $step", "break @sum", "continue")
    assert habits.value("$x") == 6


@needs_gdb
def test_single_locations_and_an_instance_that_only_the_host_has(habits):
    assert "(3 locations)" in habits("break halved")
    assert "halved<double> (value=10)" in habits("disable 1.1", "run")
    assert "halved<float>" in habits("continue")
    assert [line.split()[1] for line in habits("info b").splitlines()[-3:]] == ["n", "y", "y"]
    assert "halved<int>" in habits("enable 1.1", "disable 1.3", "run")
    assert habits.error("disable 1.4") == "No breakpoint location 1.4."


def test_enable_once_and_the_variables_that_events_set(habits):
    habits("break @up", "enable once $bpnum", "catch hiperr", "run")
    assert "breakpoint     dis  n" in habits("info breakpoints 1")
    assert "hipErrorInvalidDevice" in habits("continue")
    assert habits.value("$_hiperr") == 101
    habits("continue")
    assert habits.value("$_exitcode") == 4


def test_cuda_tables_take_filters(habits):
    def rows(command):
        return [line[2:].split() for line in habits(command).splitlines() if "(" in line]

    habits("break @sum", "run")
    (only,) = rows("info cuda threads block 1 thread (70,0,0)")
    assert only[1:6] == ["(1,0,0)", "(70,0,0)", "(1,0,0)", "(70,0,0)", "1"]
    assert rows("info cuda threads sm 1 warp 1 lane 6") == [only]
    assert [row[5] for row in rows("info cuda threads breakpoint all")] == ["256"]
    assert [row[1:4] for row in rows("info cuda blocks sm current")] == [["(0,0,0)", "(0,0,0)", "1"]]
    assert [len(rows(f"info cuda {what}")) for what in ("warps", "warps sm all", "lanes lane 3")] == [2, 4, 1]
    assert habits("info cuda threads kernel 7") == "No CUDA threads.\n"
    assert "Expected one of" in habits.error("info cuda threads colour 3")


def test_other_ways_to_name_data(habits):
    habits("break @sum", "run")
    assert habits.value("*(@shared int *) 0x20") == 8
    assert habits.value("path.ends[0].axes") == 2
    assert habits("info variables") == "float weights[16];\n"
    assert [line[:2] for line in habits("x/2i $pc").splitlines()] == ["=>", "  "]


def test_a_bad_dprintf_is_refused_at_once_or_else_stops_at_its_lane(habits):
    assert 'No symbol "nope"' in habits.error('dprintf @sum,"%d\\n", nope')
    assert "Dprintf 1 failed: Division by zero" in habits('dprintf @sum,"%d\\n", 1 / (t - 3)', "run")
    assert (habits.mark, habits.value("t")) == ("sum", 3)


def test_a_catchpoint_for_no_kernel_is_refused(habits):
    assert 'No kernel is named "habit"' in habits.error("catch dispatch habit")


def test_a_built_program_lists_its_source_as_it_was(debug, cli, tmp_path):
    source = shutil.copy(PROGRAMS / "habits.hip", tmp_path)
    assert cli("cc", source, "-o", tmp_path / "built").returncode == 0
    (tmp_path / "habits.hip").write_text("// edited\n")
    assert debug(tmp_path / "built")("break @up", "run").count("n++;") == 1


def test_a_command_that_is_lacking_is_not_taken_for_a_typo(habits):
    assert "set var" in habits.error("return")
    assert "Did you mean" not in habits.error("handle SIGUSR1 nostop")


def test_echo_takes_all_of_cs_escapes_and_keeps_quotes(habits):
    assert habits(r'echo "é"\t\101\\\n') == '"é"\tA\\\n'
    assert habits("echo \\ padded \\") == " padded "

import re

from lanestep.debugger.console import Channel
from lanestep.debugger.stops import State
from tests.debugger.driving import at, line_of
from tests.skips import needs_gdb


def test_a_breakpoint_gathers_every_resident_wave_into_one_stop(any_tour):
    waves = 2 * -(-100 // any_tour.session.profile.wave_size)
    stop = any_tour("break @guard", "run").split("\n")
    last_lane = any_tour.session.profile.wave_size - 1
    assert stop[0] == "[Switching to thread 2, lane 0 (AMDGPU Lane 1:1:1:1/0 (0,0,0)[0,0,0])]"
    assert stop[1].startswith(
        f'Thread 2 "branches" hit Breakpoint 1, with lanes [0-{last_lane}], branches (out='
    )
    assert stop[1].endswith(at("guard"))
    assert stop[2].startswith(f"{line_of('guard')}\t  if (i < n)")
    assert stop[3] == f"[{waves} waves stopped at Breakpoint 1: threads 2-{waves + 1}]"
    assert any_tour("info threads").count(at("guard")) == waves
    assert f"already hit {waves} times" in any_tour("info breakpoints")
    assert "exited normally" in any_tour("continue")
    assert "after 1\n" in any_tour.heard[Channel.STDOUT]


def test_without_gathering_each_wave_stops_by_itself(tour):
    tour("set gathering off", "break @guard", "run")
    for thread in (2, 3, 4, 5):
        assert tour.focus[0] == thread
        tour("continue")


def test_a_breakpoint_in_a_loop_stops_once_each_time_round(tour):
    tour("break @body", "run")
    assert tour.value("k") == 0
    tour("continue")
    assert tour.value("k") == 1
    assert "4 waves stopped" in tour("continue")
    assert "exited" in tour("continue")
    tour("run", "continue 2")
    assert tour.value("k") == 2


def test_a_condition_is_tested_in_each_lane(any_tour):
    stop = any_tour("break @store if i >= 165 && i < 169 && i != 167", "run")
    lane = 65 % any_tour.session.profile.wave_size
    assert f"with lanes [{lane}-{lane + 1} {lane + 3}]," in stop
    assert any_tour.value("i") == 165
    assert "exited" in any_tour("continue")


def test_a_bad_condition_is_refused_at_once(tour):
    assert 'No symbol "nothing"' in tour.error("break @store if nothing > 1")
    assert "No breakpoints" in tour("info breakpoints")
    tour("break @store")
    assert 'No symbol "k"' in tour.error("condition 1 k == 1")


def test_a_breakpoint_can_be_narrowed_to_a_thread_and_a_lane(tour):
    assert "with lane 7," in tour("break @guard thread 4 lane 7", "run")
    assert tour.focus == (4, 7)


def test_two_breakpoints_on_one_line_keep_their_own_conditions(tour):
    tour("break @guard if i == 170", "break @guard if i == 3")
    assert "Breakpoint 2, with lane 3," in tour("run")
    assert "Breakpoint 1, with lane 6," in tour("continue")


def test_a_wave_whose_turn_has_not_come_does_not_hit_its_breakpoint_again(grids, monkeypatch):
    debugger = grids("generations")
    debugger("break @index", "break @fill", "run")
    monkeypatch.setattr("lanestep.debugger.running.gathering._BUDGET", 100)
    monkeypatch.setattr("lanestep.debugger.running.gathering._BUDGET_PER_WAVE", 0)
    stop = debugger("continue")
    assert "Breakpoint 1" not in stop
    assert debugger.session.breakpoints[1].hits == 2048
    assert debugger("reverse-continue", "continue") == stop


def test_waves_gather_at_different_breakpoints(grids):
    debugger = grids("handshake")
    stop = debugger("break @signal", "break @poll", "run")
    assert "[1 wave stopped at Breakpoint 2: thread 2]" in stop
    assert "[1 wave stopped at Breakpoint 1: thread 3]" in stop


def test_a_line_without_code_moves_on_and_says_so(tour):
    answer = tour("break @blank")
    assert f"line {line_of('if')}." in answer
    assert f"Line {line_of('blank')} has no code" in answer
    tour("run")
    assert tour.mark == "if"


def test_functions_and_template_instances_in_a_header(tour):
    assert "(2 locations)" in tour("break larger")
    assert re.search(r"1\.2 .* in parts::larger<\w+> at tour_parts.h", tour("info breakpoints"))
    assert "locations" not in tour("delete", "break parts::larger< float >")
    assert "parts::larger<float> (a=1.5, b=0)" in tour("run")
    assert "(2 locations)" in tour("break @larger")
    assert "twice" in tour("break twice(int)")
    assert 'Did you mean "factorial"?' in tour.error("break factorail")
    assert "No source file named absent.hip" in tour.error("break absent.hip:3")
    assert "No code at or after line 9999" in tour.error("break 9999")


def test_temporary_ignored_and_disabled_breakpoints(tour):
    assert "hit Temporary breakpoint 1" in tour("tbreak @second", "run")
    assert "No breakpoints" in tour("info breakpoints")
    tour("break @guard", "ignore 2 2", "break @if", "disable 3", "continue")
    assert (tour.mark, tour.focus[0]) == ("guard", 4)
    tour("enable 3", "run")
    assert tour.mark == "if"
    assert tour("clear @if") == "Deleted breakpoint 3\n"
    assert tour.error("delete 9") == "No breakpoint number 9."


def test_dprintf_prints_for_each_lane_and_lets_waves_gather_beyond_it(tour):
    output = tour('dprintf @odd,"odd %d\\n", i', "break @guard", "run")
    assert sorted(map(int, re.findall(r"odd (\d+)", output))) == list(range(1, 200, 2))
    assert "4 waves stopped" in output
    output = tour(
        "delete", 'dprintf @body,"k %d\\n", k', "condition 3 i == 130", "break @second", "break @guard", "run"
    )
    assert re.findall(r"k (\d)", tour("continue")) == ["0", "1", "2"]
    assert tour("info threads").count(at("guard")) == 4


def test_commands_run_for_each_wave(tour):
    output = tour("break @guard", "commands", "silent", "print i", "continue", "end", "run")
    assert re.findall(r"\$\d = (\d+)", output) == ["0", "64", "100", "164"]
    assert "Breakpoint" not in output
    assert tour.session.state is State.EXITED


def test_start_keeps_to_the_breakpoints_on_the_first_line(tour):
    assert "4 waves stopped at Breakpoint 1" in tour("break @first", "start")
    output = tour("delete", 'dprintf @first,"%d\\n", blockIdx.x', "start") + tour("continue")
    assert len(re.findall(r"^[01]$", output, re.M)) == 200


def test_catch_dispatch_stops_before_the_kernel_runs(tour):
    stop = tour("catch dispatch rotate", "break rotate", "run")
    assert (
        f"Catchpoint 1 (dispatch 2 of rotate, <<<(2,1,1), (128,1,1)>>>, launched at {at('launch')})" in stop
    )
    assert "4 waves resident, 0 queued, 0 finished" in stop
    assert "4 waves stopped at Breakpoint 2" in tour("continue")


def test_catch_hiperr_stops_at_the_refused_launch(grids):
    assert "returns hipErrorInvalidConfiguration" in grids("refused")("catch hiperr", "run")


@needs_gdb
def test_a_breakpoint_in_code_of_both_sides_stops_on_both(debug, tmp_path):
    (tmp_path / "both.hip").write_text(
        "#include <hip/hip_runtime.h>\n"
        "__host__ __device__ int square(int x) { return x * x; }\n"
        "__global__ void kernel() { square(5); }\n"
        "int main() { kernel<<<1, square(1)>>>(); return hipDeviceSynchronize(); }\n"
    )
    debugger = debug(tmp_path / "both.hip")
    assert "hit Breakpoint 1, square (x=1)" in debugger("break square", "run")
    assert "with lane 0, square (x=5)" in debugger("continue")

import threading

from lanestep.debugger.stops import StopKind
from tests.debugger.driving import at

LOOP = ["for", "body"] * 3 + ["for"]


def test_next_follows_each_lane_down_its_own_side(any_tour):
    any_tour("start")
    assert any_tour.walk("next", 3 + 7 + 5) == [
        "second",
        "if",
        "even",
        *LOOP,
        "call",
        "templates",
        "guard",
        "store",
        "end",
    ]
    any_tour("restart", "lane 1")
    assert any_tour.walk("next", 4) == ["second", "if", "odd", "for"]
    assert (any_tour.focus, any_tour.value("sum")) == ((2, 1), -1)


def test_a_step_moves_no_other_wave(tour):
    tour("start", "next 5")
    assert tour("info threads").count(at("first")) == 3


def test_an_inactive_lane_has_its_own_line_stack_and_values(any_tour):
    any_tour("tbreak @twice-return", "run")
    assert "warning: Current lane is inactive." in any_tour("lane 3")
    assert (any_tour.mark, any_tour.value("i")) == ("odd", 3)
    assert any_tour("backtrace").count("#") == 1
    assert "(inactive) branches (out=" in any_tour("info lanes 3")
    assert any_tour.walk("next", 1) == ["for"]
    assert any_tour.value("sum") == -3


def test_step_enters_calls_and_finish_shows_the_value(any_tour):
    any_tour("break @even if i == 4", "run")
    assert any_tour("step").startswith(f"twice (value=4) at {at('twice')}\n")
    assert any_tour("finish").endswith("Value returned is $1 = 8\n")
    assert any_tour.mark == "even"
    assert "outermost" in any_tour.error("finish")


def test_stepping_off_a_functions_end_goes_on_to_the_next_call_on_the_line(tour):
    tour("tbreak @templates", "run")
    assert tour("step").startswith("parts::larger<int> (")
    assert tour("step").startswith("parts::larger<float> (")
    assert tour.walk("step", 1) == ["guard"]


def test_recursion(any_tour):
    any_tour("tbreak @call", "run")
    assert any_tour.walk("step", 6) == ["factorial", "recurse"] * 2 + ["factorial", "base"]
    assert [line.split()[2] for line in any_tour("backtrace 3").split("\n")[:3]] == [
        "(n=1)",
        "(n=2)",
        "(n=3)",
    ]
    assert any_tour("up", "finish").endswith("Value returned is $1 = 2\n")
    assert any_tour.value("n") == 3
    any_tour("tbreak @recurse", "run")
    assert any_tour.walk("next", 1) == ["factorial-end"]
    assert any_tour.value("n") == 3


def test_until_and_advance(tour):
    tour("tbreak @body", "run", "next")
    assert tour.walk("until", 1) == ["call"]
    assert tour.walk("advance @base", 1) == ["base"]
    assert tour.walk("until @store", 1) == ["recurse"]
    assert "no code at" in tour.error("until @fill-tile")


def test_a_step_stops_at_a_breakpoint_that_its_lane_hits_but_not_at_other_lanes(tour):
    tour("tbreak @if", "run", "break twice", "lane 1")
    assert tour.walk("next", 2) == ["odd", "for"]
    tour("thread 3", "advance @even")
    assert "hit Breakpoint 2" in tour("next")


def test_next_crosses_a_barrier_by_running_only_its_own_workgroup(any_tour):
    any_tour("break rotate", "run", "break @fill-tile")
    thread = any_tour.focus
    assert any_tour.walk("next", 4) == ["fill-tile", "barrier", "read", "history"]
    assert (any_tour.focus, any_tour.value("tile[127]")) == (thread, 127)
    assert any_tour("info threads").count(at("rotate")) == 128 // any_tour.session.profile.wave_size


def test_a_step_says_which_wave_it_waits_for(tour):
    tour("break rotate", "run", "hold 7", "next 2")
    stop = tour("next")
    assert f"waits at the barrier at {at('barrier')} for thread 7 of its workgroup" in stop
    assert f"thread 7 is held at {at('rotate')}" in stop
    assert "scheduler-locking off" in tour("release all", "set scheduler-locking step", "next")
    tour("set scheduler-locking off")
    assert tour.walk("next", 1) == ["read"]


def test_a_step_says_which_value_it_polls(grids):
    debugger = grids("handshake")
    stop = debugger("start", "set scheduler-locking on", "continue")
    assert f"waits at {at('poll')} for another wave to change out, which holds 0" in stop
    debugger("set scheduler-locking off", "until @done")
    assert (debugger.mark, debugger.focus) == ("done", (2, 0))


def test_held_waves_stay_while_the_rest_run(tour):
    tour("start", "thread 4", "hold")
    assert 'Thread 4 "branches" is held.' in tour("continue")
    assert "1 waves resident" in tour("info threads")
    assert "exited normally" in tour("release", "continue")


def test_stepi_moves_one_instruction(tour):
    tour("start")
    clock, pc = tour.session.clock, tour.value("$pc")
    assert f"=> {pc + 2:5}:" in tour("stepi 2")
    assert tour.session.clock == clock + 2


def test_stepping_off_the_kernels_end_moves_to_the_next_wave_and_last_to_the_host(grids):
    debugger = grids("handshake")
    debugger("break @done", "run", "next")
    assert debugger("next").startswith("[Thread 2 exited]\n[Switching to thread 3, lane 0")
    assert "[Thread 3 exited]\n[Switching to thread 1 " in debugger("next 5")
    assert "exited normally" in debugger("continue")


def test_pause_stops_a_kernel_that_never_ends_and_progress_comes_meanwhile(grids):
    debugger, running = grids("forever"), threading.Event()
    debugger("start")
    debugger.session.on_progress = lambda progress: progress.clock > 100_000 and running.set()
    pauser = threading.Thread(target=lambda: running.wait(60) and debugger.session.pause())
    pauser.start()
    assert "received signal SIGINT" in debugger("continue")
    pauser.join()
    assert (debugger.session.control.stop.kind, debugger.value("k") > 0) == (StopKind.PAUSE, True)


def test_a_fault_stops_at_its_lane_and_cannot_be_passed_by_accident(grids):
    debugger = grids("overrun")
    assert "error[out-of-bounds]" in (stop := debugger("run"))
    assert 'Thread 2 "overrun" received signal SIGSEGV, Segmentation fault.' in stop
    assert (debugger.mark, debugger.focus) == ("overrun", (2, 2))
    assert "cannot get past this fault" in debugger("continue")
    assert "exited normally" in debugger("set keep-going on", "continue")


def test_a_hang_stops_on_the_waiting_line(grids):
    debugger = grids("deadlock")
    assert "error[hang]" in debugger("run")
    assert debugger.mark == "poll"

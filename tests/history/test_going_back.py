"""The reverse commands, on a whole program."""

import random
import re
from pathlib import Path

import pytest

from lanestep.debugger.console import Channel
from tests.debugger.driving import Debugger, at, marks_of
from tests.skips import needs_gdb

STORY = Path(__file__).parent / "story.hip"


class Story(Debugger):
    marks = marks_of(STORY)

    @property
    def view(self):
        return self("backtrace"), self("info locals"), self("print $exec").partition("=")[2]


@pytest.fixture
def story(request):
    debugger = Story(STORY, "--device", getattr(request, "param", "mi300x"))
    yield debugger
    debugger.session.close()


on_both_vendors = pytest.mark.parametrize("story", ["mi300x", "h100"], indirect=True)


def stop_at(story, mark, block=0, thread=5):
    story(f"tbreak @{mark} if blockIdx.x == {block} && threadIdx.x == {thread}")
    story("continue" if story.session.is_live else "run")


@on_both_vendors
@pytest.mark.parametrize("stride", ["step", "next"])
@pytest.mark.parametrize("thread", [5, 66])
def test_steps_back_retrace_the_steps_forward(story, stride, thread):
    stop_at(story, "second", thread=thread)
    views = []
    while story.mark != "second-store":
        views.append(story.view)
        story(stride)
    last = story.view
    for view in reversed(views):
        story(f"reverse-{stride}")
        assert story.view == view
    story(f"{stride} {len(views)}")
    assert story.view == last


@on_both_vendors
def test_a_random_walk_by_instructions_meets_the_states_of_the_straight_run(story):
    stop_at(story, "tile")
    states = []
    for _ in range(80):
        states.append((story("info registers"), story.session.focus.wave.lane_pcs()))
        story("stepi")
    chance, at = random.Random(3), len(states)
    for _ in range(25):
        to = chance.choice([n for n in range(max(at - 12, 0), min(at + 9, len(states))) if n != at])
        story(f"stepi {to - at}" if to > at else f"reverse-stepi {at - to}")
        assert (story("info registers"), story.session.focus.wave.lane_pcs()) == states[to]
        at = to


def test_finish_goes_back_to_the_call_through_recursion(story):
    story("break factorial if n == 1 && threadIdx.x == 5", "run", "delete")
    assert "Run back to call of #0  factorial (n=1)" in story("reverse-finish")
    assert (story.mark, story.value("n")) == ("recurse", 2)
    story("up", "reverse-finish")
    assert story.mark == "calls"
    assert "outermost" in story.error("reverse-finish")


def test_continue_back_and_forth_meets_the_same_gathered_stops(story):
    story("break @first-store", "break @pair")
    stops = [(story(command), story("info threads")) for command in ("run", *["continue"] * 3)]
    for _, threads in reversed(stops[:-1]):
        assert "4 waves stopped at" in story("reverse-continue")
        assert story("info threads").count("AMDGPU Wave") == 4
        assert re.findall("AMDGPU.*", story("info threads")) == re.findall("AMDGPU.*", threads)
    assert story.mark == "first-store"
    assert "No more reverse-execution history" in story("reverse-continue")
    assert story.mark == "first"
    for said, _ in stops:
        assert story("continue").splitlines()[-2:] == said.splitlines()[-2:]
    assert not story.session.is_in_past


def test_output_never_repeats(story):
    stop_at(story, "second-store")
    story("reverse-continue", "continue")
    assert story.session.control.exit_status == 0
    assert story.heard[Channel.STDOUT] == "first is at 70\nbetween\nresult 1005\n"


def test_a_breakpoint_set_afterwards_is_met_with_its_condition(story):
    stop_at(story, "second-store", block=1)
    story("break @odd if threadIdx.x == 71 && k == 1 && blockIdx.x == 0")
    assert "with lane 7," in story("reverse-continue")
    assert (story.mark, story.value("k"), story.value("threadIdx.x")) == ("odd", 1, 71)
    assert "No more" in story("reverse-continue")
    assert "with lane 7," in story("continue")


@pytest.mark.parametrize("kernel", ["", "second"])
def test_catchpoints_are_met_going_back(story, kernel):
    stop_at(story, "pair")
    story(f"catch dispatch {kernel}")
    assert "dispatch 2 of second" in story("reverse-continue")
    assert "No more" in story("reverse-continue")
    assert "dispatch 2 of second" in story("continue")


def test_next_back_stops_at_a_breakpoint_in_the_call(story):
    stop_at(story, "pair")
    story("break twice", "reverse-next")
    assert story.mark == "twice"


def test_a_step_back_from_a_kernels_first_line_enters_the_dispatch_before(story):
    stop_at(story, "second", thread=0)
    assert "had not begun" in story("reverse-next")
    assert "first (" in story("backtrace")


@on_both_vendors
def test_watch_and_go_back_to_a_wave_that_has_finished(story):
    stop_at(story, "tile")
    story("watch out[200]")
    said = story("reverse-continue")
    assert "Old value = 2001\nNew value = 0" in said
    assert (story.mark, story.value("i")) == ("first-store", 200)
    assert "Old value = 0\nNew value = 2001" in story("continue")


def test_a_watchpoint_names_the_hosts_copy(story):
    stop_at(story, "tile")
    story("watch out[3]")
    assert re.search(rf"hipMemset at \S*{at('memset', story.marks)}", story("reverse-continue"))
    story("reverse-continue")
    assert (story.mark, story.value("i")) == ("first-store", 3)
    story("delete", "watch in[3]")
    assert at("upload", story.marks) in story("reverse-continue")


def test_a_watched_local_goes_back_to_where_a_condition_held(story):
    stop_at(story, "atomic")
    story("watch sum if sum < 3000")
    story("reverse-continue")
    assert (story.mark, story.value("k"), story.value("sum")) == ("odd", 1, 2442)


@pytest.mark.parametrize(
    ("expression", "mark", "thread", "change"),
    [
        ("out[100]", "first-store", 100, "from 0 to 1001"),
        ("tile[100]", "tile", 100, "from 0 to 1001"),
        ("sum", "one-line", 5, "from 8341 to 8342"),
        ("pair[1]", "pair", 5, "from 0 to 4884"),
        ("managed[0]", "atomic", 40, "from 0 to 40"),
    ],
)
def test_who_wrote_lands_on_the_lane(story, expression, mark, thread, change):
    stop_at(story, "second-store")
    assert change in story(f"who-wrote {expression}")
    assert (story.mark, story.value("threadIdx.x")) == (mark, thread)


@pytest.mark.parametrize(
    ("expression", "answer"),
    [
        ("in[9]", "hipMemcpy(in, values"),
        ("out[3]", "It changed from 31 to 0"),
        ("managed[1]", "the host's own code"),
        ("out[256]", "Nothing has written out[256] since it was allocated"),
        ("scale", "since its function was called"),
    ],
)
def test_who_wrote_stays_put_when_no_lane_did(story, expression, answer):
    story("break @pair", "run")
    before = story.view, story.session.clock
    assert answer in story(f"who-wrote {expression}")
    assert (story.view, story.session.clock) == before
    story("continue")
    assert story.value("k") == 1


@needs_gdb
def test_who_wrote_from_host_code(story):
    story("break @result", "run", "who-wrote out[130]")
    assert (story.mark, story.value("blockIdx.x"), story.value("t")) == ("second-store", 1, 2)
    story("continue")
    assert story.heard[Channel.STDOUT].count("result") == 1


def test_a_breakpoint_that_a_lone_wave_hit_is_met_again_in_both_directions():
    debugger = Debugger(STORY.with_name("alone.hip"))
    with debugger.session:
        debugger("break count", "run", "continue 3")
        for command, total in [("rc", 2), ("rc", 1), ("continue", 2), ("continue", 3)]:
            assert "hit Breakpoint 1" in debugger(command)
            assert debugger.value("*total") == total
        assert not debugger.session.is_in_past


def test_the_past_cannot_change_once_the_host_has_moved_on(story):
    stop_at(story, "tile")
    story("who-wrote out[5]")
    for command in ("set var i = 1", "set var out[0] = 1", "hold"):
        assert "the host program has already moved on" in story.error(command)
    story("continue")
    assert story.heard[Channel.STDOUT].endswith("result 1005\n")


def test_a_change_within_the_running_kernel_replaces_the_future(story):
    stop_at(story, "second-store", thread=0)
    story("reverse-next 2", "set var sum = 0")
    assert not story.session.is_in_past
    story("next", "reverse-next 2", "next 2")
    assert story.value("sum") == 1000
    story("continue")
    assert story.heard[Channel.STDOUT].endswith("result 997\n")


def test_going_back_under_the_checks_adds_no_findings(story):
    story("set checks on")
    stop_at(story, "calls", block=1)
    story("reverse-continue", "info locals", "next 2")
    story("continue")
    assert story.session.control.outcome == 0


def test_recording_can_be_stopped_and_started(story):
    story("record stop")
    stop_at(story, "sum")
    assert "No history is being kept" in story.error("reverse-step")
    story("record", "next 2", "reverse-next 2")
    assert story.mark == "sum"
    assert "No more" in story("reverse-next")
    assert "before the present" in story("info history")
    assert "in the past" in story.error("record stop")
    story("record goto end")
    assert story.mark == "tile"


def test_dropped_history_is_announced(story):
    story("set history-budget 0", "break @tile")
    assert "history was dropped" in story("run")
    assert "dropped" in story("who-wrote out[5]")
    assert "No more" in story("reverse-step")
    assert story.mark == "tile"

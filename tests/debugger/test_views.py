import pytest

from lanestep.debugger.stops import State
from lanestep.debugger.views.threads import Activity, LineLanes
from tests.debugger.driving import TOUR, line_of


def every_view(views):
    names = "status threads stack variables registers disassembly dispatches occupancy breakpoints progress"
    return {name: getattr(views, name)() for name in names.split()}


def test_views_work_before_the_build_and_after_the_end(tour):
    before = every_view(tour.session.views)
    assert (before["status"].state, len(before["threads"]), before["registers"]) == (
        State.NOT_STARTED,
        0,
        None,
    )
    assert not tour.session.is_built
    tour("run")
    after = every_view(tour.session.views)
    assert (after["status"].state, after["status"].exit_status) == (State.EXITED, 0)
    assert [(row.name, row.done, row.waves) for row in after["dispatches"]] == [
        ("branches", True, (0, 0, 4)),
        ("rotate", True, (0, 0, 4)),
    ]


def test_lanes_are_counted_on_the_lines_where_they_stand(any_tour):
    any_tour("break @even", "run")
    views, half = any_tour.session.views, any_tour.session.profile.wave_size // 2
    even, odd = line_of("even"), line_of("odd")
    assert views.lanes_by_line(str(TOUR)) == {even: LineLanes(ready=100), odd: LineLanes(inactive=100)}
    assert views.wave_lanes_by_line(str(TOUR)) == {even: LineLanes(ready=half), odd: LineLanes(inactive=half)}


def test_the_threads_view_is_a_copy_that_outlives_the_stop(tour):
    tour("break rotate", "run", "hold 7", "next 3")
    view = tour.session.views.threads()
    assert tour.session.views.lanes_by_line(str(TOUR))[line_of("barrier")] == LineLanes(barrier=64)
    tour("release all", "continue")
    rows = [view.row(row) for row in range(len(view))]
    assert [(row.thread, row.block[0], row.index) for row in rows] == [
        (6, 0, 0),
        (7, 0, 1),
        (8, 1, 0),
        (9, 1, 1),
    ]
    assert [row.activity for row in rows[:2]] == [Activity.BARRIER, Activity.HELD]


def test_only_a_users_breakpoint_marks_a_wave_as_stopped_at_one(tour):
    tour("start")
    assert set(tour.session.views.threads().activity) == {Activity.READY}
    tour("break @guard", "continue")
    assert set(tour.session.views.threads().activity) == {Activity.BREAKPOINT}


def test_registers_are_labelled_with_their_variables(tour):
    tour("break @guard", "run")
    labelled = {row.variable: row.values for row in tour.session.views.registers().rows}
    assert labelled["i"].tolist() == list(range(64))
    assert set(labelled["n"].tolist()) == {190}


def test_occupancy_marks_the_limit_and_its_history_is_the_same_in_every_run(grids):
    debugger = grids("generations")
    debugger.session.on_progress = lambda _: None  # the history is drawn in detail only for a watcher
    debugger("start")
    view = debugger.session.views.occupancy()
    assert view.waves_per_unit == [32] * 64
    assert "VGPRs" in [gauge.label for gauge in view.gauges if gauge.limiting]
    debugger("run")
    history = debugger.session.views.occupancy().history
    assert (history[0][1], history[-1][1]) == (2048, 0)
    debugger("run")
    assert debugger.session.views.occupancy().history == history


@pytest.mark.parametrize(("bound", "advised"), [("", True), ("__launch_bounds__(64)", False)])
def test_advice_on_occupancy_keeps_within_the_launch_bound(debug, tmp_path, bound, advised):
    source = tmp_path / "bounded.hip"
    source.write_text(
        "#include <hip/hip_runtime.h>\n"
        f"__global__ void {bound} idle() {{ extern __shared__ int s[]; s[0] = 1; }}\n"
        "int main() { idle<<<1, 64, 16384>>>(); hipDeviceSynchronize(); }\n"
    )
    debugger = debug(source)
    assert ("threads per workgroup" in debugger("start", "info occupancy")) is advised
    assert ("threads per workgroup" in " ".join(debugger.session.views.occupancy().gains)) is advised

from tests.debugger.driving import at


def test_a_global_focuses_the_lane_that_wrote_it(any_tour):
    stop = any_tour("watch launches_seen", "run")
    assert "Old value = 0\nNew value = 5\n" in stop
    assert at("count") in stop
    assert (any_tour.value("t"), any_tour.value("blockIdx.x")) == (77, 1)


def test_an_element_of_an_allocation_is_watched_across_kernels(tour):
    assert "New value = 10" in tour("start", "watch out[171]", "continue")
    assert tour.value("i") == 171
    assert '"rotate" hit Watchpoint 1' in tour("continue")
    assert tour.value("blockIdx.x * 128 + t") == 171


def test_shared_memory_is_that_of_the_focused_workgroup(tour):
    tour("break rotate if blockIdx.x == 1", "run", "delete", "awatch tile[70]")
    assert "New value = 1070" in tour("continue")
    assert "Value = 1070" in tour("continue")
    assert (tour.value("t"), tour.value("blockIdx.x")) == (69, 1)
    assert "exited" in tour("continue")


def test_rwatch_passes_writes(tour):
    tour("tbreak rotate", "run", "rwatch tile[5]")
    assert "hit Read watchpoint 2, with lane 4: tile[5]\n\nValue = 5" in tour("continue")


def test_a_register_variable_is_watched_in_the_focused_lane_until_its_frame_ends(any_tour):
    any_tour("break @for if i == 101", "run", "delete", "watch sum")
    focus, seen = any_tour.focus, []
    while "left the block" not in (stop := any_tour("continue")):
        assert any_tour.focus == focus
        seen.append(int(stop.split("New value = ")[1].split()[0]))
    assert seen == [-100, -98, -92, 10]
    assert any_tour("info watchpoints") == "No watchpoints.\n"


def test_a_register_variable_can_be_watched_for_reads(tour):
    tour("tbreak @call", "run", "rwatch n")
    assert "Value = 190" in tour("continue")
    assert tour.mark == "guard"


def test_a_local_in_memory_is_watched_in_the_focused_lane(tour):
    tour("break @history if t == 70 && blockIdx.x == 1", "run", "delete", "watch history[1]")
    focus = tour.focus
    assert "New value = 1072" in tour("continue")
    assert tour.focus == focus


def test_many_watchpoints_with_conditions_and_one_store_that_hits_two(tour):
    tour("start", *(f"watch out[{index}] if i > 30" for index in range(32)), "watch out[32]")
    stop = tour("continue")
    assert [line.rpartition(" ")[2] for line in stop.split("\n") if "hit Watch" in line] == [
        "out[31]",
        "out[32]",
    ]


def test_a_step_stops_at_a_watchpoint(tour):
    tour("tbreak @for", "run", "watch sum")
    assert "New value = 1" in tour("next 10")


def test_a_computed_value_cannot_be_watched(tour):
    tour("start")
    assert "computed value" in tour.error("watch n + 1")

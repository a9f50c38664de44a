"""Who runs when: polling hosts, streams that share the device, and when a stall is a hang."""

import pytest


@pytest.mark.parametrize(
    "name", ["poll-pinned", "poll-registered", "poll-callback", "two-streams", "late-thread"]
)
def test_a_wait_that_someone_can_still_end_is_no_hang(scenario, name):
    done = scenario(name, "--timeout", "60")
    assert (done.stdout, done.stderr, done.returncode) == ("hipSuccess\n", "", 0)


@pytest.mark.parametrize("name", ["deadlock", "deadlock-in-thread"])
def test_a_stall_is_a_hang_once_the_whole_host_waits_for_it(scenario, marked, name):
    done = scenario(name, "--timeout", "60")
    assert done.returncode == 66
    assert marked("waits") in done.stderr and "error[hang]" in done.stderr


def test_what_the_host_had_buffered_is_not_lost_at_a_hang(scenario):
    assert scenario("deadlock").stdout == "buffered\n"


def test_the_hosts_timing_changes_neither_the_schedule_nor_the_number_of_polls(scenario):
    outputs = {scenario("schedule").stdout for _ in range(3)}
    assert len(outputs) == 1
    assert "polls: " in outputs.pop()

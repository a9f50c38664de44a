"""Bugs in the host's use of device memory."""

import pytest


@pytest.mark.parametrize(
    ("name", "kind", "named"),
    [
        ("host-dereference", "bad-pointer", "d_counts"),
        ("overrun", "out-of-bounds", "d_values"),
        ("symbol-overrun", "out-of-bounds", "table"),
        ("stale-copy", "use-after-free", "hipMemset"),
        ("double-free", "use-after-free", "hipFree"),
        ("stale-pinned", "use-after-free", "freed"),
    ],
)
def test_a_plain_run_stops_at_the_hosts_line(scenario, marked, name, kind, named):
    done = scenario(name)
    assert (done.returncode, done.stdout) == (66, "")
    assert f"{marked(name)}: error[{kind}]" in done.stderr
    assert named in done.stderr


def test_keep_going_reports_and_gives_the_program_its_error(scenario):
    done = scenario("overrun", "--keep-going")
    assert (done.returncode, done.stdout) == (66, "hipErrorInvalidValue\n")
    assert "error[out-of-bounds]" in done.stderr


def test_a_free_after_a_reset_is_only_a_note(scenario):
    done = scenario("free-after-reset")
    assert (done.returncode, done.stdout) == (0, "hipErrorInvalidValue\n")
    assert "hipDeviceReset has freed that memory already" in done.stderr


def test_check_sees_a_read_of_managed_memory_that_comes_before_the_synchronisation(scenario, marked):
    done = scenario("early-read", command="check")
    assert done.returncode == 66
    assert "error[race]" in done.stderr
    assert f"{marked('early-read').partition(':')[2]} |" in done.stderr


def test_a_calls_parameters_may_lie_in_managed_memory_that_check_is_guarding(scenario):
    done = scenario("managed-parameters", command="check")
    assert (done.returncode, done.stdout) == (0, "hipSuccess\nhipSuccess\n3\n"), done.stderr


def test_a_leak_is_a_note_of_check_alone(scenario, marked):
    assert scenario("leak").stderr == ""
    done = scenario("leak", command="check")
    assert done.returncode == 0
    assert f"{marked('leak')}: note: leak: 1,000 bytes from hipMalloc (d_kept)" in done.stderr

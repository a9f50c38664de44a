"""The checks, `finding`, `why` and the profile at the debugger's console."""

import lanestep
from tests.findings.bugs import BUGS
from tests.support import line_with

RACES = BUGS / "planted" / "race-workgroup.cu"


def test_finding_goes_forward_and_back_to_the_lane(batch):
    done = batch(
        ["set checks on", "finding 3", "print round", "finding 1", "print t", "info findings"], RACES
    )
    assert "28\t    tile[t] = t * round + 1;" in done.stdout
    assert "12\t  s[t] = next + 1;" in done.stdout
    assert "$1 = 1" in done.stdout and "$2 = 1" in done.stdout
    assert [line.split()[:2] for line in done.stdout.splitlines()[-3:]] == [[n, "race"] for n in "123"]


def test_checks_switched_on_in_mid_kernel_raise_no_false_alarm(batch):
    program = BUGS / "correct" / "partly-set.cu"
    halfway = f"tbreak {line_with(program, 'halfway')}"
    done = batch([halfway, "run", "set checks on", "set profile on", "continue", "info profile"], program)
    assert "exited normally" in done.stdout and "error[" not in done.stdout
    assert "bit_fields: 1 launch" in done.stdout


def test_why_at_a_hang_says_where_the_waves_are(batch):
    done = batch(["run", "why"], BUGS / "hang-grid-barrier.cu")
    assert done.returncode == 66
    assert "528 resident, 528 queued" in done.stdout
    assert "528 waves polling at" in done.stdout


def test_findings_and_the_profile_quote_the_text_that_was_built(tmp_path):
    source = tmp_path / "scale.cu"
    source.write_text((BUGS / "oob-global-off-by-one.cu").read_text())
    with lanestep.debug(source) as debugger:
        debugger.execute("set profile on")
        debugger.execute("start")
        source.write_text("// Edited.\n" * 30)
        for command in ("continue", "info findings 1", "finding 1", "info profile"):
            answer = debugger.execute(command)
            assert "x[i] *= factor;" in answer and "Edited" not in answer

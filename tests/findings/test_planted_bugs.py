"""Every planted bug is reported as its kind at its line, and nothing else is."""

import pytest

from tests.findings.bugs import BUGS, KINDS, as_hip, check, lines_of, markers

FAULTS, HANGS = BUGS / "planted" / "faults.cu", BUGS / "planted" / "hangs.cu"
SAMPLES = sorted(BUGS.glob("*.cu"))
CATALOGUES = sorted((BUGS / "planted").glob("*-*.cu"))


@pytest.fixture(params=["cuda", "hip"])
def dialect(request):
    """Gives a program as CUDA, for 32 independent lanes, or as HIP, for 64 in lock-step."""
    return as_hip if request.param == "hip" else lambda path: path


@pytest.mark.parametrize("program", SAMPLES, ids=lambda path: path.stem)
def test_sample(cli, tmp_path, program):
    endless = program.stem == "hang-unsigned-loop"
    done, findings = check(cli, tmp_path, program, "--timeout", 1 if endless else 100)
    assert done.returncode == 66
    assert [finding["kind"] for finding in findings] == [
        "timeout" if endless else KINDS[program.stem.split("-")[0]]
    ]
    assert findings[0]["locations"][0]["line"] in markers(program)
    assert set(markers(program)) <= lines_of(findings[0])


@pytest.mark.parametrize("catalogue", CATALOGUES, ids=lambda path: path.stem)
def test_catalogue(cli, tmp_path, dialect, catalogue):
    program = dialect(catalogue)
    planted = {line for line, words in markers(program).items() if program.suffix == ".cu" or not words}
    done, findings = check(cli, tmp_path, program)
    assert done.returncode == 66
    assert {finding["kind"] for finding in findings} == {KINDS[catalogue.stem.split("-")[0]]}, done.stderr
    assert planted - set().union(*map(lines_of, findings)) == set(), done.stderr
    assert [finding["message"] for finding in findings if not lines_of(finding) & planted] == [], done.stderr


@pytest.mark.parametrize("correct", ["partly-set", "synchronised"])
def test_correct_program_is_clean(cli, tmp_path, dialect, correct):
    done, findings = check(cli, tmp_path, dialect(BUGS / "correct" / f"{correct}.cu"))
    assert (findings, done.returncode) == ([], 0), done.stderr


def test_correct_cuda_program_is_clean(cli, tmp_path):
    done, findings = check(cli, tmp_path, BUGS / "correct" / "cuda-only.cu")
    assert (findings, done.returncode) == ([], 0), done.stderr


@pytest.mark.parametrize(
    ("line", "name", "kind"), [(line, *words) for line, words in markers(FAULTS).items()]
)
def test_fault_stops_a_plain_run(cli, line, name, kind):
    done = cli("run", as_hip(FAULTS), "--", name)
    assert done.returncode == 66
    heading = next(text for text in done.stderr.splitlines() if "error[" in text)
    assert f"faults.hip:{line}:" in heading and f"error[{kind}]" in heading


CAUSES = {
    "lock": "masked off",
    "unreleased": "which has finished",
    "counted": "no atomic or volatile write",
    "barrier": "behind a barrier",
    "queued": "fit on mi300x",
    "passed": "which stays 8",
    "deadlock": "is itself waiting",
    "stream": "setter",
}


@pytest.mark.parametrize(("line", "name"), [(line, name) for line, (name,) in markers(HANGS).items()])
def test_hang_is_explained(cli, line, name):
    done = cli("run", "--timeout", 60, as_hip(HANGS), "--", name)
    assert done.returncode == 66
    heading = done.stderr.splitlines()[0]
    assert f"hangs.hip:{line}:" in heading and "error[hang]" in heading
    assert CAUSES[name] in done.stderr


def test_lock_within_a_wave_ends_where_lanes_can_overtake(cli):
    done = cli("run", "--timeout", 60, "--device", "h100", as_hip(HANGS), "--", "lock")
    assert (done.returncode, done.stderr) == (0, "")

"""Writes to constants, locals of functions that have returned, and strings that never end."""

import pytest

from tests.findings.bugs import BUGS, as_hip, check, markers

PLANTED, CORRECT = BUGS / "planted" / "pointers.cu", BUGS / "correct" / "pointers.cu"
each_language = pytest.mark.parametrize("hip", [False, True], ids=["cuda", "hip"])


@each_language
def test_each_misuse_is_reported_at_its_line(cli, tmp_path, hip):
    done, findings = check(cli, tmp_path, as_hip(PLANTED) if hip else PLANTED)
    found = [(finding["locations"][0]["line"], [finding["kind"]]) for finding in findings]
    assert sorted(found) == sorted(markers(PLANTED).items()), done.stderr
    assert {
        "write of `weights[1]`, which is constant",
        "write of element 0 of a string literal, which is constant",
        "write of `scratch[0]` after its function has returned",
        "read of `letters[4]`, past its end",
    } <= {finding["message"] for finding in findings}


@each_language
def test_their_twins_are_clean(cli, tmp_path, hip):
    done, findings = check(cli, tmp_path, as_hip(CORRECT) if hip else CORRECT)
    assert (findings, done.stdout) == ([], "abcd 12 []\n"), done.stderr

"""What a user sees of findings: text, JSON, suppressions, time-outs and the profile."""

import re
from pathlib import Path

import pytest

from lanestep.errors import UsageError
from lanestep.findings.finding import Finding, Kind, Place
from lanestep.findings.render import render_finding
from lanestep.findings.report import Report
from lanestep.findings.suppressions import load_suppressions
from tests.findings.bugs import BUGS, check

COUNTED = Path(__file__).with_name("programs") / "counted.hip"


def race(*lines, file="/work space/src/scan.cu"):
    return Finding(Kind.RACE, "a race", [Place(file, line) for line in lines])


def rules(tmp_path, data):
    (tmp_path / "rules").write_bytes(data)
    return load_suppressions(tmp_path / "rules")


def test_an_overrun_names_object_index_lanes_and_the_way_back(cli, tmp_path):
    done, (finding,) = check(cli, tmp_path, BUGS / "oob-global-off-by-one.cu")
    for expected in (
        "`d_x[1000]`",
        "4,000 bytes",
        "allocated here",
        "thread (232,0,0) of block (3,0,0)",
        "fix:",
    ):
        assert expected in done.stderr
    assert "x[i] *= factor;" in done.stderr
    assert "lanestep debug -ex 'set checks on' -ex 'finding 1'" in done.stderr
    assert (finding["kernel"], finding["object"], finding["count"]) == ("scale", "d_x", 2)


def test_repeats_fold_whichever_line_comes_first():
    report = Report()
    assert [report.add(each) for each in (race(3, 7), race(7, 3), race(3, 8))] == [True, False, True]
    assert [(each.number, each.count) for each in report.findings] == [(1, 2), (2, 1)]


@pytest.mark.parametrize(
    ("rule", "hidden"),
    [
        ("race scan.cu:7", True),
        ("race src/*.cu", True),
        ("* work space/src/scan.cu:1-3  # known", True),
        ("race scan.cu:4-6", False),
        ("race can.cu", False),
        ("barrier scan.cu", False),
    ],
)
def test_suppression_goes_by_kind_and_place(tmp_path, rule, hidden):
    report = Report(rules(tmp_path, f"\ufeff# saved on Windows\r\n\r\n{rule}\r\n".encode()))
    assert report.add(race(3, 7)) is not hidden


@pytest.mark.parametrize(
    ("text", "complaint"), [(b"\nrace", "rules:2: expected"), (b"races a.cu", "unknown kind")]
)
def test_a_bad_suppression_is_refused_by_line(tmp_path, text, complaint):
    with pytest.raises(UsageError, match=complaint):
        rules(tmp_path, text)


def test_endless_suppressions_are_refused():
    with pytest.raises(UsageError, match="limit of 1 MiB"):
        load_suppressions("/dev/zero")


def test_a_suppressed_finding_leaves_the_programs_own_status(cli, tmp_path):
    (tmp_path / "known").write_text("race race-shared-raw.cu:10\n")
    done, findings = check(cli, tmp_path, BUGS / "race-shared-raw.cu", "--suppressions", tmp_path / "known")
    assert (done.returncode, findings) == (0, [])
    assert "1 suppressed" in done.stderr


def test_json_does_not_overwrite_a_source(cli, tmp_path):
    source = tmp_path / "a.cu"
    source.write_text("int main() {}\n")
    done = cli("check", "--json", source, BUGS / "race-shared-raw.cu")
    assert (done.returncode, source.read_text()) == (2, "int main() {}\n")


def test_source_is_shown_as_text_with_the_caret_in_place(tmp_path):
    source = tmp_path / "é.cu"
    source.write_bytes("\t/* é */ x = 1; // \x1b[2J\r\n".encode())
    _, line, caret = render_finding(Finding(Kind.RACE, "m", [Place(str(source), 1, 11)])).split("\n")
    assert line[caret.index("^")] == "x" and line.endswith("\\x1b[2J")


def test_the_profile_counts_exactly(cli):
    done = cli("run", "--profile", COUNTED)
    assert done.returncode == 0
    rows = {
        int(found[2]): found[1].split() for found in re.finditer(r"(?m)^(.*) counted.hip:(\d+)", done.stderr)
    }
    active, waiting, atomics, segments, conflicts = range(2, 7)
    # Each half of both waves puts 32 words in one bank, and 64 ints are four segments of 64 bytes.
    assert (rows[5][segments], rows[5][conflicts]) == ("4.0", str(2 * 2 * 31))
    assert (rows[6][segments], rows[6][conflicts]) == ("64.0", "0")
    assert (rows[8][active], rows[8][atomics]) == ("25%", "32")
    assert rows[10][waiting] not in ("-", "0%") and rows[5][waiting] == "-"


def test_a_time_out_names_the_loop(cli):
    done = cli("run", "--timeout", "0.5", COUNTED, "--", "endless")
    assert done.returncode == 66
    assert re.search(r"counted.hip:14:\d+: error\[timeout\]", done.stderr)
    assert "no workgroup has finished" in done.stderr


def test_buffers_from_one_helper_go_by_the_kernels_names(cli, tmp_path):
    program = tmp_path / "binned.cu"
    program.write_text(
        "__global__ void count(const int *keys, int *bins) { bins[keys[threadIdx.x]]++; }\n"
        "int *zeros() { int *made; cudaMalloc(&made, 128); cudaMemset(made, 0, 128); return made; }\n"
        "int main() { count<<<1, 32>>>(zeros(), zeros()); cudaDeviceSynchronize(); }\n"
    )
    _, (finding,) = check(cli, tmp_path, program)
    assert finding["object"] == "bins"
    assert "atomicAdd" in finding["fix"]

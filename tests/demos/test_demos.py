import pytest

from lanestep.demos.registry import all_demos, find_demo
from lanestep.errors import UsageError

SHOWS = {
    "softmax": (0, ["3 of 6000 rows are wrong"]),
    "resident": (0, ["156159 takes 382 steps"]),
    "limits": (
        0,
        ["1280 threads per workgroup: hipErrorInvalidConfiguration", "holds 2560", "2560 threads ran"],
    ),
    "clusters": (0, ["5 heads: 252"]),
    "tree": (0, ["= 33558528"]),
    "tree-stuck": (66, ["hang", "24 queued"]),
}


@pytest.mark.parametrize("demo", all_demos(), ids=lambda demo: demo.name)
def test_each_demo_shows_what_it_promises(cli, demo):
    status, facts = SHOWS[demo.name]
    result = cli("run", *demo.command_line())
    assert result.returncode == status, result.stderr
    assert all(fact in result.stdout + result.stderr for fact in facts)


def test_one_character_mends_the_default_demo(cli, tmp_path):
    mended = tmp_path / "softmax.hip"
    mended.write_text(find_demo().path.read_text().replace("step > 1", "step > 0"))
    assert cli("run", mended).stdout == "0 of 6000 rows are wrong\n"


def test_an_unknown_demo_lists_the_known_ones():
    with pytest.raises(UsageError, match="softmax, resident"):
        find_demo("nothing")

from pathlib import Path


def test_later_workgroups_inherit_right_values_from_a_full_prologue(cli):
    done = cli("run", "--jobs", "1", Path(__file__).with_name("crowded_prologue.hip"))
    assert (done.returncode, done.stdout) == (0, "0 wrong\n"), done.stderr

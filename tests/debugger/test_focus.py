import re

import pytest

from tests.debugger.driving import GRIDS, at


def columns(table):
    return re.split(r" {2,}| (?=[A-Z])(?<!Target )(?<!Kernel )(?<!Device )", table.split("\n")[0].strip())


def printed(output):
    return [int(value) for value in re.findall(r"^\$\d+ = (-?\d+)$", output, re.MULTILINE)]


def test_tables_have_rocgdbs_columns_and_ids(tour):
    tour("break @guard", "run", "thread 3")
    assert columns(tour("info threads")) == ["Id", "Target Id", "Frame"]
    assert columns(tour("info lanes")) == ["Id", "State", "Target Id", "Frame"]
    assert columns(tour("info queues")) == ["Id", "Target Id", "Type", "Read", "Write", "Size", "Address"]
    assert re.search(
        r'^\* 3 +AMDGPU Wave 1:1:1:2 \(0,0,0\)/1 "branches" branches \(', tour("info threads"), re.M
    )
    assert re.search(r"\* 1 +A +AMDGPU Agent \(GPUID 1\) gfx942 .* 1216 +9728 ", tour("info agents"))
    assert re.search(
        r"\* 1 +AMDGPU Dispatch 1:1:1 \(PKID 0\) \[200,1,1\] - +\[100,1,1\] B\|Aa\|Ra branches\(int\*, int\)",
        tour("info dispatches"),
    )
    assert re.search(r"\* 1 +\(0,0,0\) +0 +2-3 +" + at("guard"), tour("info workgroups"))
    assert tour("info dispatches 7") == "No active dispatches match '7'.\n"
    assert tour("continue", "info dispatches") == "No dispatches are currently active.\n"


def test_lanes_are_active_inactive_or_unused(tour):
    tour("break @odd", "run", "thread 3")

    def states(flags):
        return "".join(row[7] for row in tour(f"info lanes {flags}").split("\n")[1:-1])

    assert states("") == "IA" * 18
    assert states("-all") == "IA" * 18 + "U" * 28
    assert states("-inactive 0-9") == "I" * 5
    assert tour("info lanes 64") == "No lanes match '64'.\n"


def test_thread_and_lane_move_the_focus_and_each_thread_keeps_its_lane(tour):
    tour("break @guard", "run", "thread 5")
    assert tour("lane 2 + 3").startswith(
        "[Switching to thread 5, lane 5 (AMDGPU Lane 1:1:1:4/5 (1,0,0)[69,0,0])]\n#0  "
    )
    assert tour("lane") == "[Current lane is 5, thread 5 (AMDGPU Lane 1:1:1:4/5 (1,0,0)[69,0,0])]\n"
    assert tour("thread 2", "thread").startswith("[Current thread is 2, lane 0 (")
    tour("thread 5")
    assert tour.value("i") == 169
    assert tour.error("lane 64") == "Lane 64 does not exist on this thread."
    assert tour.error("thread 99") == "Unknown thread 99."


def test_apply_reaches_every_work_item_once_and_restores_the_focus(any_tour):
    any_tour("break @guard", "run", "lane 3")
    assert sorted(printed(any_tour("thread apply all -s lane apply all print i"))) == list(range(200))
    assert any_tour.focus == (2, 3)
    assert any_tour("lane apply 4 print i").startswith("\nLane 4 (AMDGPU Lane 1:1:1:1/4 (0,0,0)[4,0,0]):\n$")
    assert any_tour("thread apply 3 2 -q output $_thread") == "32"


def test_a_failure_stops_apply_unless_it_is_told_otherwise(tour):
    tour("break @twice-return", "run")
    assert 'No symbol "result"' in tour.error("lane apply 0-3 print result")
    assert tour("lane apply 0-3 -c print result").count('No symbol "result"') == 2
    assert printed(tour("lane apply 0-3 -s print result")) == [0, 4]
    assert printed(tour("lane apply 0-3 -active print result")) == [0, 4]
    assert printed(tour("frame apply all -s print n")) == [190]


@pytest.mark.parametrize("pattern", ["(1,0,0)[69,0,0]", r"(1,0,0)\[69,", r"\(1,0,0\)\[6[9],0"])
def test_find_locates_a_work_item(tour, pattern):
    found = tour("start", f"thread find {pattern}")
    assert found == "Thread 5, lane 5 has target id 'AMDGPU Lane 1:1:1:4/5 (1,0,0)[69,0,0]'\n"


def test_queued_waves_are_counted_and_come_in_the_next_generation(grids):
    debugger = grids("generations")
    assert "2048 waves stopped" in debugger("break @fill", "run")
    assert "2048 waves resident, 452 queued, 0 finished; limited by VGPRs" in debugger("info threads 2")
    assert "Limited by: VGPRs" in debugger("info occupancy")
    assert "452 waves stopped" in debugger("continue")
    assert "452 waves resident, 0 queued, 2048 finished." in debugger("info threads 2")


def test_catch_workgroup_names_the_unit_and_the_retirement(grids):
    debugger = grids("generations")
    assert "workgroup (512,0,0) placed on CU 0, after workgroup (0,0,0) retired" in debugger(
        "catch workgroup", "run"
    )
    assert "workgroup (513,0,0) placed on CU 1, after workgroup (1,0,0) retired" in debugger("continue")


def test_a_wave_that_has_not_begun_has_its_arguments(grids):
    debugger = grids("generations")
    debugger("break @fill if i == 0", "run", "thread 2000")
    assert (debugger.mark, debugger.value("n + blockIdx.x")) == ("index", 160000 + 499)
    assert debugger("info threads").count("<out>, n=160000)") == 2048


def test_goto_runs_on_until_the_work_item_exists(grids):
    debugger = grids("generations")
    assert "(620,0,0)[200,0,0])]" in debugger("break @fill", "goto block (620,0,0) thread (200,0,0)")
    assert debugger.walk("next", 1) == ["fill"]
    assert debugger.value("i") == 620 * 256 + 200
    assert "has finished" in debugger.error("goto block 3")
    assert "outside the grid, of size (625,1,1)" in debugger.error("goto block 625")
    assert "outside the block" in debugger.error("goto thread (0,1)")


def test_the_largest_grid_opens(grids):
    assert f" {2**31 - 1 - 2048} queued" in grids("huge")("start", "info threads 2")


def test_cluster_coordinates_are_in_the_ids(debug):
    debugger = debug(GRIDS, "--device", "h100", "--", "clusters")
    assert "(3,0,0)/(1,1,0)[40,0,0])]" in debugger("goto block (7,1,0) thread 40")
    assert re.search(r"\* 33 +AMDGPU Wave 1:1:1:32 \(3,0,0\)/\(1,1,0\)/1 ", debugger("info threads"))
    assert "[512,2,1] [128,2,1] [64,1,1]" in debugger("info dispatches")
    assert debugger.session.views.threads().cluster.tolist() == [
        cluster for cluster in range(4) for _ in range(8)
    ]


def test_cuda_gdbs_forms(any_tour):
    any_tour("break @guard", "run")
    switched = any_tour("cuda block (1,0,0) thread (3,0,0)")
    assert switched.startswith(
        "[Switching focus to CUDA kernel 0, grid 1, block (1,0,0), thread (3,0,0), "
        "device 0, sm 1, warp 0, lane 3]"
    )
    any_tour("cuda thread 70")
    assert any_tour("cuda block thread") == "block (1,0,0), thread (70,0,0)\n"
    any_tour("cuda sm 0 warp 0 lane 9")
    assert any_tour.value("i") == 9
    assert re.search(
        r"\* 0 +\(0,0,0\) +\(0,0,0\) +\(1,0,0\) +\(99,0,0\) +200 ", any_tour("info cuda threads")
    )
    assert re.search(r"\* 0 +\(0,0,0\) +\(1,0,0\) +2 ", any_tour("info cuda blocks"))
    assert "(2,1,1) (100,1,1) branches(out=" in any_tour("info cuda kernels")
    any_tour("tbreak @even", "run")
    assert re.search(r"\* 0 +0x5+ +0xa+ ", any_tour("info cuda warps"))
    assert any_tour("info cuda lanes").count("divergent") == any_tour.session.profile.wave_size // 2


def test_registers_and_disassembly(tour):
    tour("break @even", "run")
    registers = tour("info registers")
    assert re.search(r"^v\d+ +\{0x0, 0x1, 0x2, .*0x3f\}  \(i\)$", registers, re.M)
    assert re.search(r"^v\d+ +\{0xbe <repeats 64 times>\}  \(n\)$", registers, re.M)
    assert re.search(r"^s\d+ +0x[0-9a-f]+ +\d+  \(out\)$", registers, re.M)
    assert tour("info registers exec").split()[:2] == ["exec", "0x5555555555555555"]
    assert re.search(r"sum = twice\(i\);.*\n=> ", tour("disassemble"))
    assert "global_store_dword" in tour("disassemble /gpu @store")

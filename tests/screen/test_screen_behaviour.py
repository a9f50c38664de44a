"""What pictures cannot show: running, pausing, typing ahead, the mouse, and hostile text."""

import random
import shutil

from rich.cells import cell_len

from lanestep.debugger.stops import State, StopKind
from lanestep_tui.actions import Actions
from lanestep_tui.keys import all_keys_of
from lanestep_tui.panes.catalog import PANES
from tests.screen.driving import DIVERGED, MEDIUM, PROGRAMS, SMALL, TOUR, WIDE, asynchronous, debugging


@asynchronous
async def test_gauges_move_while_a_kernel_spins_and_space_pauses_it():
    async with debugging(["trouble.hip", "--", "endless"]) as user:
        user.send("c")
        await user.until(lambda: "RUNNING  endless: 0 of 8 workgroups finished" in user.text)
        clock = user.bench.progress.clock
        await user.until(lambda: user.bench.progress.clock > clock)
        user.send("?")
        await user.until(lambda: "Step into a call" in user.text)
        user.send("escape", "n", "space")
        await user.settle()
        assert user.bench.status.stop.kind is StopKind.PAUSE
        assert "› next" not in user.text


@asynchronous
async def test_endless_output_leaves_the_screen_alive():
    async with debugging(["trouble.hip", "--", "chatter"], settle=False) as user:
        await user.until(lambda: "old lines dropped" in user.text)
        user.send("space")
        await user.settle()
        assert user.bench.status.state is State.STOPPED


@asynchronous
async def test_a_program_can_be_given_input():
    async with debugging(["trouble.hip", "--", "input"], settle=False) as user:
        await user.until(lambda: "RUNNING  host code" in user.text)
        user.send("!", "4", "0", "space", "2", "enter", "ctrl+d")
        await user.settle()
        assert "│ sum 42" in user.text


@asynchronous
async def test_keys_typed_ahead_do_what_slow_ones_would():
    async with debugging(TOUR) as user:
        user.send(*"/clamped", "enter", "b", "c", "right", "right", "]", *"px + 100", "enter", "n")
        await user.settle()
        lane = user.bench.status.device
        assert (lane.thread_idx[1], user.bench.status.place.line) == (4, 24)
        assert f"$1 = {lane.thread_idx[0] + 100}" in user.transcript


@asynchronous
async def test_the_mouse_sets_breakpoints_and_picks_lanes_waves_and_panes():
    async with debugging(TOUR) as user:
        await user.click(" 20      mixed", 1)
        await user.click("c continue")
        assert user.bench.status.place.line == 20
        await user.click("◆■■■■□□□", 9)
        assert user.bench.status.device.lane == 9
        await user.click("/2  ■")
        assert "wave (0,0,0)/2" in user.lines[1]
        await user.click("7 Memory")
        await user.click("float[256]")
        assert "tile[0] = 128" in user.text


@asynchronous
async def test_threads_can_be_filtered_and_folded():
    async with debugging(TOUR) as user:
        await user.press(f'{DIVERGED} 3 / "(4 diverged" enter')
        assert "(4,0,0) CU" in user.text
        assert "(3,0,0) CU" not in user.text
        await user.press("end up up up up enter")
        assert "▸ (4,0,0)" in user.text
        assert "● break" not in user.text


@asynchronous
async def test_a_value_can_be_changed_watched_and_traced_to_a_host_copy():
    async with debugging(TOUR) as user:
        await user.press(f'{DIVERGED} 2 end up up = "5" enter W')
        assert "*5" in user.text
        assert "watch pixel" in user.text
        await user.press("home m right w")
        assert "hipMemcpy" in user.transcript.partition("who-wrote image[1]")[2]


@asynchronous
async def test_restart_rebuilds_after_an_error_or_an_edit_and_keeps_breakpoints(tmp_path):
    folder = tmp_path / "[bold]é 'x'"
    shutil.copytree(PROGRAMS, folder)
    source = folder / "tour.hip"
    text = "\ufeff" + source.read_text().replace("float mixed = 0;", "float mixed = oops;\t// \x1b[2J[/]")
    source.write_text(text, newline="\r\n")
    async with debugging([source, "--device", "vega64"]) as user:
        assert "NOT STARTED" in user.text
        assert "undeclared identifier" in user.transcript
        assert user.bench.worker.build_error.status == 125
        source.write_text(text.replace("oops", "7"), newline="\r\n")
        await user.press(f"ctrl+r {DIVERGED}")
        assert "// \\x1b[2J[/]" in user.text
        source.write_text(text.replace("oops", "9"), newline="\r\n")
        await user.press('ctrl+r c p "mixed" enter')
        assert user.bench.status.place.line == 20
        assert "= 9" in user.transcript.splitlines()[-1]
        assert user.bench.worker.build_error is None
        source.write_text(text, newline="\r\n")
        await user.press("0 1 ctrl+r")
        assert "undeclared identifier" in user.text
        await user.press('0 p "mixed + 1" enter')
        assert "= 10" in user.text


@asynchronous
async def test_the_file_picker_opens_a_header_where_a_breakpoint_works():
    async with debugging(TOUR) as user:
        await user.press('o ".h" down enter / "raised" enter b c')
        assert user.bench.status.function == "clamped"


@asynchronous
async def test_every_row_of_a_long_answer_can_be_scrolled_to():
    async with debugging(TOUR, SMALL) as user:
        await user.press(f'{DIVERGED} : "print/x tile" enter')
        assert "$1 = {{" not in user.text
        pages = []
        for _ in range(8):
            await user.press("pageup")
            pages.append(user.text)
        assert any("$1 = {{" in page for page in pages)
        assert "› start" in user.text
        await user.press("pagedown " * 9)
        assert "more below" not in user.text


@asynchronous
async def test_lanes_can_be_searched_and_expressions_displayed():
    async with debugging(TOUR) as user:
        await user.press('/ "25" enter b c e "isinf(mixed) && y == 9" enter escape E d "x * 3" enter')
        assert user.bench.status.device.thread_idx == (7, 9, 0)
        assert "x * 3 21" in " ".join(user.text.split())
        await user.press("2 end delete")
        assert "x * 3 21" not in " ".join(user.text.split())


@asynchronous
async def test_no_sequence_of_keys_breaks_the_frame():
    keys = [key for owner in (Actions, *PANES) for key in all_keys_of(owner)]
    names = sorted({name for key in keys for name in key.names} - {"q", "ctrl+q", "ctrl+p", "c", "f5"})
    chance = random.Random(1)
    async with debugging(TOUR) as user:
        await user.press(DIVERGED)
        for _ in range(400):
            user.bench.size = width, height = chance.choice([SMALL, MEDIUM, WIDE, (40, 15), (20, 5)])
            user.send(
                *chance.choices(names + ["enter", "down"] * 8, k=2), *["escape"] * bool(user.bench.prompt)
            )
            await user.settle()
            assert [cell_len(line) for line in user.lines] == [width] * height


@asynchronous
async def test_threads_counts_a_wave_that_ends_before_its_workgroup():
    async with debugging(TOUR) as user:
        await user.command("next 1000", "info threads")
        assert "0 queued, 1 finished" in user.transcript
        assert "✓ 1 wave finished" in user.text


@asynchronous
async def test_the_next_workgroup_may_be_another_dispatchs():
    async with debugging(["streams.hip"]) as user:
        await user.press("}")
        assert user.bench.status.function == "second"

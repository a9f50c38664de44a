"""The runtime's calls, against what real GPUs answered and against a plain model of memory."""

import random
import re

import pytest

from lanestep.host.runtime import HANDLERS
from lanestep.toolchain.paths import INCLUDE
from tests.support import SCENARIOS

PROGRAMS = SCENARIOS.parent


@pytest.mark.parametrize("command", ["run", "check"])
def test_correct_calls_print_what_a_real_gpu_did(cli, command):
    done = cli(command, PROGRAMS / "calls.cu")
    assert (done.stdout, done.returncode) == ((PROGRAMS / "calls.out").read_text(), 0), done.stderr


def test_wrong_calls_get_a_real_gpus_errors_and_a_note_each(cli):
    done = cli("run", PROGRAMS / "error-codes.cu")
    assert (done.stdout, done.returncode) == ((PROGRAMS / "error-codes.out").read_text(), 0)
    assert re.search(r"error-codes.cu:\d+: note: cudaMemcpy failed with cudaErrorInvalidValue", done.stderr)
    assert "The pointers call for HostToDevice" in done.stderr


def test_every_declared_call_has_a_handler_and_every_handler_a_declaration():
    table = (INCLUDE / "lanestep" / "api" / "calls.h").read_text()
    declared = set(re.findall(r"^LANESTEP_CALL\((\w+)", table, re.MULTILINE))
    assert declared == {name for name in HANDLERS if name[0].isupper()}


def test_a_missing_call_is_a_build_error_that_names_it(cli, tmp_path):
    source = tmp_path / "missing.cu"
    source.write_text("int main() { return cudaIpcCloseMemHandle(0); }\n")
    done = cli("run", source)
    assert done.returncode == 125
    assert "cudaIpcCloseMemHandle" in done.stderr


@pytest.mark.parametrize(
    ("device", "expected"),
    [("mi300x", "gfx942 64 304 304 65536 1 4\n"), ("gfx1250", "gfx1250 32 256 256 327680 1 16\n")],
)
def test_properties_and_occupancy_come_from_the_profile(scenario, device, expected):
    assert scenario("properties", "--device", device).stdout == expected


def test_a_refused_launch_runs_nothing_and_is_explained_once(scenario, marked):
    done = scenario("refused")
    assert (done.stdout, done.returncode) == ("hipErrorInvalidConfiguration\n0\n", 0)
    assert done.stderr.count("note:") == 1
    assert f"{marked('refused')}: note: the launch of add(int*, int) failed" in done.stderr
    assert "1280" in done.stderr and "1024" in done.stderr


def test_a_launch_sized_in_work_items_has_a_partial_last_workgroup(scenario):
    assert scenario("work-items").stdout == "hipSuccess\n300 2043\n"


def test_a_cluster_launch_needs_a_device_with_clusters(scenario):
    assert scenario("cluster", "--device", "gfx1250").stdout == "hipSuccess\n161\n"
    refused = scenario("cluster")
    assert refused.stdout == "hipErrorNotSupported\n97\n"
    assert "mi300x has no clusters" in refused.stderr


def test_allocations_past_the_device_or_the_machine_fail_and_later_ones_work(scenario):
    done = scenario("too-much")
    assert done.stdout == "hipErrorOutOfMemory\n" * 3 + f"hipSuccess\n{1 << 20}\n"


BUFFERS = ["device", "other_device", "pinned", "managed", "plain", "registered"]
SIZE = 3 * 4096


def random_commands(seed):
    """C++ lines that fill and copy in three streams joined by events, and the bytes that they must leave."""
    chance, lines = random.Random(seed), []
    model = {name: bytearray(SIZE) for name in BUFFERS}
    for _ in range(150):
        target, source = chance.sample(BUFFERS, 2)
        width, rows = chance.choice([1, 7, 500, 2100]), chance.randint(1, 4)
        to_pitch, of_pitch = (width + chance.choice([0, 0, 3]) for _ in range(2))
        to, of = (chance.randrange(SIZE - pitch * rows) for pitch in (to_pitch, of_pitch))
        value, kind = chance.randrange(256), chance.choice(["copy", "copy", "fill", "kernel"])
        kind = "copy" if target == "plain" else kind
        for row in range(rows):
            start, old = to + row * to_pitch, model[source][of + row * of_pitch :][:width]
            model[target][start : start + width] = old if kind == "copy" else bytes([value]) * width
        place, stream = f"{target} + {to}, {to_pitch}", f"next({chance.randrange(3)})"
        lines.append(
            {
                "copy": f"hipMemcpy2DAsync({place}, {source} + {of}, {of_pitch}, {width}, {rows}, "
                f"hipMemcpyDefault, {stream});",
                "fill": f"hipMemset2DAsync({place}, {value}, {width}, {rows}, {stream});",
                "kernel": f"paint<<<{rows}, 64, 0, {stream}>>>({place}, {value}, {width});",
            }[kind]
        )
    return "\n".join(lines), b"".join(model.values())


def test_random_copies_between_all_kinds_of_memory_match_a_model(cli, tmp_path):
    commands, expected = random_commands(seed=5)
    source = tmp_path / "copies.hip"
    source.write_text(f"""
        #include <hip/hip_runtime.h>
        __global__ void paint(char *to, int pitch, int value, int width) {{
          for (int x = threadIdx.x; x < width; x += blockDim.x) to[blockIdx.x * pitch + x] = value;
        }}
        hipStream_t streams[3], last;
        hipEvent_t event;
        hipStream_t next(int which) {{
          hipEventRecord(event, last), hipStreamWaitEvent(streams[which], event);
          return last = streams[which];
        }}
        char plain[{SIZE}], unaligned[{SIZE} + 100], *registered = unaligned + 100, result[{SIZE}];
        int main() {{
          char *device, *other_device, *pinned, *managed;
          hipMalloc(&device, {SIZE}), hipMalloc(&other_device, {SIZE}), hipHostMalloc(&pinned, {SIZE});
          hipMallocManaged(&managed, {SIZE}), hipHostRegister(registered, {SIZE}, 0);
          for (char *buffer : {{device, other_device, pinned, managed}}) hipMemset(buffer, 0, {SIZE});
          for (auto &stream : streams) hipStreamCreateWithFlags(&stream, hipStreamNonBlocking);
          hipEventCreate(&event);
          {commands}
          hipDeviceSynchronize();
          for (char *buffer : {{{", ".join(BUFFERS)}}}) {{
            if (buffer == device || buffer == other_device)
              hipMemcpy(result, buffer, {SIZE}, hipMemcpyDeviceToHost), buffer = result;
            for (int i = 0; i < {SIZE}; i++) printf("%02x", buffer[i] & 255);
          }}
        }}
    """)
    done = cli("run", source)
    assert (done.stderr, done.returncode) == ("", 0)
    assert bytes.fromhex(done.stdout) == expected


def test_a_graphs_nodes_can_be_changed_and_listed(scenario):
    done = scenario("edit-graph")
    assert (done.returncode, done.stdout) == (0, "hipErrorInvalidValue\nnew\n7 1 1\n"), done.stderr


def test_a_reset_brings_back_the_default_limits(scenario):
    assert scenario("limit-after-reset").stdout == "1\n"

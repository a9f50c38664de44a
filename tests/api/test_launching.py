import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import lanestep

BODY = np.dtype([("mass", "f4"), ("id", "i2"), ("charge", "f8")], align=True)


def floats(count=100):
    return np.arange(count, dtype=np.float32)


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize("check", [False, True])
def test_arrays_change_in_place(module, check):
    x, y = read_only(floats()), floats()
    module.saxpy[2, 64](2.0, x, y, 100, check=check)
    np.testing.assert_array_equal(y, 3 * x)


def test_grids_have_up_to_three_axes(module):
    out = np.zeros((6, 2, 4, 3), np.int32)
    module.coordinates[(3, 2), (4, 2)](out)
    assert out[5, 1, 3].tolist() == [5, 3, 1]


def test_structs_enums_and_narrow_arguments(module):
    out, data = np.zeros(1, BODY), np.array([1, 2, 3], np.int32)
    module.mixed[1, 1]((), True, {"data": data, "size": 3}, "Negate", (0.5, 7), 255, out)
    assert out.tolist() == [(12.5, 255, -7.0)]


def test_a_vector_type_is_a_row_of_a_plain_array(module):
    out = np.zeros(3, np.float32)
    module.lengths[1, 3](floats(12).reshape(3, 4), out)
    assert out.tolist() == [3, 7, 11]


def test_overlapping_arrays_alias_on_the_device(module):
    whole, out = np.zeros(10, np.int32), np.zeros(1, np.int64)
    module.distance[1, 1](whole[1:8], whole[4:], out)
    assert out[0] == 3
    y = floats()
    module.saxpy[1, 100](1, y, y, 100)
    np.testing.assert_array_equal(y, 2 * floats())


def test_dynamic_shared_memory(module):
    data = np.arange(100, dtype=np.int32)
    module.reverse[1, 100, data.nbytes](data)
    assert data.tolist() == list(range(99, -1, -1))


def test_overloads_go_by_the_kind_of_number(module):
    out = np.zeros(1, np.int32)
    for number, expected in (1, 1), (1.0, 2):
        module.kind[1, 1](out, number)
        assert out[0] == expected


def test_templates_are_deduced_or_named_and_share_the_variables(module):
    single, whole = floats(4), np.arange(4, dtype=np.int32)
    module.variable("weights")[1] = 10
    module["linear::scale"][1, 4](0.5, single)
    module["linear::scale<int, 3>"][1, 4](2, whole)
    assert (single.tolist(), whole.tolist()) == ([0, 5, 10, 15], [3, 23, 43, 63])
    assert module.variable("calls") == 8
    with pytest.raises(TypeError, match="takes an array of int32"):
        module["linear::scale<int, 3>"][1, 4](2, single)
    with pytest.raises(TypeError, match="requires 2 arguments"):
        module["linear::scale"][1, 4](single)
    with pytest.raises(lanestep.LaunchError, match="__launch_bounds__"):
        module["linear::scale"][1, 128](0.5, floats(128))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((2.0, floats(), floats()), "takes 4 arguments, not 3"),
        (
            (2.0, floats().astype("f8"), floats(), 9),
            "'x' is const float .: it takes an array of float32, not",
        ),
        ((2.0, floats().astype(">f4"), floats(), 9), "'x'"),
        ((2.0, floats().view("i4"), floats(), 9), "'x'"),
        ((2.0, [1.0], floats(), 1), "not list"),
        ((2.0, floats(), floats(), 9.0), "'n' is int: it takes an integer, not float"),
        (("2", floats(), floats(), 9), "takes a number, not str"),
        ((floats(1), floats(), floats(), 9), "takes a number, not an array"),
        ((2.0, floats()[::2], floats(), 9), "'x' is not C-contiguous"),
        ((2.0, floats().reshape(10, 10).T, floats(), 9), "'x' is not C-contiguous"),
        ((2.0, floats(), read_only(floats()), 9), "'y' is read-only"),
    ],
)
def test_wrong_arguments_are_refused(module, arguments, message):
    with pytest.raises(TypeError, match=message):
        module.saxpy[1, 64](*arguments)


def test_numbers_and_layouts_must_fit(module):
    with pytest.raises(OverflowError, match="'n'"):
        module.saxpy[1, 1](1, floats(), floats(), 2**31)
    with pytest.raises(OverflowError, match="'a'"):
        module.saxpy[1, 1](1e39, floats(), floats(), 1)
    packed = np.zeros(8, [("mass", "f4"), ("id", "i2"), ("charge", "f8")])
    with pytest.raises(TypeError, match="'out'"):
        module.mixed[1, 1]((), True, (None, 0), 0, (0, 0), 0, packed)
    with pytest.raises(TypeError, match="'vectors'"):
        module.lengths[1, 1](floats(6), floats())


def test_wrong_names_and_shapes_are_explained(module):
    with pytest.raises(AttributeError, match="did you mean saxpy"):
        _ = module.saxby
    with pytest.raises(TypeError, match=r"saxpy\[grid, block\]"):
        module.saxpy(1.0)
    with pytest.raises(TypeError, match="the grid must be an integer"):
        _ = module.saxpy[100 / 64, 64]
    with pytest.raises(lanestep.LaunchError, match="over the limit of 1024"):
        module.saxpy[1, 2048](1, floats(), floats(), 1)
    with pytest.raises(lanestep.BuildError, match="No such file"):
        lanestep.load("missing.hip")


def test_a_module_lists_its_kernels(module):
    assert "saxpy" in list(module) and "linear::scale" in module and "saxby" not in module


def test_shapes_may_be_numpys(module):
    y = floats()
    module.saxpy[np.array([2, 1]), np.int32(64)](1, y, y, 100)
    np.testing.assert_array_equal(y, 2 * floats())


def test_a_wide_integer_makes_a_wide_template_parameter(module):
    out = np.zeros(1)
    module.store[1, 1](out, 2**40)
    assert out[0] == 2**40


def test_a_wrong_time_limit_is_refused_even_if_the_kernel_is_brief(module):
    with pytest.raises(ValueError, match="positive number of seconds"):
        module.greet[1, 1](1, timeout=-1)


def test_templates_are_found_however_they_are_written_and_from_any_directory(tmp_path, monkeypatch):
    (tmp_path / "include").mkdir()
    (tmp_path / "include" / "kernels.cuh").write_text(
        "#define FILL(name) template <class T> __global__ void fill_##name(T *out) { *out = 1; }\n"
        "FILL(one)\n"
        "template <int N = int{2}> /* adds; twice */ __global__ void add(int *out) { *out += N; }\n"
        "template <class T> __device__ T helper(T value) { return value; }\n"
    )
    (tmp_path / "a.cu").write_text('#include "kernels.cuh"\n')
    monkeypatch.chdir(tmp_path)
    module, out = lanestep.load("a.cu", flags=["-I", Path("include")]), np.zeros(1, np.int32)
    monkeypatch.chdir("/")
    module.fill_one[1, 1](out)
    module.add[1, 1](out)
    assert out[0] == 3 and "helper" not in module


def test_a_template_needs_no_header_and_may_have_quotes_in_its_path(tmp_path):
    path, out = tmp_path / 'a "b".hip', floats(1)
    path.write_text("template <class T> __global__ void k(T *out) { *out = 5; }\n")
    lanestep.load(path).k[1, 1](out)
    assert out[0] == 5


def test_an_edit_and_a_full_device_are_named(tmp_path):
    (tmp_path / "small.toml").write_text('extends = "mi300x"\nmemory_bytes = "1 MiB"\n')
    (tmp_path / "a.hip").write_text("__global__ void k(float *out) { *out = 1; }\n")
    module = lanestep.load(tmp_path / "a.hip", device=tmp_path / "small.toml")
    with pytest.raises(MemoryError, match="'out' needs 4,194,304 bytes, more than small has"):
        module.k[1, 1](floats(1 << 20))
    (tmp_path / "a.hip").unlink()
    with pytest.raises(lanestep.KernelError) as caught:
        module.k[1, 1](None)
    assert "has changed since it was built" in caught.value.__notes__[0]


def test_a_fault_raises_its_finding_and_changes_nothing(module):
    x, y = floats(), floats()
    with pytest.raises(lanestep.KernelError, match="out-of-bounds") as caught:
        module.saxpy[2, 64](2.0, x, y, 101)
    assert caught.value.finding.kind == "out-of-bounds"
    assert caught.value.finding.places[0].file.endswith("kernels.hip")
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    np.testing.assert_array_equal(y, x)
    module.saxpy[2, 64](2.0, x, y, 100)
    np.testing.assert_array_equal(y, 3 * x)


def test_checks_find_a_race_each_time(module, line_of):
    data = np.arange(128, dtype=np.int32)
    for _ in range(2):
        with pytest.raises(lanestep.KernelError) as caught:
            module.racy[1, 128](data.copy(), check=True)
        (race,) = (finding for finding in caught.value.findings if finding.kind == "race")
        assert line_of("RACE") in [place.line for place in race.places]


def test_a_time_limit_ends_an_endless_kernel(module):
    with pytest.raises(lanestep.KernelError) as caught:
        module.forever[1, 1](np.zeros(2, np.uint32), timeout=0.05)
    assert caught.value.finding.kind == "timeout"


def test_printf_goes_to_stdout(module, capsys):
    module.greet[1, 2](3)
    assert capsys.readouterr().out == "héllo 3\n" * 2


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, lanestep; print('numpy' in sys.modules, 'load' in dir(lanestep))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False True\n"

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lanestep.errors import UsageError
from lanestep.machine.occupancy import Usage
from lanestep.machine.occupancy_report import describe
from lanestep.machine.profiles import Profile, all_profiles, load_profile

WHOLE = """
vendor = "amd"
target = "gfx90a"
wave_size = 64
units = 2
simds = 4
slots = 8
vgprs = 512
lds_bytes = "32 KiB"
memory_bytes = "1 GiB"
"""


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "my gpu é.toml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_profile(path)

    return load


def test_the_built_in_devices():
    waves = {profile.name: profile.units * profile.waves_per_unit for profile in all_profiles()}
    assert waves == {
        "vega64": 2560,
        "mi60": 2560,
        "mi100": 4800,
        "mi210": 3328,
        "mi300x": 9728,
        "mi355x": 8192,
        "rx6900xt": 2560,
        "rx7900xtx": 3072,
        "rx9070xt": 2048,
        "gfx1250": 16384,
        "a100": 6912,
        "h100": 8448,
    }
    h100 = load_profile("h100")
    assert (h100.lds_bytes, h100.max_lds_bytes, h100.default_lds_bytes) == (233472, 232448, 49152)
    assert load_profile("GFX942") == load_profile("MI300X")


def test_an_unknown_device_lists_the_known_ones():
    with pytest.raises(UsageError, match=r"did you mean mi300x.*vega64.*h100"):
        load_profile("mi300")


def test_a_whole_profile_needs_few_fields(load):
    profile = load(WHOLE)
    assert (profile.name, profile.max_lds_bytes, profile.max_vgprs) == ("my gpu é", 32768, 512)


def test_inherited_ceilings_follow_a_smaller_unit(load):
    profile = load('extends = "h100"\nlds_bytes = "17 KiB"\nmax_cluster = 4')
    assert (profile.max_lds_bytes, profile.default_lds_bytes, profile.portable_cluster) == (16384, 16384, 4)
    assert (profile.units, profile.title) == (132, "my gpu é")


def test_a_file_as_windows_saves_it(load):
    saved = b"\xef\xbb\xbf# caf\xe9\r\n" + WHOLE.replace("\n", "\r\n").replace(" = ", "\t=\t").encode()
    assert load(saved) == load(WHOLE)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "lacks vendor, target"),
        ("units = ", "not valid TOML"),
        (WHOLE.encode("utf-16"), "UTF-16"),
        ("#" * 70000, "larger than the limit"),
        ("[gpu]\nunits = 2", "section 'gpu'"),
        ('extends = "vega"', "extends unknown device 'vega'"),
        ('extends = "vega64"\nunit = 2', "unknown field 'unit' .did you mean units"),
        ('extends = "vega64"\nunits = 0', "units must be a whole number from 1"),
        ('extends = "vega64"\nunits = true', "units must be a whole number"),
        ('extends = "vega64"\nlds_bytes = "64 KB"', 'such as "64 KiB"'),
        ('extends = "vega64"\nwave_size = 48', "32 or 64"),
        ('extends = "vega64"\nwave_size = 32', "must be 64 on gfx900"),
        ('extends = "vega64"\nvendor = "nvidia"', "such as sm_90"),
        ('extends = "vega64"\nmax_cluster = 4', "clusters need"),
        ('extends = "vega64"\nmax_vgprs = 300', "more than vgprs"),
        ('extends = "vega64"\nunits = 4000', "the limit is 65536"),
        ('extends = "vega64"\ntitle = "\\u001b[2J"', "title must be"),
    ],
    ids=range(17),
)
def test_a_bad_profile_names_its_fault(load, content, message):
    with pytest.raises(UsageError, match=f"my gpu é.toml: .*{message}"):
        load(content)


def test_a_missing_file(tmp_path):
    with pytest.raises(UsageError, match="cannot be read: No such file"):
        load_profile(tmp_path / "absent.toml")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(all_profiles()),
    st.dictionaries(
        st.sampled_from(list(Profile.__annotations__)),
        st.sampled_from(["0", "1", "3", "64", "1000", "-1", "1.5", "true", '"x"', "[1]"]),
        max_size=3,
    ),
)
def test_any_profile_is_refused_or_usable(load, parent, values):
    lines = [f'extends = "{parent.name}"', *(f"{name} = {value}" for name, value in values.items())]
    try:
        profile = load("\n".join(lines))
    except UsageError:
        return
    assert describe(profile, Usage(40, 40, 1000, 8), 256)

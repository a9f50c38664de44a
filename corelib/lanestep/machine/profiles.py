"""Device profiles: the built-in ones in profiles.toml, and users' own TOML files."""

import os
import re
import tomllib
from collections.abc import Sequence
from dataclasses import MISSING, dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any, Literal
lazy from difflib import get_close_matches

from lanestep.errors import UsageError
from lanestep.machine.coordinates import Triple
from lanestep.text import read_text
from lanestep.toolchain.build import File, language_of
from lanestep.toolchain.source import Target

Table = dict[str, Any]

DEFAULT_DEVICES = {"hip": "mi300x", "cuda": "h100"}
DEVICE_VARIABLE = "LANESTEP_DEVICE"
LARGEST_FILE = 1 << 16
MOST_RESIDENT_WAVES = 1 << 16


@dataclass(frozen=True, kw_only=True)
class Profile:
    """One GPU. A unit is what a workgroup must fit on: a CU, a WGP or an SM.

    Registers are counted per lane. In the fields marked "0: no limit", that resource never limits.
    """

    name: str
    title: str
    vendor: Literal["amd", "nvidia"]
    target: str
    wave_size: int
    units: int
    unit_name: str
    simds: int  # per unit
    slots: int  # waves per SIMD
    vgprs: int  # per SIMD
    vgpr_granule: int = 1
    max_vgprs: int  # per wave
    sgprs: int = 0  # per SIMD; 0: no limit
    sgpr_granule: int = 16
    lds_bytes: int  # per unit
    max_lds_bytes: int  # per workgroup
    default_lds_bytes: int  # per workgroup, unless the kernel opts in to more
    reserved_lds_bytes: int = 0  # that the driver adds to every workgroup
    lds_granule: int = 1
    barriers: int = 0  # per unit; 0: no limit
    groups: int = 0  # workgroups per unit; 0: no limit
    engines: int = 0  # shader engines, of 512 waves each; 0: no limit
    scratch_waves: int = 0  # waves with private memory, per unit but pooled; 0: no limit
    max_threads: int = 1024  # per workgroup
    max_cluster: int = 0  # workgroups; 0: the device has no clusters
    portable_cluster: int  # workgroups, unless the kernel opts in to more
    memory_bytes: int
    l2_bytes: int = 4 << 20
    clock_mhz: int = 2000
    memory_clock_mhz: int = 1000
    memory_bus_bits: int = 4096

    @property
    def max_block(self) -> Triple:
        """The most work-items along each axis of a workgroup."""
        most = self.max_threads
        return most, most, min(most, 64) if self.vendor == "nvidia" else most

    @property
    def max_grid(self) -> Triple:
        """The most workgroups along each axis of a grid, as the device properties report it."""
        return 2**31 - 1, 65535, 65535

    @property
    def waves_per_unit(self) -> int:
        return self.simds * self.slots

    @property
    def threads_per_unit(self) -> int:
        return self.waves_per_unit * self.wave_size

    @property
    def build_target(self) -> Target:
        return Target(self.target, self.wave_size)

    @property
    def version(self) -> tuple[int, int]:
        """The major and minor of the device properties: (9, 4) for gfx942, (9, 0) for sm_90."""
        if self.vendor == "nvidia":
            return divmod(int(self.target.removeprefix("sm_")), 10)
        return int(self.target[3:-2]), int(self.target[-2], 16)


_TYPES = {field.name: field.type for field in fields(Profile)} | {"extends": str}
_SIZE_UNITS = {"B": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30, "TiB": 1 << 40}
_TARGETS = {"amd": (r"gfx(9|1\d)[0-9a-f]{2}", "gfx942"), "nvidia": (r"sm_\d{2,3}", "sm_90")}
_RANGES = {
    "units": (1, 4096),
    "simds": (1, 8),
    "slots": (1, 64),
    "max_threads": (1, 1024),
    "max_cluster": (0, 16),
    "portable_cluster": (0, 16),
    "lds_bytes": (1, 1 << 20),
    "memory_bytes": (1, 1 << 44),
    "l2_bytes": (0, 1 << 30),
}
_MAY_BE_ZERO = {field.name for field in fields(Profile) if field.default == 0}
_AT_MOST = {
    "max_vgprs": "vgprs",
    "vgpr_granule": "vgprs",
    "reserved_lds_bytes": "lds_bytes",
    "max_lds_bytes": "lds_bytes",
    "default_lds_bytes": "max_lds_bytes",
    "portable_cluster": "max_cluster",
}


class _BadProfile(Exception):
    """What is wrong with a table; the loader adds the file's name."""


def all_profiles() -> list[Profile]:
    """The built-in profiles, oldest of each family first."""
    return [load_profile(name) for name in _built_in()]


def default_device(language: str) -> str:
    """The device for a program in "hip" or "cuda" that asks for none."""
    return os.environ.get(DEVICE_VARIABLE) or DEFAULT_DEVICES[language]


def profile_for(device: File | None, files: Sequence[File], flags: Sequence[str]) -> Profile:
    """The device asked for, or the default for the files' language."""
    return load_profile(device or default_device(language_of(files, flags)))


def load_profile(name_or_path: str | os.PathLike[str]) -> Profile:
    """The built-in profile of that name or target, or the one in that TOML file; else UsageError."""
    given = os.fspath(name_or_path)
    if name := _built_in_name(given):
        return _make_profile({**_built_in()[name], "name": name})
    if not (given.lower().endswith(".toml") or os.sep in given or os.path.isfile(given)):
        raise UsageError(f"{_unknown_device(given)}, or give the path of a TOML profile")
    try:
        return _make_profile({"name": Path(given).stem, **_read_table(given)})
    except _BadProfile as problem:
        raise UsageError(f"device profile {given}: {problem}") from None


@cache
def _built_in() -> dict[str, Table]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


def _built_in_name(given: str) -> str | None:
    names = (name for name, table in _built_in().items() if given.lower() in (name, table["target"]))
    return next(names, None)


def _suggestion(given: str, known: list[str]) -> str:
    return "".join(f" (did you mean {match}?)" for match in get_close_matches(given.lower(), known, n=1))


def _unknown_device(given: str) -> str:
    known = list(_built_in())
    return f"unknown device {given!r}{_suggestion(given, known)}; choose from {', '.join(known)}"


def _read_table(path: str) -> Table:
    try:
        text = read_text(path, LARGEST_FILE)
    except OSError as error:
        raise _BadProfile(f"cannot be read: {error.strerror}") from None
    if "\0" in text:
        raise _BadProfile("is not UTF-8 text (was it saved as UTF-16?)")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise _BadProfile(f"is not valid TOML: {error}") from None


def _make_profile(table: Table) -> Profile:
    values = _with_inherited(table)
    required = [field.name for field in fields(Profile) if field.default is MISSING]
    implied = _implied(values)
    if missing := [name for name in required if name not in values and name not in implied]:
        raise _BadProfile(
            f'lacks {", ".join(missing)}; give them, or start from a device: extends = "mi300x"'
        )
    if "max_lds_bytes" not in table:
        # An inherited ceiling follows a smaller unit down, as does the one that needs no opt-in.
        values["max_lds_bytes"] = min(values.get("max_lds_bytes", 1 << 30), implied["max_lds_bytes"])
    values = implied | values
    for name in ("max_vgprs", "default_lds_bytes", "portable_cluster"):
        if name not in table:
            values[name] = min(values[name], values.get(_AT_MOST[name], 0))
    profile = Profile(**values)
    _check_consistency(profile)
    return profile


def _implied(values: Table) -> Table:
    """Defaults that follow from other fields."""
    lds = values.get("lds_bytes", 0) - values.get("reserved_lds_bytes", 0)
    return {
        "title": values["name"],
        "unit_name": "SM" if values.get("vendor") == "nvidia" else "CU",
        "max_vgprs": values.get("vgprs"),
        "max_lds_bytes": lds,
        "default_lds_bytes": lds,
        "portable_cluster": values.get("max_cluster", 0),
    }


def _with_inherited(table: Table) -> Table:
    own: Table = {name: _checked(name, value) for name, value in table.items()}
    if "extends" not in own:
        return own
    given = own.pop("extends")
    if (parent := _built_in_name(given)) is None:
        raise _BadProfile(f"extends {_unknown_device(given)}")
    inherited = _with_inherited(_built_in()[parent])
    del inherited["title"]
    # The register file keeps its bytes, so waves twice as wide have half as many registers.
    for name in ("vgprs", "vgpr_granule"):
        inherited[name] = (
            inherited[name] * inherited["wave_size"] // own.get("wave_size", inherited["wave_size"])
        )
    return inherited | own


def _checked(name: str, value: object) -> object:
    """One field's value, with a size such as "64 KiB" turned into bytes."""
    if name not in _TYPES:
        if isinstance(value, dict):
            raise _BadProfile(f"has a section {name!r}; a profile is plain `field = value` lines")
        raise _BadProfile(f"has an unknown field {name!r}{_suggestion(name, list(_TYPES))}")
    expected = None
    if name == "vendor":
        expected = None if value in tuple(_TARGETS) else '"amd" or "nvidia"'
    elif name == "wave_size":
        expected = None if type(value) is int and value in (32, 64) else "32 or 64"
    elif _TYPES[name] is str:
        is_label = isinstance(value, str) and value.isprintable() and 0 < len(value) <= 200
        expected = None if is_label else "a short line of text in quotes"
    else:
        is_size = name.endswith("_bytes")
        if is_size and (size := re.fullmatch(r"(\d{1,15}) ?([KMGT]iB|B)", str(value))):
            value = int(size[1]) * _SIZE_UNITS[size[2]]
        low, high = _RANGES.get(name, (0 if name in _MAY_BE_ZERO else 1, 1 << 20))
        if type(value) is not int or not low <= value <= high:
            expected = f"a whole number from {low} to {high}" + is_size * ', or a size such as "64 KiB"'
    if expected:
        raise _BadProfile(f"{name} must be {expected}, not {value!r}")
    return value


def _check_consistency(profile: Profile) -> None:
    pattern, example = _TARGETS[profile.vendor]
    if not re.fullmatch(pattern, profile.target):
        raise _BadProfile(
            f"target {profile.target!r} is not one of vendor {profile.vendor}, such as {example}"
        )
    if profile.wave_size not in (sizes := _wave_sizes(profile)):
        raise _BadProfile(f"wave_size must be {sizes[0]} on {profile.target}, not {profile.wave_size}")
    if profile.max_cluster and profile.version < ((9, 0) if profile.vendor == "nvidia" else (12, 5)):
        raise _BadProfile(f"max_cluster must be 0 on {profile.target}: clusters need gfx1250 or sm_90")
    for name, ceiling in _AT_MOST.items():
        if getattr(profile, name) > getattr(profile, ceiling):
            raise _BadProfile(
                f"{name} ({getattr(profile, name)}) is more than {ceiling} ({getattr(profile, ceiling)})"
            )
    if (waves := profile.units * profile.waves_per_unit) > MOST_RESIDENT_WAVES:
        raise _BadProfile(f"units x simds x slots is {waves} waves; the limit is {MOST_RESIDENT_WAVES}")


def _wave_sizes(profile: Profile) -> tuple[int, ...]:
    if profile.vendor == "nvidia" or profile.version >= (12, 5):
        return (32,)
    return (64,) if profile.version < (10, 0) else (32, 64)
